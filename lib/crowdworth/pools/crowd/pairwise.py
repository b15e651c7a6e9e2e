"""The correlations of errors, between blocks of voices and within each. Most blocks hold one voice."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from crowdworth.pools.crowd.blocks import find_blocks
from crowdworth.pools.crowd.history import DOZEN, OPEN, SAMPLE_FORECASTS, History
from crowdworth.pools.sparse import SparseTable, cross

_TINY = 1e-9
# With this many resolved questions, the open ones have nothing to add.
_PLENTY = 200


@dataclass(frozen=True)
class Pairs:
    blocks: np.ndarray  # each voice's
    answers: np.ndarray  # each voice's weighted number
    correlations: np.ndarray
    shared: np.ndarray  # degrees of freedom behind each correlation; on the diagonal, twice over
    telling: np.ndarray  # how many typical errors of the row's block fall on those questions
    layered: bool = False  # whether a record from before a change showed a layer that everyone shares

    @classmethod
    def of(cls, history: History, blocks: np.ndarray | None = None, since: float = -np.inf) -> Self:
        """From the questions resolved `since` then, and while those are few from the open ones too."""
        whole, history = history, history.since(since)
        say = 1 - history.by_outcome.sum() / _PLENTY
        history = history if say > 0 else history.resolved
        errors = history.residuals.errors
        blocks = find_blocks(history.table, errors) if blocks is None else blocks
        if not len(history.open.outcomes):
            return cls._measured(history, errors, blocks)
        is_open = history.table.spread(history.outcomes == OPEN)
        known = cls._measured(history.resolved, errors[~is_open], blocks)
        total = cls._measured(history.open, errors[is_open], blocks)
        return known._joined(total._without_signal(_signal_shares(whole), known), say)

    @classmethod
    def _measured(cls, history: History, errors: np.ndarray, blocks: np.ndarray) -> Self:
        table, sizes = replace(history.table, values=errors), np.bincount(blocks)
        parts = table.in_parts(max(SAMPLE_FORECASTS, len(sizes) ** 2))
        totals = (_totals(part, history.weights[rows], blocks) for rows, part in parts)
        products, squares, shared, own, fourth = reduce(
            lambda left, right: list(map(add, left, right)), totals
        )
        answers = table.present.T @ history.weights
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
        return type(self)(blocks, *measured, self.layered)

    def _without_signal(self, shares: np.ndarray, known: "Pairs") -> "Pairs":
        """Forecasts also agree by being right. `shares` is that part of each voice's variance."""
        shares = np.bincount(self.blocks, shares) / self.sizes

        def removed(amount: float) -> Pairs:
            signal = np.sqrt(amount * shares)
            rest = np.sqrt(1 - signal**2)
            correlations = (self.correlations - np.outer(signal, signal)) / np.outer(rest, rest)
            return replace(self, correlations=correlations.clip(-1, 1))

        # What everyone shares looks just like signal, so only outcomes can measure it.
        resolved, most = known.answers.max(initial=0), 0.95 / max(shares.max(), 0.5)
        trust = resolved / (resolved + DOZEN) * known.shared.any()
        target = trust * known.typical + (1 - trust) * removed(min(1, most)).typical
        amounts = np.linspace(most, 0, 9)
        return removed(float(np.interp(target, [removed(amount).typical for amount in amounts], amounts)))

    def _joined(self, other: "Pairs", say: float) -> Self:
        shared = self.shared + say * other.shared
        total = self.correlations * self.shared + say * other.correlations * other.shared
        answers, telling = self.answers + say * other.answers, self.telling + say * other.telling
        return type(self)(self.blocks, answers, total / (shared + _TINY), shared, telling)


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


def _signal_shares(history: History) -> np.ndarray:
    """The part of each voice's variance that follows the outcome."""
    skills = history.residuals.skills_near(history.open.residuals.calibrated_skills).clip(min=0)
    return skills**2 / (4 + skills**2)
