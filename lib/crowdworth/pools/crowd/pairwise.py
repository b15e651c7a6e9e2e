"""The correlations of errors, between blocks of voices and within each. Most blocks hold one voice."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from crowdworth.pools.crowd.blocks import find_blocks
from crowdworth.pools.crowd.priors import LEAST_SKILL, OPEN_QUESTIONS_UNTIL
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.sparse import SparseTable, cross

_TINY = 1e-9
_FORECASTS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Pairs:
    blocks: np.ndarray  # each voice's
    answers: np.ndarray  # each voice's weighted number
    correlations: np.ndarray
    shared: np.ndarray  # degrees of freedom behind each correlation; on the diagonal, twice over
    telling: np.ndarray  # how many typical errors of the row's block fall on those questions

    @classmethod
    def of(cls, record: Record, current: Record, blocks: np.ndarray | None = None) -> Self:
        """From the resolved questions, and while those are few from the open ones too."""
        if blocks is None:
            main = record if record.size >= min(current.size, OPEN_QUESTIONS_UNTIL) else current
            blocks = find_blocks(main.table, main.residuals.errors)
        known = cls._measured(record, blocks)
        weight = 1 - record.size / OPEN_QUESTIONS_UNTIL
        if weight <= 0 or not current.size:
            return known
        # A guess at the skills, which the measured ones replace as outcomes come.
        guess, residuals = calibrated_skills(current), record.residuals
        skills = guess + (residuals.skills - guess) / (1 + residuals.gap_noise / LEAST_SKILL**2)
        return known._joined(cls._measured(current, blocks)._without_signal(skills.clip(min=0)), weight)

    @classmethod
    def _measured(cls, record: Record, blocks: np.ndarray) -> Self:
        table, sizes = replace(record.table, values=record.residuals.errors), np.bincount(blocks)
        parts = table.in_parts(max(_FORECASTS_AT_ONCE, len(sizes) ** 2))
        totals = (_totals(part, record.row_weights[rows], blocks) for rows, part in parts)
        products, squares, shared, own, fourth = reduce(
            lambda left, right: list(map(add, left, right)), totals
        )
        answers = record.residuals.answers
        # Nobody is paired with themself.
        for matrix, itself in ((products, own), (squares, own), (shared, np.bincount(blocks, answers))):
            np.fill_diagonal(matrix, (matrix.diagonal() - itself) * (sizes > 1))
        correlations = products / (np.sqrt((squares * squares.T).clip(min=0)) + _TINY)
        typical = fourth / (own + _TINY)
        return cls(
            blocks, answers, correlations, (shared - 2).clip(min=0), squares / (typical[:, None] + _TINY)
        )

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.blocks)

    @property
    def typical(self) -> float:
        return float(np.sum(self.correlations * self.shared) / (self.shared.sum() + _TINY))

    def among(self, voices: np.ndarray) -> Self:
        """For these voices alone. A block that loses members keeps its correlations."""
        kept, blocks = np.unique(self.blocks[voices], return_inverse=True)
        at, left = np.ix_(kept, kept), np.bincount(blocks) / self.sizes[kept]
        shared = self.shared[at] * np.outer(left, left)
        measured = self.answers[voices], self.correlations[at], shared, self.telling[at]
        return type(self)(blocks, *measured)

    def _without_signal(self, skills: np.ndarray) -> Self:
        """Forecasts on open questions also agree by being right. Take that part out."""
        signal = np.sqrt(np.bincount(self.blocks, skills**2 / (4 + skills**2)) / self.sizes)
        rest = np.sqrt(1 - signal**2)
        correlations = (self.correlations - np.outer(signal, signal)) / np.outer(rest, rest)
        return replace(self, correlations=correlations.clip(-1, 1))

    def _joined(self, other: "Pairs", weight: float) -> Self:
        shared = self.shared + weight * other.shared
        total = self.correlations * self.shared + weight * other.correlations * other.shared
        answers = self.answers + weight * other.answers
        telling = self.telling + weight * other.telling
        return type(self)(self.blocks, answers, total / (shared + _TINY), shared, telling)


def calibrated_skills(current: Record) -> np.ndarray:
    """From open questions alone: a calibrated voice of skill s has variance s² + s⁴/4, at even odds."""
    return np.sqrt(2 * (np.sqrt(1 + current.residuals.variances) - 1))


def _totals(errors: SparseTable, weights: np.ndarray, blocks: np.ndarray) -> list[np.ndarray]:
    """By pair of blocks: products, the first's squares, and ones. By block: squares and fourth powers."""
    members = csr_array((np.ones(len(blocks)), blocks, np.arange(len(blocks) + 1)))
    root = errors.spread(np.sqrt(weights))
    scaled = root * errors.values
    squares = scaled * errors.values
    present, signed, squared = (
        errors.for_products(values) if members.shape[1] == len(blocks) else errors.matrix(values) @ members
        for values in (root, scaled, squares)
    )
    by_pair = [cross(signed, signed), cross(squared, present), cross(present, present)]
    return by_pair + [np.bincount(blocks, errors.column_sums(values**2)) for values in (scaled, squares)]
