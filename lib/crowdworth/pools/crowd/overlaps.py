"""Sources that overlap, as when one model draws on two, make correlations that no tree can hold."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.priors import COPY_CORRELATION
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.crowd.tree import Tree
from crowdworth.pools.sparse import SparseTable

# Each question with gaps then needs a solve of its own, whose cost grows with the cube of the crowd.
_MOST_VOICES = 64
_ROWS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Overlaps:
    """A whole correlation matrix, in the place of a tree."""

    matrix: np.ndarray
    free_share = 1.0

    def solve_rows(self, table: SparseTable, *vectors: np.ndarray) -> np.ndarray:
        """As `Tree.solve_rows`."""
        at = table.spread(np.arange(table.height)), table.columns
        return np.array(
            [_over_present(self.matrix, replace(table, values=v).dense())[0][at] for v in vectors]
        )


def with_overlaps(tree: Tree, measured: Pairs, record: Record) -> Tree | Overlaps:
    """The tree if it fits the errors, and otherwise a matrix between it and their measured correlations."""
    if len(tree.source) > min(_MOST_VOICES, len(measured.sizes)):
        return tree
    if (record.table.answered < len(tree.source)).any() and _fits_pair_by_pair(tree, measured):
        return tree
    answers = record.residuals.answers
    heard, voices = np.flatnonzero(answers), np.count_nonzero(answers)
    # Gaps thin a pair's questions twice over.
    questions = np.mean(answers[heard]) ** 2 / record.row_weights.sum() - 2 if voices > 2 else 0
    if questions <= voices:
        return tree
    at, matrix, ratio = np.ix_(heard, heard), tree.matrix(), voices / questions
    values, vectors = eigh(_measured(record, heard, matrix[at]), matrix[at])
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


def _fits_pair_by_pair(tree: Tree, measured: Pairs) -> bool:
    """A first look, since gaps make the whole test slow."""
    matrix = tree.matrix()
    misfits = measured.shared * ((measured.correlations - matrix) / (1 + 1e-9 - matrix**2)) ** 2
    return bool(misfits.sum() <= np.count_nonzero(measured.shared))


def _shrunk(values: np.ndarray, ratio: float, real: float) -> np.ndarray:
    """Eigenvalues against the tree, keeping the `real` share of each one's logarithm.

    Chance alone stays within (1 ± √ratio)², by Marchenko and Pastur's law. A value outside is real, and
    overstates its departure by a known amount.
    """
    middle = (values + 1 - ratio) / 2
    spikes = middle + np.sign(values - 1) * np.sqrt((middle**2 - values).clip(min=0))
    outside = np.abs(np.sqrt(values) - 1) > np.sqrt(ratio)
    return np.where(outside, spikes, values**real).clip(min=1 - COPY_CORRELATION)


def _measured(record: Record, heard: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The errors' correlations. Gaps get three steps of expectation and maximisation from `start`."""
    errors = replace(record.table, values=record.residuals.errors).columns_at(heard).dense()
    weights, present, matrix = record.row_weights / record.row_weights.sum(), ~np.isnan(errors), start
    if present.all():
        return _unit_diagonal(errors.T * weights @ errors + 1e-9 * start)
    for _ in range(3):
        solved, inverses = _over_present(matrix, errors, weights)
        score = solved.T * weights @ solved - inverses
        # Voices that never err leave it singular, so a trace of the start is kept.
        matrix = matrix + matrix @ score @ matrix + 1e-6 * start
    return _unit_diagonal(matrix)


def _over_present(
    matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row solved over its filled columns; given `weights`, also the weighted sum of those inverses."""
    present, rows = ~np.isnan(rows), np.nan_to_num(rows)
    if 2 * present.sum() <= present.size:
        return _over_chosen(matrix, present, rows, weights)
    # Few are absent, so start from the whole inverse and take them out, by Schur's complement.
    inverse = np.linalg.inv(matrix)
    solved, inverses = _over_chosen(inverse, ~present, rows @ inverse, weights)
    whole = 0 if weights is None else weights.sum()
    return (rows - solved) @ inverse, whole * inverse - inverse @ inverses @ inverse


def _over_chosen(
    matrix: np.ndarray, chosen: np.ndarray, rows: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    solved, total, sizes = np.zeros(rows.shape), np.zeros(matrix.size), chosen.sum(axis=1)
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        for part in np.array_split(alike, 1 + len(alike) // _ROWS_AT_ONCE):
            columns = np.nonzero(chosen[part])[1].reshape(-1, size)
            cells, at = columns[:, :, None] * len(matrix) + columns[:, None, :], (part[:, None], columns)
            if weights is None:
                solved[at] = np.linalg.solve(matrix.take(cells), rows[at][..., None])[..., 0]
                continue
            inverses = np.linalg.inv(matrix.take(cells))
            solved[at] = (inverses @ rows[at][..., None])[..., 0]
            total += np.bincount(cells.ravel(), (weights[part, None, None] * inverses).ravel(), matrix.size)
    return solved, total.reshape(matrix.shape)


def _unit_diagonal(matrix: np.ndarray) -> np.ndarray:
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
