"""How forecasters move together."""

import numpy as np

from crowdworth.pools.formulas import without_gaps

FEWEST_QUESTIONS = 3


def pairwise_correlations(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pearson correlations between columns, each from the rows that both fill, and those rows' number.

    A pair with fewer than three rows or a constant column gets 0, on the diagonal too.
    """
    present = (~np.isnan(values)).astype(float)
    shared = present.T @ present
    # Scaling keeps the squares of extreme log odds finite, and turns a constant column into exact ones.
    scaled = without_gaps(values)
    scaled /= np.abs(scaled).max(axis=0, initial=np.finfo(float).tiny)
    centred = scaled - present * (scaled.sum(axis=0) / shared.diagonal().clip(min=1))
    sums, squares = centred.T @ present, (centred**2).T @ present
    means = sums / shared.clip(min=1)
    spread = squares - sums * means
    varies = (spread > 1e-12 * squares) & (shared >= FEWEST_QUESTIONS)
    scale = np.sqrt(np.where(varies, spread, np.inf))
    correlations = (centred.T @ centred - sums * means.T) / (scale * scale.T)
    np.fill_diagonal(correlations, varies.diagonal())
    return correlations.clip(-1, 1), shared


def first_identical_column(values: np.ndarray) -> np.ndarray:
    """For each column, the index of the first one with exactly the same values and gaps."""
    first: dict[bytes, int] = {}
    # Adding zero makes −0.0 and 0.0 the same bytes.
    canonical = (np.where(np.isnan(column), np.inf, column + 0.0) for column in values.T)
    return np.array([first.setdefault(column.tobytes(), at) for at, column in enumerate(canonical)])
