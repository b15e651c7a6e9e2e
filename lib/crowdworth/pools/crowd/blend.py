"""The pooled forecast: a weighted sum of the readings, or a fixed rule where that is unearned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdworth.pools.crowd.stack import KINDS, stacked
from crowdworth.pools.sparse import SparseTable
from crowdworth.study.scores import softplus

TERMS = ("evidence", "record", "geometric", "mean", "median", "tail", "intercept")


def by_term(**by_name: float) -> np.ndarray:
    return np.array([by_name.get(term, 0.0) for term in TERMS])


def by_name(coefficients: np.ndarray) -> dict[str, float]:
    return dict(zip(TERMS, coefficients.tolist(), strict=True))


EVIDENCE, TAIL = by_term(evidence=1), by_term(tail=1)
# It knows who is good, which carries over to other kinds of question, and nothing of levels, which may not.
# A mean of probabilities is too timid, so the record gets half of what the geometric mean adds to the plain.
FIXED_RULE = by_term(record=1, geometric=0.5, mean=-0.5)


@dataclass(frozen=True)
class Blend:
    coefficients: dict[str, float]
    stack: np.ndarray
    count: float = 1.0  # the usual effective count of the questions that taught it
    doubt: float = 0.0  # the chance that those questions misled, and the fixed rule is right

    @classmethod
    def of(cls, rule: np.ndarray, voices: int, doubt: float = 0.0) -> Self:
        """One that no outcome has taught."""
        return cls(by_name(rule + TAIL), np.zeros((len(KINDS), voices)), doubt=doubt)

    def log_odds(self, table: SparseTable, readings: dict[str, np.ndarray], counts: np.ndarray) -> np.ndarray:
        share = earned_share(counts, self.count)
        features, offset = design(readings, share)
        learned = offset + features @ by_term(**self.coefficients) + share * stacked(table, self.stack)
        return mixed(learned, fixed_rule(readings), self.doubt)


def fixed_rule(readings: dict[str, np.ndarray]) -> np.ndarray:
    return _terms(readings) @ (FIXED_RULE + TAIL)


def earned_share(counts: np.ndarray, usual: float) -> np.ndarray:
    """How much of a correction each question has earned: a crowd's boldness is not a lone voice's."""
    return ((counts - 0.9) / (usual - 0.9)).clip(0, 1)


def design(readings: dict[str, np.ndarray], share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A column for each term, and an offset. The unearned share of a correction goes to the fixed rule."""
    terms = _terms(readings)
    offset = (1 - share) * (terms @ FIXED_RULE)
    # The evidence allows for who answered by itself.
    return np.where(EVIDENCE + TAIL, terms - np.outer(offset, EVIDENCE), share[:, None] * terms), offset


def mixed(first: np.ndarray, second: np.ndarray, chance: float) -> np.ndarray:
    """The log odds of two forecasts' mean probability, the second having the weight `chance`."""
    if chance in (0, 1):
        return second if chance else first
    no, yes = (
        np.logaddexp(np.log1p(-chance) - softplus(sign * first), np.log(chance) - softplus(sign * second))
        for sign in (1, -1)
    )
    return yes - no


def _terms(readings: dict[str, np.ndarray]) -> np.ndarray:
    terms = readings | {"intercept": np.ones(len(readings["record"]))}
    return np.column_stack([terms[name] for name in TERMS])
