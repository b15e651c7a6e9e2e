"""What voices with no history add to the evidence.

Their sources are unknown, so together they count as one more voice of typical skill, hung from the root, with
enough extra noise that each has about half a typical voice's weight, and all of them less than one in full.
"""

import numpy as np

from crowdworth.pools.crowd.evidence import Evidence
from crowdworth.pools.sparse import SparseTable

NEWCOMER_SAY = 0.5


def added_evidence(
    evidence: Evidence, known: SparseTable, new_means: np.ndarray, new: np.ndarray
) -> np.ndarray:
    """Log odds to add on each question, where `new` newcomers said `new_means` on average."""
    slope, echo = _slopes(evidence, known, new)
    news = (new_means - np.median(evidence.middle)) / np.median(evidence.spread)
    return slope * (news - known.sums(echo * evidence.standardised(known)))


def all_weights(evidence: Evidence, newcomers: np.ndarray) -> np.ndarray:
    """The coefficient of each voice's log odds in the evidence, when all answer."""
    everyone = np.zeros((1, len(evidence.spread)))
    everyone[0, newcomers] = np.nan
    known = SparseTable.from_dense(everyone)
    (slope,), echo = _slopes(evidence, known, np.array([len(newcomers)]))
    weights = np.full(known.width, slope / np.median(evidence.spread) / max(len(newcomers), 1))
    solved = evidence.correlations.solve_rows(known, evidence.skill[known.columns])
    weights[known.columns] = (solved - slope * echo) / evidence.spread[known.columns]
    return weights


def _slopes(evidence: Evidence, known: SparseTable, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each question's weight on the newcomers' news, and the regression of their error on each known one."""
    root = evidence.tree.level[-1]
    solved = evidence.tree.solve_rows(known, np.ones(len(known.values)))
    count = known.sums(solved)
    skill = (np.median(evidence.skill) - root * known.sums(solved * evidence.skill.take(known.columns))).clip(
        min=0
    )
    caution = known.answered / (NEWCOMER_SAY * new.clip(min=1) * count.clip(min=1))
    return (new > 0) * skill / (1 - root**2 * count + caution), root * solved
