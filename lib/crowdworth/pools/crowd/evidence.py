"""The study's model, loosened: given the outcome, log odds scatter with errors that are shared."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import gammaln, logit

from crowdworth.pools.crowd.history import FEW, History
from crowdworth.pools.crowd.ideals import middles, skills, spreads
from crowdworth.pools.crowd.overlaps import Overlaps
from crowdworth.pools.crowd.tree import Tree
from crowdworth.pools.sparse import SparseTable

# Degrees of freedom to try for Student's t. The last is also what normal errors are tested against.
_FREEDOMS = (4, 8, 16)
# No normal error is this many standard deviations.
WILD = 6


@dataclass(frozen=True)
class Evidence:
    """Voice i reports `middle[i] + spread[i] · (skill[i] · (y − ½) + error[i])`.

    A calibrated voice has its skill equal to its spread, and its middle equal to `base_rate` (log odds).
    """

    tree: Tree
    correlations: Tree | Overlaps  # of the errors: the tree itself, unless it is seen to miss something
    spread: np.ndarray
    skill: np.ndarray
    middle: np.ndarray
    base_rate: float
    freedom: float | None = None  # of the errors' t distribution; None if they are normal

    @classmethod
    def fit(cls, history: History, tree: Tree, correlations: Tree | Overlaps, trust: np.ndarray) -> Self:
        residuals, outcomes = history.residuals, history.by_outcome.sum(axis=0) + 1e-6
        spread = spreads(tree, residuals)
        skill = skills(tree, residuals, spread, outcomes, trust)
        fitted = cls(tree, correlations, spread, skill, *middles(tree, residuals, spread, skill, outcomes))
        return fitted._with_voters(history) if are_votes(history.sampled().table) else fitted

    def with_tails(self, history: History) -> Self:
        """With Student's t errors, if those fit these questions clearly better than normal ones."""
        table, weights = history.table, history.weights
        if are_votes(table):
            return self
        distances = self.distances(table, history.outcomes)
        fits = [normal_fit(distances, table.answered, weights, freedom) for freedom in _FREEDOMS]
        return replace(self, freedom=_FREEDOMS[np.argmin(fits)]) if min(fits) < -np.log(1000) else self

    @classmethod
    def assumed(cls, unresolved: History, tree: Tree) -> Self:
        """With no outcome to go by: everyone is calibrated, and the usual consensus is the base rate."""
        skill, centre = unresolved.residuals.calibrated_skills, unresolved.centre
        return cls(tree, tree, skill, skill, np.full(len(skill), centre), centre)

    def _with_voters(self, history: History) -> Self:
        """A vote is worth its likelihood ratio, so independent voters add up just as Bayes' rule has it."""
        votes = _vote_sizes(history.table)
        voters, size = votes > 0, votes[votes > 0]
        answers = history.residuals.answers[voters]
        yeses = answers * (1 + history.residuals.means[voters] / size[:, None]) / 2
        usual = (yeses.sum(axis=0) + np.array([0.25, 0.75])) / (answers.sum(axis=0) + 1)
        on_no, on_yes = ((yeses + FEW * usual) / (answers + FEW)).T
        # A voter of no skill at all would divide zero by zero.
        on_yes = np.where(np.abs(on_yes - on_no) < 1e-6, on_no + 1e-6, on_yes)
        slope = (logit(on_yes) - logit(on_no)) / (2 * size)
        skill, spread, middle = self.skill.copy(), self.spread.copy(), self.middle.copy()
        skill[voters] = np.sign(slope) * np.sqrt(2 * size * slope * (on_yes - on_no))
        spread[voters], middle[voters] = skill[voters] / slope, size - np.log(on_yes / on_no) / slope
        return replace(self, skill=skill, spread=spread, middle=middle)

    def without_slips(self, table: SparseTable, wildness: float = WILD) -> SparseTable:
        """Less the forecasts that lie wildly far both from what the voice says and from the others."""
        middle, spread, reach = (
            np.append(values, np.full(table.width - len(values), np.median(values)))
            for values in (self.middle, self.spread, self.spread * (wildness + np.abs(self.skill) / 2))
        )
        apart = table.values - middle.take(table.columns)
        if not (wild := np.abs(apart) > reach.take(table.columns)).any():
            return table
        standardised = replace(table, values=apart / spread.take(table.columns))
        return table.where(
            ~wild | (np.abs(standardised.values - table.spread(standardised.medians())) < wildness)
        )

    def standardised(self, table: SparseTable) -> np.ndarray:
        standardised = table.values - self.middle.take(table.columns)
        standardised /= self.spread.take(table.columns)
        return standardised

    def log_odds(self, table: SparseTable) -> np.ndarray:
        """Bayes' rule, for those who answered each question."""
        if self.freedom is None:
            return self.base_rate + self.correlations.weigh_rows(table, self.skill, self.standardised(table))
        no, yes = (self.distances(table, np.full(table.height, y)) for y in (0, 1))
        # Agreement far closer than usual is likelier to be an echo than a sign of an easy question.
        floor = self.freedom - 2 + (table.answered / FEW - np.minimum(no, yes)).clip(min=0)
        return self.base_rate + (self.freedom + table.answered) / 2 * np.log((floor + no) / (floor + yes))

    def distances(self, table: SparseTable, outcomes: np.ndarray) -> np.ndarray:
        """Each question's squared Mahalanobis distance from what its outcome would lead one to expect."""
        errors = self.standardised(table) - self.skill.take(table.columns) * table.spread(outcomes - 0.5)
        return table.sums(errors * self.correlations.solve_rows(table, errors)).clip(min=0)


def _vote_sizes(table: SparseTable) -> np.ndarray:
    """For a voice that only ever says the same strong yes or no, its size in log odds; for others, 0."""
    answers = table.answers.clip(min=1)
    size, square = (table.column_sums(part) / answers for part in (np.abs(table.values), table.values**2))
    return np.where((square - size**2 < 1e-9) & (size > 1.9), size, 0)


def are_votes(table: SparseTable) -> bool:
    return bool(np.mean(_vote_sizes(table) > 0) >= 0.5)


def normal_fit(
    distances: np.ndarray, answered: np.ndarray, weights: np.ndarray, freedom: float = _FREEDOMS[-1]
) -> float:
    """The log likelihood ratio of normal errors against a Student's t, whose spread varies by question."""
    distances, half = distances * (weights @ answered) / max(weights @ distances, 1e-9), answered / 2
    rival = gammaln(freedom / 2 + half) - gammaln(freedom / 2) - half * np.log(freedom / 2 - 1)
    rival -= (freedom / 2 + half) * np.log1p(distances / (freedom - 2))
    return float(weights @ (-distances / 2 - rival))
