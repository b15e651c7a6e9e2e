"""The study's random streams: every question's outcome and noise follow from a hash of its address."""

import json
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from crowdworth.study.twister import first_words, gaussians, uniforms

_NAMESPACE = "shared-evidence-v1"
_DRAWS_AT_ONCE = 500_000


def _compact(*parts: int | str) -> bytes:
    """A JSON array's items, without its brackets."""
    return json.dumps(parts, separators=(",", ":"))[1:-1].encode("ascii")


def derive_seed(root: int, *parts: int | str) -> int:
    """A 256-bit seed that depends on nothing but its arguments."""
    return int.from_bytes(sha256(b"[%s]" % _compact(_NAMESPACE, root, *parts)).digest())


class Stream(NamedTuple):
    """The address of an endless sequence of the study's questions: a `seed`, and the name of a `split`.

    Each question depends only on this address and on its own number, so a longer sample extends a shorter.
    """

    seed: int
    split: str


Seed = Stream | int | np.random.Generator


@dataclass(frozen=True)
class Draws:
    """The randomness behind some questions, before overlap and strength shape it.

    A smaller crowd, or one with fewer groups, uses the first columns.
    """

    outcomes: np.ndarray  # (n_questions,), 0 or 1
    group_noise: np.ndarray  # (n_questions, n_groups)
    private_noise: np.ndarray  # (n_questions, n_forecasters)


def draw(seed: Seed, questions: int, groups: int, forecasters: int) -> Draws:
    """The first questions of a stream. Any other seed goes to NumPy's generator, which is much faster."""
    if isinstance(seed, Stream):
        return _from_stream(seed, questions, groups, forecasters)
    rng = np.random.default_rng(seed)
    return Draws(
        rng.integers(2, size=questions),
        rng.standard_normal((questions, groups)),
        rng.standard_normal((questions, forecasters)),
    )


def _from_stream(stream: Stream, questions: int, groups: int, forecasters: int) -> Draws:
    draws = Draws(
        np.empty(questions, np.int8), np.empty((questions, groups)), np.empty((questions, forecasters))
    )
    single_draws = [b',"outcome"]', *(b',"group",%d]' % group for group in range(groups))]
    private_words = 4 * -(-forecasters // 2)
    step = max(1, _DRAWS_AT_ONCE // (4 * groups + forecasters))
    for start in range(0, questions, step):
        batch = slice(start, min(start + step, questions))
        stems = _seed_stems(stream, range(batch.start, batch.stop))
        single, private = first_words(
            [(_digests(stems, single_draws), 4), (_digests(stems, [b',"private"]']), private_words)]
        )
        single = single.reshape(4, 1 + groups, -1)
        draws.outcomes[batch] = uniforms(single[:, 0])[0] < 0.5
        draws.group_noise[batch] = gaussians(single[:, 1:])[0].T
        draws.private_noise[batch] = gaussians(private)[:forecasters].T
    return draws


def _seed_stems(stream: Stream, questions: range) -> list[bytes]:
    """For each question, the text that `derive_seed(question's seed, ...)` hashes, up to the label."""
    head, address = b"[%s," % _compact(_NAMESPACE), b"[%s," % _compact(_NAMESPACE, *stream)
    return [b"%s%d" % (head, int.from_bytes(sha256(b"%s%d]" % (address, q)).digest())) for q in questions]


def _digests(stems: list[bytes], endings: list[bytes]) -> bytes:
    # Copying an empty hash is cheaper than asking OpenSSL for a new one.
    fresh, digests = sha256().copy, []
    for ending in endings:
        for stem in stems:
            (state := fresh()).update(stem + ending)
            digests.append(state.digest())
    return b"".join(digests)
