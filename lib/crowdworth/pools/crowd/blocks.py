"""Sort a large or sparse crowd into blocks, so that its cost follows the forecasts and not the pairs.

Two people who seldom meet cannot be compared. A person and a block of their likes can.
"""

import warnings

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from crowdworth.pools.crowd.priors import FEWEST_TO_MEASURE
from crowdworth.pools.sparse import SparseTable

_MOST_ALONE, _BLOCKS = 1_000, 64


def find_blocks(table: SparseTable, errors: np.ndarray) -> np.ndarray:
    """A block for each voice. The active stand alone, and so does everyone if few others are left."""
    answers, questions = table.answers, max(table.height, 1)
    blocks, meets_others = (
        np.arange(table.width),
        answers**2 / questions >= min(FEWEST_TO_MEASURE, questions / 4),
    )
    alone = meets_others & np.isin(blocks, table.most_active(_MOST_ALONE))
    if np.count_nonzero(~alone) > _BLOCKS:
        from sklearn.cluster import KMeans

        # Its warning is about voices that cannot be told apart, who may as well share a block.
        with warnings.catch_warnings(action="ignore"):
            found = KMeans(_BLOCKS, n_init=1, random_state=0).fit(_loadings(table, errors)[~alone])
        blocks[~alone] = table.width + found.labels_
    return np.unique(blocks, return_inverse=True)[1]


def _loadings(table: SparseTable, errors: np.ndarray) -> np.ndarray:
    """Each voice's place along the leading eigenvectors of the errors' products, less their diagonal."""
    # What everyone shares would hide what a few do.
    own = errors - table.spread(table.means(errors))
    squares = table.column_sums(own**2)
    scaled = own / np.sqrt(squares + squares.mean() + 1e-9).take(table.columns)
    matrix, diagonal = table.matrix(scaled), table.column_sums(scaled**2)
    # Adding one to every eigenvalue keeps the solver going on a matrix of zeros.
    products = LinearOperator((table.width,) * 2, lambda v: matrix.T @ (matrix @ v) + (1 - diagonal) * v)
    values, vectors = eigsh(products, _BLOCKS // 2, which="LA", v0=np.cos(np.arange(table.width)), tol=1e-2)
    return (vectors * (values - values[0])).round(9)
