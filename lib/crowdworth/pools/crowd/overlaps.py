"""Sources that overlap, as when one model draws on two, make correlations that no tree can hold."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from crowdworth.pools.crowd.copies import COPY_CORRELATION
from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.tree import Tree
from crowdworth.pools.sparse import SparseTable

# Each question with gaps then needs a solve of its own, whose cost grows with the cube of the crowd.
_MOST_VOICES = 64
_ROWS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Overlaps:
    """A whole correlation matrix, in the place of a tree."""

    matrix: np.ndarray

    def solve_rows(self, table: SparseTable, values: np.ndarray) -> np.ndarray:
        """As `Tree.solve_rows`."""
        known = replace(table, values=values).dense()
        present, known = ~np.isnan(known), np.nan_to_num(known)
        solved = np.linalg.solve(self.matrix, known.T).T
        for part in _batches(np.flatnonzero(table.answered < table.width)):
            solved[part] = np.linalg.solve(_among(self.matrix, present[part]), known[part, :, None])[..., 0]
        return solved[table.spread(np.arange(table.height)), table.columns]

    def weigh_rows(self, table: SparseTable, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        """As `Tree.weigh_rows`."""
        return table.sums(values * self.solve_rows(table, weights.take(table.columns)))


def with_overlaps(tree: Tree, history: History) -> Tree | Overlaps:
    """The tree if it fits the errors, and otherwise a matrix between it and their measured correlations."""
    if len(tree.source) > _MOST_VOICES:
        return tree
    history = history.sampled()
    answers = history.residuals.answers.sum(axis=1)
    heard, voices = np.flatnonzero(answers), np.count_nonzero(answers)
    # Gaps thin a pair's questions twice over.
    questions = np.mean(answers[heard]) ** 2 / history.weights.sum() - 2 if voices > 2 else 0
    if questions <= voices:
        return tree
    at, matrix, ratio = np.ix_(heard, heard), tree.matrix(), voices / questions
    values, vectors = eigh(_measured(history, heard, matrix[at]), matrix[at])
    values, pairs = values.clip(min=1e-9), voices * (voices - 1) / 2
    # Bartlett's statistic: chi-squared on `pairs` degrees of freedom, if the tree is right.
    misfit = (questions - (2 * voices + 5) / 6) * np.sum(values - np.log(values) - 1)
    if misfit < pairs + 3 * np.sqrt(2 * pairs):
        return tree
    real = 1 - pairs / misfit
    directions = matrix[at] @ vectors
    matrix[at] += directions * (_shrunk(values, ratio, real) - 1) @ directions.T
    # Weights that were fitted to the errors do worse on new ones, by about that much.
    return Overlaps(_unit_diagonal(matrix) / (1 - real * ratio))


def _shrunk(values: np.ndarray, ratio: float, real: float) -> np.ndarray:
    """Eigenvalues against the tree, keeping the `real` share of each one's logarithm.

    Chance alone stays within (1 ± √ratio)², by Marchenko and Pastur's law. A value outside is real, and
    overstates its departure by a known amount.
    """
    middle = (values + 1 - ratio) / 2
    spikes = middle + np.sign(values - 1) * np.sqrt((middle**2 - values).clip(min=0))
    outside = np.abs(np.sqrt(values) - 1) > np.sqrt(ratio)
    return np.where(outside, spikes, values**real).clip(min=1 - COPY_CORRELATION)


def _measured(history: History, heard: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The errors' correlations. Gaps get three steps of expectation and maximisation from `start`."""
    errors = replace(history.table, values=history.residuals.errors).columns_at(heard).dense()
    weights, present, matrix = history.weights / history.weights.sum(), ~np.isnan(errors), start
    if present.all():
        return _unit_diagonal(errors.T * weights @ errors + 1e-9 * start)
    for _ in range(3):
        score = np.zeros_like(matrix)
        for part in _batches(np.arange(len(errors))):
            inverses = np.linalg.inv(_among(matrix, present[part])) * present[part, None, :]
            solved = (inverses @ np.nan_to_num(errors[part, :, None]))[..., 0]
            score += solved.T * weights[part] @ solved - np.tensordot(weights[part], inverses, 1)
        matrix = matrix + matrix @ score @ matrix
    return _unit_diagonal(matrix + 1e-9 * start)


def _among(matrix: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The matrix for each row of `present`, in which someone absent is a stranger to all."""
    return np.where(present[:, :, None] & present[:, None, :], matrix, np.eye(len(matrix)))


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)


def _unit_diagonal(matrix: np.ndarray) -> np.ndarray:
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
