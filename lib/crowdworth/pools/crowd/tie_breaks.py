"""Numbers that tell apart forecasters, or events, whose totals tie, as they often do on coarse forecasts.

Sines scramble what is summed, so that different contents all but never give the same fingerprint.
"""

import numpy as np

from crowdworth.pools.sparse import SparseTable

# Each round sees one step further through the questions that forecasters share.
_ROUNDS = 3


def event_fingerprints(table: SparseTable, outcomes: np.ndarray, events: np.ndarray) -> np.ndarray:
    """For each event, a fingerprint of who said what on each of its questions, and how each resolved."""
    return np.bincount(events, _question_fingerprints(table, outcomes, np.arange(table.width))).round(7)


def refined(ranks: np.ndarray, table: SparseTable, outcomes: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Ranks of forecasters, with ties split by what each said, on which questions, and in whose company."""
    events = np.unique(events, return_inverse=True)[1]
    for _ in range(_ROUNDS):
        fingerprints = _question_fingerprints(table, outcomes, ranks)
        fingerprints += np.sin(np.bincount(events, fingerprints))[events]
        said = np.bincount(table.columns, np.sin(table.values + table.spread(fingerprints)), table.width)
        ranks = ranked(np.column_stack([ranks, said]))
    return ranks


def ranked(traits: np.ndarray) -> np.ndarray:
    """The rank of each row, by its first column and then the next. Rows equal up to rounding share one."""
    return np.unique(traits.round(7), axis=0, return_inverse=True)[1].ravel()


def _question_fingerprints(table: SparseTable, outcomes: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    return np.sin(table.sums(np.sin(table.values + np.sqrt(ranks + 2).take(table.columns))) + outcomes + 1)
