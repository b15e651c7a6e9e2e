"""Each voice's spread, skill and bias, shrunk toward what a calibrated voice would have."""

import numpy as np
from scipy.special import gammaln

from crowdworth.pools.crowd.priors import AS_EXPECTED, BASE_RATE_VARIANCE
from crowdworth.pools.crowd.record import Record, Residuals
from crowdworth.pools.crowd.shrinkage import Posterior, shrink
from crowdworth.pools.crowd.tree import Tree
from crowdworth.study.scores import softplus

_TINY = 1e-6


def spreads(tree: Tree, residuals: Residuals) -> np.ndarray:
    """Standard deviations, shrunk toward a common value on the log scale."""
    logs = np.log(residuals.variances) / 2
    noise = 1 / (2 * residuals.answers.clip(min=1))
    common = np.full((len(logs), 1), np.average(logs, weights=1 / noise))
    return np.exp(shrink(tree.squared(), logs, noise, noise.min(), common, np.zeros(1))[0].mean)


def skills(tree: Tree, record: Record, spread: np.ndarray, changed: np.ndarray) -> Posterior:
    """The gaps between the outcomes, in units of spread. A voice that has `changed` has the prior N(0, 1)."""
    noise = record.residuals.gap_noise
    measured = record.residuals.gaps / spread
    guessing = (measured < spread / 2) & (spread / 2 > np.sqrt(noise))
    # Calibrated; equally skilled, and unlike only in confidence; or calibrated but for some who guess.
    equal = np.full(len(spread), np.exp(np.log(spread).mean()))
    prior_means = np.column_stack([spread, equal, spread * ~guessing])
    # The last was picked to fit, so it pays for naming the guessers.
    naming = gammaln(len(spread) + 1) - gammaln(guessing.sum() + 1) - gammaln((~guessing).sum() + 1)
    log_prior = np.array([0, 0, 2 * np.log(1 - AS_EXPECTED) - naming])
    # An error in the common spread moves the measured skill one way and its prior mean the other.
    spread_noise = 2 * np.mean(spread**2) * tree.squared().mean_correlation() / (record.row_weights.sum() + 1)
    common_noise = min(4 / (record.sample_size + _TINY), noise.min())
    shrunk, _ = shrink(
        tree, measured, noise + changed / _TINY, common_noise, prior_means, log_prior, spread_noise
    )
    return shrunk._replace(
        mean=np.where(changed, measured / (1 + noise), shrunk.mean),
        own_variance=np.where(changed, noise / (1 + noise), shrunk.own_variance),
    )


def biases(tree: Tree, record: Record, spread: np.ndarray, skill: np.ndarray) -> tuple[Posterior, float]:
    """What each voice says when it knows nothing, in units of spread; and the base rate, as log odds."""
    (answers, overlap), totals = record.residuals.design[:, 0].T, record.residuals.totals[:, 0]
    measured = (totals / spread - skill * overlap) / (answers + _TINY)
    weights, yes = record.weights * record.options.sided**2, record.signal * record.options.sided > 0
    rates, log_prior = _base_rates(weights @ ~yes, weights @ yes)
    # Someone timid about their evidence is as timid about the base rate.
    prior_means = rates / skill.clip(min=spread / 3)[:, None]
    bias, chances = shrink(
        tree, measured, 1 / (answers + _TINY), 1 / (weights.sum() + _TINY), prior_means, log_prior
    )
    return bias, float(chances @ rates)


def _base_rates(no: float, yes: float) -> tuple[np.ndarray, np.ndarray]:
    """Candidate base rates as log odds, with their log chances given the outcomes alone."""
    noise = 1 / (yes + 0.5) + 1 / (no + 0.5)
    variance = 1 / (1 / noise + 1 / BASE_RATE_VARIANCE)
    step = np.sqrt(variance)
    grid = np.log((yes + 0.5) / (no + 0.5)) * variance / noise + step * np.arange(-2, 3)
    density = np.exp(-(grid**2) / 2 / BASE_RATE_VARIANCE) / np.sqrt(2 * np.pi * BASE_RATE_VARIANCE)
    rates = np.append(0, grid)
    prior = np.append(AS_EXPECTED, (1 - AS_EXPECTED) * step * density)
    return rates, np.log(prior) - yes * softplus(-rates) - no * softplus(rates)
