"""Fit the blend: a Bayesian logistic regression whose prior knows the likely answers.

Either the evidence model is right, or nearly so; or the crowd is best read by the fixed rule, made more or
less extreme; or each voice needs a correction of its own. Held-out outcomes decide, with help from how well
the model describes the forecasts themselves.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, softmax

from crowdworth.pools.crowd.blend import (
    EVIDENCE,
    FIXED_RULE,
    TAIL,
    TERMS,
    Blend,
    by_name,
    by_term,
    design,
    earned_share,
)
from crowdworth.pools.crowd.history import FEW, History
from crowdworth.pools.crowd.shrinkage import AS_IDEAL, SCALES
from crowdworth.pools.crowd.stack import KINDS, stack_features
from crowdworth.study.scores import log_loss

# The prior standard deviation of a trade between readings, at width 1. The overall scale gets half of it.
_TRADE = 0.6
# Log odds on the model if its errors look normal. They are no more, so that outcomes can overrule it.
_MODEL_ODDS = 5.0
# A model fitted to fewer questions than this is doubted, steeply so, whatever it seems to show.
ENOUGH_QUESTIONS = 55


class HeldOut(NamedTuple):
    """Questions that the readings were not fitted to."""

    history: History
    readings: dict[str, np.ndarray]
    counts: np.ndarray
    normal_fit: float


class _Prior(NamedTuple):
    rule: np.ndarray
    width: float
    log_odds: float

    @property
    def covariance(self) -> np.ndarray:
        # A prior that gives the evidence model no weight cannot trade toward it, or bet against it.
        traded = by_term(evidence=self.rule @ EVIDENCE > 0, record=1, geometric=1, mean=1, median=1)
        trades = np.diag(traded + by_term(intercept=0.5) + 1e-4) - np.outer(traded, traded) / traded.sum()
        scale = np.outer(self.rule, self.rule) / 4
        return _TRADE**2 * (self.width**2 * (scale + trades) + np.diag(TAIL))


class _Fit(NamedTuple):
    mode: np.ndarray
    log_odds: float


def model_odds(normal_fit: float, questions: float) -> float:
    """The log odds that the evidence model is exactly right, before any outcome is scored."""
    return _MODEL_ODDS + min(normal_fit, 0) - _doubt(questions)


def fit_blend(held: HeldOut, sample_size: float) -> Blend:
    """The posterior mean."""
    history = held.history
    count = float(np.average(held.counts, weights=history.weights))
    share = earned_share(held.counts, count)
    # A handful of outcomes may only show which kind of question resolves first.
    earned = 1 / (1 + (FEW / sample_size) ** 2)
    regression = _Regression(*design(held.readings, share), history.outcomes, earned * history.weights)
    priors = _priors(held.normal_fit, sample_size, count**earned)
    fits = [regression.fit(prior.rule + TAIL, prior.covariance, prior.log_odds) for prior in priors]
    stack, places = np.zeros((len(KINDS), history.table.width)), np.zeros(0, int)
    if softmax([fit.log_odds for fit in fits])[0] < AS_IDEAL:
        columns, places = stack_features(history.table)
        fits = [fit._replace(mode=np.pad(fit.mode, (0, len(places)))) for fit in fits]
        widest = [(fit, prior) for fit, prior in zip(fits, priors, strict=True) if prior.width == 1]
        wider = replace(regression, features=np.hstack([regression.features, share[:, None] * columns]))
        fits += _with_stack(wider, *max(widest, key=lambda pair: pair[0].log_odds))
    mean = softmax([fit.log_odds for fit in fits]) @ np.array([fit.mode for fit in fits])
    stack.flat[places] = mean[len(TERMS) :]
    return Blend(by_name(mean[: len(TERMS)]), stack, count, 1 - earned)


def _doubt(questions: float) -> float:
    return (ENOUGH_QUESTIONS / questions) ** 2


def _priors(normal_fit: float, sample_size: float, count: float) -> list[_Prior]:
    # A crowd of calibrated equals should be extremized by its effective count; real ones fall short of that.
    rules = [FIXED_RULE + by_term(geometric=count**boldness - 1) for boldness in (0, 0.5, 1)]
    each, doubt = -np.log(6), _doubt(sample_size)
    return [
        _Prior(EVIDENCE, 1e-3, model_odds(normal_fit, sample_size)),
        *(_Prior(EVIDENCE, width, each - doubt) for width in (0.2, 1)),
        _Prior((EVIDENCE + FIXED_RULE) / 2, 0.2, each - doubt),
        *(_Prior(rule, 0.2, each) for rule in rules),
        *(_Prior(rule, 1, each) for rule in rules[:2]),
    ]


def _with_stack(regression: "_Regression", last: _Fit, prior: _Prior) -> list[_Fit]:
    """Ever freer corrections for each voice, for as long as the outcomes favour them."""
    extra, fits = len(last.mode) - len(TERMS), []
    centre, widths = np.pad(prior.rule + TAIL, (0, extra)), [SCALES[1] / 3, *SCALES[1:]]
    for width in widths:
        covariance = block_diag(prior.covariance, width**2 * np.eye(extra))
        fit = regression.fit(centre, covariance, prior.log_odds, last.mode)
        fits.append(fit._replace(log_odds=fit.log_odds + np.log((1 - AS_IDEAL) / len(widths))))
        if fit.log_odds < last.log_odds - 1:
            break
        last = fit
    return fits


@dataclass(frozen=True)
class _Regression:
    features: np.ndarray
    offset: np.ndarray
    outcomes: np.ndarray
    weights: np.ndarray

    def fit(
        self, centre: np.ndarray, covariance: np.ndarray, log_odds: float, start: np.ndarray | None = None
    ) -> _Fit:
        """The mode under a normal prior, by Newton's method, and its odds, by Laplace's approximation."""
        features, weights, precision = self.features, self.weights, np.linalg.inv(covariance)

        def cost(at: np.ndarray) -> float:
            loss = weights @ log_loss(self.offset + features @ at, self.outcomes)
            return loss + (at - centre) @ precision @ (at - centre) / 2

        mode = centre if start is None else start
        lowest = cost(mode)
        for _ in range(100):
            chance = expit(self.offset + features @ mode)
            scaled = features * np.sqrt(weights * chance * (1 - chance))[:, None]
            curvature = scaled.T @ scaled + precision
            slope = features.T @ (weights * (self.outcomes - chance)) - precision @ (mode - centre)
            step = np.linalg.solve(curvature, slope)
            if step @ slope < 1e-10:
                break
            while (lower := cost(mode + step)) > lowest + 1e-9:
                step /= 2
            mode, lowest = mode + step, lower
        return _Fit(mode, log_odds - lowest - np.linalg.slogdet(curvature @ covariance)[1] / 2)
