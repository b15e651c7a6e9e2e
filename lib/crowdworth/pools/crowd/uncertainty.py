"""How far a pooled forecast may lie from the best one that its forecasts allow."""

import numpy as np
from scipy.special import ndtri

from crowdworth.pools.crowd.history import DOZEN
from crowdworth.pools.sparse import SparseTable

LEVEL = 0.9
# The pool is never exactly the right shape, so a record longer than this hardly narrows the interval.
_LONGEST_RECORD = 1_000


def margins(
    table: SparseTable,
    boldness: np.ndarray,
    to_evidence: np.ndarray,
    counts: np.ndarray,
    unknown: np.ndarray,
    record: float,
) -> np.ndarray:
    """Log odds down to the interval's lower end, and up to its upper, in two rows.

    `boldness` is measured from the base rate. `unknown` is the part, such as the newcomers', on which the
    record is silent. The first three terms are like a logistic regression's: for its intercept, its slope,
    and the weights among voices that disagree.
    """
    disagreement = table.means((table.values - table.spread(table.means())) ** 2)
    per_question = 6 + 2 * boldness**2 + 4 * disagreement * counts.clip(max=9)
    # The evidence model may be right after all, which is a doubt on its own side only.
    per_question = per_question + DOZEN * np.array([-to_evidence, to_evidence]).clip(min=0) ** 2
    questions = DOZEN + record / (1 + record / _LONGEST_RECORD)
    return ndtri((1 + LEVEL) / 2) * np.sqrt(per_question / questions + unknown * (1 + boldness**2))
