"""How far to go with each reading: a Bayesian logistic regression whose prior knows the likely answers.

Either the evidence model is right, or nearly so; or the crowd is best read by a fixed rule, made more or
less extreme. Held-out outcomes decide, with help from how well the model describes the forecasts themselves.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from crowdworth.scoring import log_loss

TERMS = ("evidence", "record", "geometric", "mean", "median", "intercept")


def _coefficients(**by_name: float) -> np.ndarray:
    return np.array([by_name.get(term, 0.0) for term in TERMS])


_EVIDENCE, _GEOMETRIC, _INTERCEPT = (
    _coefficients(evidence=1),
    _coefficients(geometric=1),
    _coefficients(intercept=1),
)
_FIXED_RULE = _coefficients(record=3, geometric=1, mean=1, median=1) / 6

# Prior standard deviations at width 1: of the overall scale, of trades between readings, of the intercept.
_SCALE, _TRADE, _SHIFT = 0.3, 0.5, 0.5
# Log odds on the model before and after seeing that errors look normal. The cap lets outcomes overrule it.
_MODEL_ODDS, _MOST_MODEL_ODDS, _NEAR_MODEL_ODDS = 3.0, 5.0, -1.5
# A model fitted to fewer questions than this is doubted, steeply so, whatever it seems to show.
_ENOUGH_QUESTIONS = 70
# With this many questions, outcomes count half. Fewer may only show which kind of question resolves first.
_TOO_FEW_QUESTIONS = 4


class _Prior(NamedTuple):
    centre: np.ndarray
    width: float
    log_odds: float

    @property
    def covariance(self) -> np.ndarray:
        # A prior that gives the evidence model no weight cannot trade toward it, or bet against it.
        traded = 1 - _INTERCEPT - _EVIDENCE * (self.centre @ _EVIDENCE == 0)
        trades = np.diag(traded) - np.outer(traded, traded) / traded.sum()
        floor_and_shift = np.diag(np.where(_INTERCEPT, _SHIFT**2, 1e-4))
        return self.width**2 * (
            _SCALE**2 * np.outer(self.centre, self.centre) + _TRADE**2 * trades + floor_and_shift
        )


def fit_blend(
    readings: dict[str, np.ndarray],
    outcomes: np.ndarray,
    weights: np.ndarray,
    normal_fit: float,
    sample_size: float,
    count: float,
) -> dict[str, float]:
    """The posterior mean of each term's coefficient. `count` is the typical question's effective count."""
    if not sample_size:
        return _by_name(_FIXED_RULE)
    terms = readings | {"intercept": np.ones(len(outcomes))}
    features = np.column_stack([terms[name] for name in TERMS])
    earned = sample_size**2 / (sample_size**2 + _TOO_FEW_QUESTIONS**2)
    priors = _priors(normal_fit, sample_size, count**earned)
    modes, evidence = zip(
        *(_laplace(features, outcomes, earned * weights, prior) for prior in priors), strict=True
    )
    return _by_name(softmax(np.add(evidence, [prior.log_odds for prior in priors])) @ np.array(modes))


def _by_name(coefficients: np.ndarray) -> dict[str, float]:
    return dict(zip(TERMS, coefficients.tolist(), strict=True))


def _priors(normal_fit: float, sample_size: float, count: float) -> list[_Prior]:
    doubt = (_ENOUGH_QUESTIONS / sample_size) ** 2
    near = _NEAR_MODEL_ODDS - doubt
    # A crowd of calibrated equals should be extremized by its effective count; real ones fall short of that.
    rules = [_FIXED_RULE + (count**boldness - 1) * _GEOMETRIC for boldness in (0, 0.5, 1)]
    return [
        _Prior(_EVIDENCE, 1e-3, min(_MODEL_ODDS + normal_fit, _MOST_MODEL_ODDS) - doubt),
        _Prior(_EVIDENCE, 0.3, near),
        _Prior(_EVIDENCE, 1, near),
        _Prior((_EVIDENCE + _FIXED_RULE) / 2, 0.4, near),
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
