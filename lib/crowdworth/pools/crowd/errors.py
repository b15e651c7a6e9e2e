"""The study's model, loosened: given the outcome, scores are normal, with errors that are shared."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from crowdworth.pools.crowd import priors
from crowdworth.pools.crowd.options import Options
from crowdworth.pools.crowd.overlaps import Overlaps, with_overlaps
from crowdworth.pools.crowd.pairwise import Pairs, calibrated_skills
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.crowd.shrinkage import Posterior
from crowdworth.pools.crowd.skills import biases, skills, spreads
from crowdworth.pools.crowd.tree import Tree
from crowdworth.pools.sparse import SparseTable

_TINY = 1e-9


class Evidence(NamedTuple):
    """What the model makes of each row."""

    score: np.ndarray  # the posterior log odds, or for several options the log likelihood ratio
    variance: np.ndarray  # of that score, under the posterior of the model's parameters
    influence: np.ndarray  # the part of that variance by which a question of the record flatters itself
    scatter: np.ndarray  # the squared Mahalanobis distance between the voices, which no outcome explains
    freedom: np.ndarray  # its degrees of freedom

    def left_out(self, record: Record) -> np.ndarray:
        """The record's own scores, roughly as if each outcome had not helped to fit the model."""
        return self.score - record.signal * record.stretch * self.influence


@dataclass(frozen=True)
class Errors:
    """Voice i's log odds are spread[i] · (bias[i] + skill[i] · (y − ½) + error[i]), with errors ~ N(0, R).

    A calibrated voice has a skill equal to its spread, and says `base_rate` when it knows nothing.
    """

    tree: Tree
    correlations: Tree | Overlaps  # R: the tree itself, unless it is seen to miss something
    measured: float  # the number of questions behind R
    known: np.ndarray  # whether each voice has enough of a record to take part
    spread: np.ndarray
    skill: Posterior
    bias: Posterior
    base_rate: float

    @classmethod
    def fit(cls, record: Record, pairs: Pairs, tree: Tree, changed: np.ndarray) -> Self:
        known = record.table.answers > priors.FEWEST_ANSWERS
        record = record.among(known)
        spread = spreads(tree, record.residuals)
        skill = skills(tree, record, spread, changed)
        bias, base_rate = biases(tree, record, spread, skill.mean)
        correlations = with_overlaps(tree, pairs, record)
        return cls(tree, correlations, float(pairs.answers.max()), known, spread, skill, bias, base_rate)

    @classmethod
    def assumed(cls, current: Record, pairs: Pairs, tree: Tree) -> Self:
        """With no outcome to go by: everyone is calibrated, and the usual consensus is the base rate."""
        spread, known = calibrated_skills(current), current.table.answers > priors.FEWEST_ANSWERS
        skill, bias = Posterior.exactly(spread), Posterior.exactly(current.centre / spread)
        return cls(tree, tree, float(pairs.answers.max()), known, spread, skill, bias, current.centre)

    def evidence(self, table: SparseTable, options: Options) -> Evidence:
        """Bayes' rule for those who answered each row: base rate + skillᵀ R⁻¹ z, for standardised z."""
        has_record = np.pad(self.known, (0, table.width - len(self.known)))
        known = replace(table.only(has_record), width=len(self.known))
        skill = self.skill.mean.take(known.columns)
        z = known.values / self.spread.take(known.columns)
        z -= known.spread(options.sided) * self.bias.mean.take(known.columns)
        bound = priors.OUTLIER_BOUND + np.abs(skill) / 2
        bounded = z.clip(-bound, bound)
        weights, solved = self.correlations.solve_rows(known, skill, bounded)
        ratio, separation = known.sums(weights * bounded), known.sums(weights * skill)
        scatter = (known.sums(solved * z) - ratio**2 / separation.clip(min=_TINY)).clip(min=0)

        # Newcomers' sources are unknown, so they only fill their share of the answers with their mean.
        base, new = self.base_rate * options.sided, table.answered - known.answered
        added = (table.sums() - known.sums() - new * base) / table.answered.clip(min=1)

        influence = self.skill.variance_of(known, solved)
        influence += options.sided**2 * self.bias.variance_of(known, weights)
        # Wishart's variance for an estimated R has two terms. Only a share of R's entries were free.
        influence += self.correlations.free_share * separation * scatter / (self.measured + 1)
        variance = influence + 2 * ratio**2 / (self.measured + 1)
        variance += new * (priors.NEWCOMER_DOUBT * np.median(self.spread)) ** 2
        return Evidence(base + ratio + added, variance, influence, scatter, (known.answered - 1).clip(min=0))

    def weights(self) -> np.ndarray:
        """How the score moves with each voice's, when all answer."""
        everyone = SparseTable.from_dense(np.where(self.known, self.skill.mean, np.nan)[None])
        (solved,) = self.correlations.solve_rows(everyone, everyone.values)
        weights = np.full(len(self.known), 1 / len(self.known))
        weights[self.known] = solved / self.spread[self.known]
        return weights


def model_log_odds(evidence: Evidence, record: Record, certain_share: float) -> float:
    """The log odds that the model is right, from how the forecasts look and before any outcome is scored."""
    # Normal log odds are never infinite, so the model does not suit a crowd that often says 0 or 1.
    log_odds = priors.MODEL_LOG_ODDS - priors.CERTAINTY_PENALTY * certain_share
    return log_odds + min(_normality(evidence, record), 0)


def _normality(evidence: Evidence, record: Record) -> float:
    """The log likelihood ratio of normal errors against Student's t, whose spread varies by question."""
    weights = record.row_weights * (evidence.freedom > 0)
    scatter, half = evidence.scatter * record.stretch**2, evidence.freedom / 2
    scatter *= weights @ evidence.freedom / max(weights @ scatter, _TINY)
    shape = priors.RIVAL_FREEDOM / 2
    rival = gammaln(shape + half) - gammaln(shape) - half * np.log(shape - 1)
    rival -= (shape + half) * np.log1p(scatter / (priors.RIVAL_FREEDOM - 2))
    return float(weights @ (-scatter / 2 - rival))
