"""Regenerates questions, one CPython generator at a time."""

import hashlib
import json
import math
import random
from array import array
from dataclasses import dataclass

import numpy as np

from .declaration import Cell, Design

SPLITS = ("train", "test")
Stream = tuple[int, str]


def derive_seed(*parts: int | str) -> int:
    text = json.dumps(["shared-evidence-v1", *parts], separators=(",", ":"))
    return int.from_bytes(hashlib.sha256(text.encode()).digest())


def stream_of(design: Design, cell: Cell, repetition: int, split: str) -> Stream:
    if design.stage == 3:
        return derive_seed(design.seed, design.phase, cell.name, repetition, split), split
    return design.seed, f"{design.phase}:{split}-{repetition}"


@dataclass(frozen=True)
class Draws:
    outcomes: np.ndarray
    shared: np.ndarray
    private: np.ndarray

    def forecasts(self, cell: Cell) -> np.ndarray:
        signals = self.shared[:, cell.groups]
        signals *= math.sqrt(cell.overlap)
        signals += cell.strength * (2 * self.outcomes[:, None] - 1)
        signals += math.sqrt(1 - cell.overlap) * self.private[:, : cell.size]
        signals *= 2 * cell.strength
        return signals


def draw(stream: Stream, count: int, cells: tuple[Cell, ...]) -> Draws:
    """Draw enough for all of `cells`: a smaller crowd uses the first of a larger one's draws."""
    group_endings = [b'"group",%d]' % group for group in range(max(len(cell.partition) for cell in cells))]
    forecasters = range(max(cell.size for cell in cells))
    outcomes, shared, private = array("d"), array("d"), array("d")
    # Seeding resets a generator entirely, so one object serves as every new one.
    generator = random.Random()
    seed, gauss, sha256, integer = generator.seed, generator.gauss, hashlib.sha256, int.from_bytes
    # This is derive_seed with its JSON spelled out, for speed.
    opening = json.dumps(["shared-evidence-v1", *stream], separators=(",", ":"))[:-1].encode()
    for question in range(count):
        base = b'["shared-evidence-v1",%d,' % integer(sha256(b"%b,%d]" % (opening, question)).digest())
        seed(integer(sha256(base + b'"outcome"]').digest()))
        outcomes.append(generator.random() < 0.5)
        for ending in group_endings:
            seed(integer(sha256(base + ending).digest()))
            shared.append(gauss(0.0, 1.0))
        seed(integer(sha256(base + b'"private"]').digest()))
        private.fromlist([gauss(0.0, 1.0) for _ in forecasters])
    return Draws(np.asarray(outcomes), np.reshape(shared, (count, -1)), np.reshape(private, (count, -1)))
