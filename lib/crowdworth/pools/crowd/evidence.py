"""The study's model, loosened: log odds are normal given the outcome, with errors shared down a tree."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import gammaln

from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.residuals import Residuals
from crowdworth.pools.crowd.shrinkage import shrink
from crowdworth.pools.crowd.sparse import SparseTable
from crowdworth.pools.crowd.tree import Tree
from crowdworth.scoring import softplus

# The base rate is one half with this chance, and otherwise has normal log odds of this variance.
_EVEN_ODDS, _BASE_RATE_VARIANCE = 0.9, 1.5
# The prior chance that correlations outside the tree make the whole pool too bold, or too timid.
_MISSCALED = 0.02
# The prior odds that some merely guess while the rest are calibrated.
_SOME_GUESS = 0.005
_RIVAL_FREEDOM = 20


@dataclass(frozen=True)
class Evidence:
    """Voice i reports `middle[i] + spread[i] · (skill[i] · (y − ½) + error[i])`, errors as in `tree`.

    A calibrated voice has its skill equal to its spread, and its middle equal to `base_rate` (log odds).
    The weights are R⁻¹·`pull`, where `pull` is the skill unless the tree is seen to miss something.
    """

    tree: Tree
    spread: np.ndarray
    skill: np.ndarray
    middle: np.ndarray
    base_rate: float
    pull: np.ndarray

    @classmethod
    def fit(cls, history: History, residuals: Residuals) -> Self:
        tree, outcomes = (
            fit_tree(residuals.correlations, residuals.shared),
            history.by_outcome.sum(axis=0) + 1e-6,
        )
        spread = _spreads(tree, residuals)
        skill = _skills(tree, residuals, spread, outcomes)
        answers = residuals.answers.sum(axis=1) + 2e-6
        middles = (residuals.answers * (residuals.means - np.outer(skill * spread, [-0.5, 0.5]))).sum(
            axis=1
        ) / answers
        rates, log_prior = _base_rates(*outcomes)
        middle, chances = shrink(
            tree, middles / spread, 1 / answers, 1 / outcomes.sum(), rates / spread[:, None], log_prior
        )
        fitted = cls(tree, spread, skill, middle * spread, float(chances @ rates), skill)
        return replace(fitted, pull=fitted._corrected(history, answers))

    def _corrected(self, history: History, answers: np.ndarray) -> np.ndarray:
        """The skills to solve for, so that the weights allow for correlations that no tree can hold.

        With the best weights, each voice's error covaries with the pool's by exactly their skill. Where the
        record shows otherwise, take one step of iterative refinement toward it.
        """
        table, weights = history.table, history.weights
        errors, skills = self._errors(table, history.outcomes), self.skill.take(table.columns)
        coefficients = self.tree.solve_rows(table, skills)
        pooled = table.sums(coefficients * errors)
        claimed, actual = weights @ table.sums(coefficients * skills) + 1e-6, weights @ pooled**2 + 1e-6
        scale, questions = claimed / actual, weights.sum() + 2e-6
        measured = (
            self.skill + scale * self.skill - scale * (table.matrix(errors).T @ (weights * pooled)) / answers
        )
        variance = scale**2 * actual / questions
        ideals = np.column_stack([self.skill, scale * self.skill])
        return shrink(
            self.tree,
            measured,
            variance / answers,
            variance / questions,
            ideals,
            np.log([1 - _MISSCALED, _MISSCALED]),
        )[0]

    def standardised(self, table: SparseTable) -> np.ndarray:
        return (table.values - self.middle.take(table.columns)) / self.spread.take(table.columns)

    def _errors(self, table: SparseTable, outcomes: np.ndarray) -> np.ndarray:
        return self.standardised(table) - self.skill.take(table.columns) * table.spread(outcomes - 0.5)

    def log_odds(self, table: SparseTable) -> np.ndarray:
        """Bayes' rule, for those who answered each question."""
        coefficients = self.tree.solve_rows(table, self.pull.take(table.columns))
        return self.base_rate + table.sums(coefficients * self.standardised(table))

    def weights(self, absent: np.ndarray) -> np.ndarray:
        """The coefficient of each voice's log odds when all answer but those at `absent`."""
        own = self.tree.own
        own[absent] = np.inf
        solved, _ = self.tree.solve(self.tree.shared[:, None], own[:, None], self.pull[:, None])
        return solved[:, 0] / self.spread

    def distances(self, table: SparseTable, outcomes: np.ndarray) -> np.ndarray:
        """Each question's squared Mahalanobis distance from what its outcome would lead one to expect."""
        errors = self._errors(table, outcomes)
        return table.sums(errors * self.tree.solve_rows(table, errors)).clip(min=0)


def normal_fit(distances: np.ndarray, answered: np.ndarray, weights: np.ndarray) -> float:
    """The log likelihood ratio of normal errors against a Student's t, whose spread varies by question."""
    distances = distances * (weights @ answered) / max(weights @ distances, 1e-9)
    freedom, half = _RIVAL_FREEDOM, answered / 2
    rival = gammaln(freedom / 2 + half) - gammaln(freedom / 2) - half * np.log(freedom / 2 - 1)
    rival -= (freedom / 2 + half) * np.log1p(distances / (freedom - 2))
    return float(weights @ (-distances / 2 - rival))


def _spreads(tree: Tree, residuals: Residuals) -> np.ndarray:
    """Standard deviations, shrunk toward a common value on the log scale."""
    logs, noise = np.log(residuals.variances) / 2, 1 / (2 * residuals.freedom + 2)
    squared = tree.squared()
    precision, _ = squared.solve(
        noise.min() * squared.shared[:, None],
        (noise - noise.min() * (1 - squared.own))[:, None],
        np.ones((len(logs), 1)),
    )
    common = np.full((len(logs), 1), np.average(logs, weights=precision[:, 0].clip(min=1e-12)))
    return np.exp(shrink(squared, logs, noise, noise.min(), common, np.zeros(1))[0])


def _skills(tree: Tree, residuals: Residuals, spread: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Gaps between the outcomes in units of spread, shrunk toward three ideals."""
    gaps = np.where(residuals.answers.all(axis=1), np.diff(residuals.means)[:, 0] / spread, spread)
    guessing = (gaps < spread / 2) & (spread / 2 > np.sqrt(residuals.gap_noise))
    # Calibrated; equally skilled, and unlike only in confidence; or calibrated but for some who guess.
    ideals = np.column_stack(
        [spread, np.full(len(spread), np.exp(np.log(spread).mean())), spread * ~guessing]
    )
    # The last was picked to fit, so it pays for naming the guessers.
    naming = gammaln(len(gaps) + 1) - gammaln(guessing.sum() + 1) - gammaln((~guessing).sum() + 1)
    log_prior = np.array([0, 0, np.log(_SOME_GUESS) - naming])
    # An error in the common spread moves the measured skill one way and its ideal the other.
    spread_noise = 4 * np.mean(spread**2) * tree.squared().mean_correlation() / (2 * outcomes.sum() + 2)
    return shrink(tree, gaps, residuals.gap_noise, (1 / outcomes).sum(), ideals, log_prior, spread_noise)[0]


def _base_rates(no: float, yes: float) -> tuple[np.ndarray, np.ndarray]:
    """Candidate base rates as log odds, with their log chances given the outcomes alone."""
    noise = 1 / (yes + 0.5) + 1 / (no + 0.5)
    variance = 1 / (1 / noise + 1 / _BASE_RATE_VARIANCE)
    step = np.sqrt(variance)
    grid = np.log((yes + 0.5) / (no + 0.5)) * variance / noise + step * np.arange(-2, 3)
    prior = np.append(
        _EVEN_ODDS,
        (1 - _EVEN_ODDS)
        * step
        * np.exp(-(grid**2) / 2 / _BASE_RATE_VARIANCE)
        / np.sqrt(2 * np.pi * _BASE_RATE_VARIANCE),
    )
    rates = np.append(0, grid)
    return rates, np.log(prior) - yes * softplus(-rates) - no * softplus(rates)
