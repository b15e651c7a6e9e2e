"""The order in which to take forecasters on: forward regression, as in stepwise discriminant analysis."""

import numpy as np
import pandas as pd
from scipy.special import expit

from crowdworth.pools.crowd import CrowdPool
from crowdworth.pools.sparse import SparseTable, cross

# A ridge of this many questions keeps a short record from seeming to show subtle combinations.
_RIDGE = 12
# Whoever has been silent for longer than chance would allow this often has left.
_CHANCE_SILENCE = 1e-4


def attendance(table: SparseTable, times: pd.Series) -> np.ndarray:
    """How often each is likely to answer, relative to their share of the record. 0 if they left."""
    turns = pd.Series(table.spread(times.rank(na_option="top").to_numpy())).groupby(table.columns)
    first, last = (turns.agg(end).reindex(range(table.width)).to_numpy() for end in ("min", "max"))
    ranks = np.sort(times.rank(na_option="top"))
    before, after = ranks.searchsorted(first), table.height - ranks.searchsorted(last, "right")
    rate = table.answers / (table.height - before - after + 2)
    left = (after >= _RIDGE) & ((1 - rate) ** after < _CHANCE_SILENCE)
    return ~left * (table.height + 4 * _RIDGE) / (table.height - before + 4 * _RIDGE)


def recruits(
    pool: CrowdPool,
    table: SparseTable,
    options: pd.DataFrame | None,
    outcomes: np.ndarray,
    size: int,
    kept: list[int],
    costs: np.ndarray,
    attends: np.ndarray,
) -> np.ndarray:
    """Columns of `table`, starting with `kept`. Each is the one who then adds most for their cost."""
    # The whole pool's probability is far steadier than an outcome, but alone would pass on its mistakes.
    target = (expit(pool.guarded(table, options, withheld=0).log_odds) + outcomes) / 2
    # A gap says nothing: it stands at the forecaster's own mean.
    usual = table.column_sums(table.values) / table.answers.clip(min=1)
    features = table.for_products(table.values - usual.take(table.columns))
    products, left = cross(features, features), features.T @ (target - target.mean())
    products += np.diag(_RIDGE * products.diagonal() / table.answers.clip(min=1) + 1e-9)
    # Nobody is taken on so as to be used against their own lean.
    leans, by_name, order = np.sign(left), np.argsort(np.argsort(np.asarray(table.names))), list[int]()
    while len(order) < size:
        gains = (leans * left * np.abs(left) / products.diagonal().clip(min=1e-12)).round(9)
        worth = attends * gains / (costs + 1e-9 * (costs.max() or 1))
        worth[np.isin(pool.voices_, pool.voices_[order]) | (attends == 0)] = -np.finfo(float).max
        worth[order] = -np.inf
        best = kept[len(order)] if len(order) < len(kept) else int(np.lexsort([by_name, costs, -worth])[0])
        slopes = products[best] / products[best, best]
        products, left = products - np.outer(slopes, products[best]), left - slopes * left[best]
        order.append(best)
    return np.array(order)
