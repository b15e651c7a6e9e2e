"""How far to go with each reading: a Bayesian logistic regression whose prior knows the likely answers.

Either the evidence model is right, or nearly so; or the crowd is best read by a fixed rule, made more or
less extreme. Held-out outcomes decide, with help from how well the model describes the forecasts themselves.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from crowdworth.scoring import log_loss

# Coefficients on the five readings (evidence, record, geometric, mean, median), then an intercept.
_EVIDENCE = np.array([1.0, 0, 0, 0, 0, 0])
_GEOMETRIC = np.array([0, 0, 1.0, 0, 0, 0])
FIXED_RULE = np.array([0, 3, 1, 1, 1, 0]) / 6

# Prior standard deviations at width 1: of the overall scale, of trades between readings, of the intercept.
_SCALE, _TRADE, _SHIFT = 0.3, 0.5, 0.5
# Log odds on the model before and after seeing that errors look normal. The cap lets outcomes overrule it.
_MODEL_ODDS, _MOST_MODEL_ODDS, _NEAR_MODEL_ODDS = 3.0, 5.0, -1.5
# A model fitted to fewer lessons than this is doubted, steeply so, whatever it seems to show.
_ENOUGH_LESSONS = 70
# With this many lessons, outcomes count half. Fewer may only show which kind of question resolves first.
_TOO_FEW_LESSONS = 4


class _Prior(NamedTuple):
    centre: np.ndarray
    width: float
    log_odds: float

    @property
    def covariance(self) -> np.ndarray:
        # A prior that gives the evidence model no weight cannot trade toward it, or bet against it.
        traded = np.array([self.centre[0] > 0, 1, 1, 1, 1, 0], float)
        trades = np.diag(traded) - np.outer(traded, traded) / traded.sum()
        floor_and_shift = np.diag([1e-4] * 5 + [_SHIFT**2])
        return self.width**2 * (
            _SCALE**2 * np.outer(self.centre, self.centre) + _TRADE**2 * trades + floor_and_shift
        )


def fit_blend(
    readings: np.ndarray,
    outcomes: np.ndarray,
    weights: np.ndarray,
    normal_fit: float,
    lessons: float,
    count: float,
) -> np.ndarray:
    """The posterior mean of the six coefficients. `count` is the typical question's effective count."""
    if not lessons:
        return FIXED_RULE.copy()
    features = np.column_stack([readings, np.ones(len(readings))])
    earned = lessons**2 / (lessons**2 + _TOO_FEW_LESSONS**2)
    priors = _priors(normal_fit, lessons, count**earned)
    modes, evidence = zip(
        *(_laplace(features, outcomes, earned * weights, prior) for prior in priors), strict=True
    )
    return softmax(np.add(evidence, [prior.log_odds for prior in priors])) @ np.array(modes)


def _priors(normal_fit: float, lessons: float, count: float) -> list[_Prior]:
    doubt = (_ENOUGH_LESSONS / lessons) ** 2
    near = _NEAR_MODEL_ODDS - doubt
    # A crowd of calibrated equals should be extremized by its effective count; real ones fall short of that.
    rules = [FIXED_RULE + (count**boldness - 1) * _GEOMETRIC for boldness in (0, 0.5, 1)]
    return [
        _Prior(_EVIDENCE, 1e-3, min(_MODEL_ODDS + normal_fit, _MOST_MODEL_ODDS) - doubt),
        _Prior(_EVIDENCE, 0.3, near),
        _Prior(_EVIDENCE, 1, near),
        _Prior((_EVIDENCE + FIXED_RULE) / 2, 0.4, near),
        *(_Prior(rule, width, -np.log(6)) for rule in rules for width in (0.2, 1)),
    ]


def _laplace(
    features: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, prior: _Prior
) -> tuple[np.ndarray, float]:
    """The posterior mode under one prior, by Newton's method, and the log marginal likelihood."""
    centre, covariance = prior.centre, prior.covariance
    precision = np.linalg.inv(covariance)

    def cost(at: np.ndarray) -> float:
        return weights @ log_loss(features @ at, outcomes) + (at - centre) @ precision @ (at - centre) / 2

    mode, lowest = centre, cost(centre)
    for _ in range(100):
        chance = expit(features @ mode)
        curvature = (features.T * (weights * chance * (1 - chance))) @ features + precision
        slope = features.T @ (weights * (outcomes - chance)) - precision @ (mode - centre)
        step = np.linalg.solve(curvature, slope)
        if step @ slope < 1e-10:
            break
        while (lower := cost(mode + step)) > lowest + 1e-9:
            step /= 2
        mode, lowest = mode + step, lower
    return mode, -lowest - np.linalg.slogdet(curvature @ covariance)[1] / 2
