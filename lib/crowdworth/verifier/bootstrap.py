"""Percentile intervals from CPython's generator."""

import random
from collections.abc import Iterator

import numpy as np

from .declaration import Cell, Design
from .questions import derive_seed

RESAMPLES = 10_000


def bootstrap_seed(design: Design, cell: Cell, metric: str) -> int:
    if design.stage == 3:
        return derive_seed(design.bootstrap_seed, design.phase, cell.name, "paired-bootstrap")
    analysis = derive_seed(design.seed, "replicate-analysis-v1", design.phase)
    return derive_seed(analysis, cell.name, "contrast", "shared-contrast-indices", metric)


def resamples(seed: int, size: int) -> Iterator[np.ndarray]:
    """Yield blocks of resamples, equal to successive `randrange(size)` calls.

    That call keeps the top bits of a 32-bit word and rejects what is too large. Here words come in bulk.
    """
    generator = random.Random(seed)
    step = max(1, 100_000 // size)
    spare = np.empty(0, dtype=np.intp)
    for done in range(0, RESAMPLES, step):
        wanted = min(step, RESAMPLES - done) * size
        while len(spare) < wanted:
            words = np.frombuffer(generator.randbytes(4 * wanted), dtype="<u4") >> (32 - size.bit_length())
            spare = np.concatenate([spare, words[words < size]])
        yield spare[:wanted].reshape(-1, size)
        spare = spare[wanted:]


def resampled_means(seed: int, differences: list[np.ndarray]) -> np.ndarray:
    """One row of means for each contrast, all from the same resamples."""
    blocks = resamples(seed, len(differences[0]))
    return np.hstack([[paired[block].mean(axis=1) for paired in differences] for block in blocks])
