"""Each voice's spread, skill and middle, measured as departures from what an ideal voice would have."""

import numpy as np
from scipy.special import gammaln

from crowdworth.pools.crowd.residuals import Residuals
from crowdworth.pools.crowd.shrinkage import AS_IDEAL, shrink
from crowdworth.pools.crowd.tree import Tree
from crowdworth.study.scores import softplus

# Of the base rate's log odds, if it is not one half.
_BASE_RATE_VARIANCE = 1.5


def spreads(tree: Tree, residuals: Residuals) -> np.ndarray:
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


def skills(
    tree: Tree, residuals: Residuals, spread: np.ndarray, outcomes: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """Gaps between the outcomes in units of spread. A voice keeps the share `trust` of its ideal."""
    gaps = np.where(residuals.answers.all(axis=1), np.diff(residuals.means)[:, 0] / spread, spread)
    guessing = (gaps < spread / 2) & (spread / 2 > np.sqrt(residuals.gap_noise))
    # Calibrated; equally skilled, and unlike only in confidence; or calibrated but for some who guess.
    ideals = np.column_stack(
        [spread, np.full(len(spread), np.exp(np.log(spread).mean())), spread * ~guessing]
    )
    # The last was picked to fit, so it pays for naming the guessers.
    naming = gammaln(len(gaps) + 1) - gammaln(guessing.sum() + 1) - gammaln((~guessing).sum() + 1)
    log_prior = np.array([0, 0, 2 * np.log(1 - AS_IDEAL) - naming])
    # An error in the common spread moves the measured skill one way and its ideal the other.
    spread_noise = 4 * np.mean(spread**2) * tree.squared().mean_correlation() / (2 * outcomes.sum() + 2)
    # A voice that has broken must not make the others look less ideal.
    noise = residuals.gap_noise + 1e6 * (trust < 1)
    shrunk = shrink(tree, gaps, noise, (1 / outcomes).sum(), ideals, log_prior, spread_noise)[0]
    return np.where(trust < 1, residuals.skills_near(trust * shrunk), shrunk)


def middles(
    tree: Tree, residuals: Residuals, spread: np.ndarray, skill: np.ndarray, outcomes: np.ndarray
) -> tuple[np.ndarray, float]:
    """What each voice says when it knows nothing, and the base rate, which is what it ideally says."""
    answers, signal = residuals.answers.sum(axis=1) + 2e-6, np.outer(skill * spread, [-0.5, 0.5])
    measured = (residuals.answers * (residuals.means - signal)).sum(axis=1) / answers / spread
    rates, log_prior = _base_rates(*outcomes)
    # Someone timid about their evidence is as timid about the base rate.
    ideals = rates / skill.clip(min=spread / 3)[:, None]
    middle, chances = shrink(tree, measured, 1 / answers, 1 / outcomes.sum(), ideals, log_prior)
    return middle * spread, float(chances @ rates)


def _base_rates(no: float, yes: float) -> tuple[np.ndarray, np.ndarray]:
    """Candidate base rates as log odds, with their log chances given the outcomes alone."""
    noise = 1 / (yes + 0.5) + 1 / (no + 0.5)
    variance = 1 / (1 / noise + 1 / _BASE_RATE_VARIANCE)
    step = np.sqrt(variance)
    grid = np.log((yes + 0.5) / (no + 0.5)) * variance / noise + step * np.arange(-2, 3)
    density = np.exp(-(grid**2) / 2 / _BASE_RATE_VARIANCE) / np.sqrt(2 * np.pi * _BASE_RATE_VARIANCE)
    rates, prior = np.append(0, grid), np.append(AS_IDEAL, (1 - AS_IDEAL) * step * density)
    return rates, np.log(prior) - yes * softplus(-rates) - no * softplus(rates)
