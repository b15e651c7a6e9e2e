"""How the study's threshold errs, and how much history it needs."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from crowdworth.robustness.drawing import gathered, generator
from crowdworth.study.diagnostics import group_diagnostics
from crowdworth.study.learners import fit_groups, link_threshold
from crowdworth.study.simulator import Crowd


def link_errors(
    sizes: Sequence[int],
    overlaps: Sequence[float],
    histories: Sequence[int],
    fits: int,
    seed: int,
    jobs: int | None = None,
) -> pd.DataFrame:
    """For crowds of two equal groups: the share of true links `missed`, the share of fits with a
    `false_link`, and the share in which the partition is `recovered`.
    """
    cells = product(sizes, overlaps, histories)
    return gathered(_cell, [(*cell, fits, seed) for cell in cells], jobs)


def false_link_chance(size: int, history: int) -> float:
    """The exact chance that one given pair of strangers is linked."""
    threshold = float(link_threshold(size, history))
    if threshold == 1:
        return 0.0
    return stdtr(history - 2, -threshold * np.sqrt((history - 2) / (1 - threshold**2)))


def questions_needed(size: int, overlap: float, chance: float = 0.95) -> int:
    """The shortest history that links one given pair with this chance, by Fisher's approximation."""
    history = np.arange(4, int(1000 / overlap**2))
    bar = np.arctanh(link_threshold(size, history).clip(max=1 - 1e-12))
    return int(history[np.argmax((np.arctanh(overlap) - bar) * np.sqrt(history - 3) >= ndtri(chance))])


def _cell(size: int, overlap: float, history: int, fits: int, seed: int) -> pd.DataFrame:
    crowd, source = (
        Crowd((size // 2, size - size // 2), overlap),
        generator(seed, "links", size, str(overlap), history),
    )
    together = crowd.groups[:, None] == crowd.groups
    errors = []
    for _ in range(fits):
        fitted = fit_groups(*crowd.simulate(source, history))
        links = fitted.correlations > fitted.threshold
        recovered = group_diagnostics(fitted, crowd)["exact_recovery"]
        errors.append((1 - links[np.triu(together, 1)].mean(), links[~together].any(), recovered))
    shares = dict(zip(["missed", "false_link", "recovered"], np.mean(errors, axis=0), strict=True))
    return pd.DataFrame([{"size": size, "overlap": overlap, "history": history, "fits": fits} | shares])
