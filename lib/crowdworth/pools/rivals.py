"""The learned methods that a user might pick instead, behind the pools' interface.

None of ours takes gaps, so each gap gets the mean log odds of those who answered that question.
"""

from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from crowdworth.pools.base import Pool
from crowdworth.pools.events import event_numbers
from crowdworth.pools.ridge import principal_axes, ridge_path
from crowdworth.study.scores import log_loss

FOLDS = 5
# Strongest first, so that each fit starts near its answer.
PENALTIES = np.logspace(4, -2, 13)
MOST_PICKS = 50
_SHORTLIST = 8
# A tree may say 0 or 1, and one such miss would make its log loss infinite.
_SUREST = 1e-6


def filled(forecasts: np.ndarray) -> np.ndarray:
    """A question that nobody answered gets even odds."""
    gaps = np.isnan(forecasts)
    means = np.where(gaps, 0, forecasts).sum(axis=1) / (~gaps).sum(axis=1).clip(min=1)
    return np.where(gaps, means[:, None], forecasts)


class _Linear(Pool):
    """Weights on everyone's log odds, and an intercept. With one outcome or none, the mean log odds."""

    def _solve(self, forecasts: np.ndarray, outcomes: np.ndarray, folds: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        answered = ~np.isnan(forecasts).all(axis=1)
        self.coefficients_ = np.append(np.full(forecasts.shape[1], 1 / forecasts.shape[1]), 0)
        if len(set(outcomes[answered])) == 2:
            folds = event_folds(outcomes, events)[answered]
            self.coefficients_ = self._solve(filled(forecasts[answered]), outcomes[answered], folds)

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        return filled(forecasts)[:, : self.n_features_in_] @ self.coefficients_[:-1] + self.coefficients_[-1]


class RidgeStack(_Linear):
    """Logistic regression on everyone's log odds, with the penalty that has the least held-out log loss.

    Folds keep events whole. The fits are scikit-learn's, at a small part of its cost.
    """

    def _solve(self, forecasts: np.ndarray, outcomes: np.ndarray, folds: np.ndarray) -> np.ndarray:
        centre = forecasts.mean(axis=0)
        axes = principal_axes(centred := forecasts - centre)
        design = np.column_stack([centred @ axes, np.ones(len(outcomes))])
        # The last fit holds nothing out, and is the one to keep.
        held, least = folds == np.append(np.unique(folds), -1)[:, None], np.inf
        for fits in ridge_path(design, outcomes, PENALTIES, ~held):
            loss = log_loss(fits @ design.T, outcomes)[held].sum()
            if loss < least:
                least, weights, intercept = loss, axes @ fits[-1, :-1], fits[-1, -1]
            # Overfitting has plainly set in, and the weaker penalties are the slowest to fit.
            if loss > 1.05 * least + 10:
                break
        return np.append(weights, intercept - centre @ weights)


class ShrunkDiscriminant(_Linear):
    """Linear discriminant analysis with Ledoit and Wolf's shrinkage."""

    def _solve(self, forecasts: np.ndarray, outcomes: np.ndarray, folds: np.ndarray) -> np.ndarray:
        fit = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(forecasts, outcomes)
        return np.append(fit.coef_, fit.intercept_)


class GreedySelection(Pool):
    """Keep adding whoever most improves the mean probability, repeats allowed, and keep the best team."""

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        self.absent_ = np.isnan(forecasts).all(axis=0)
        on_truth = np.ascontiguousarray(expit(filled(forecasts).T * (2 * outcomes - 1)).clip(min=1e-30))
        rough, total = on_truth.astype(np.float32), np.zeros(len(outcomes))
        votes, best = np.zeros(len(on_truth)), -np.inf
        for team in range(1, MOST_PICKS + 1):
            # Single precision is several times faster, and only draws up the shortlist.
            ranked = np.argsort(-np.log(rough + total.astype(np.float32)).sum(axis=1), kind="stable")
            shortlist = np.sort(ranked[:_SHORTLIST])
            scores = np.log((total + on_truth[shortlist]) / team).sum(axis=1)
            pick = shortlist[scores.argmax()]
            votes[pick] += 1
            total += on_truth[pick]
            if scores.max() > best:
                best, self.weights_ = scores.max(), votes / team

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        known = filled(forecasts)[:, : self.n_features_in_]
        # Someone with no record was picked as the mean that filled their gaps, so the mean takes their place.
        known[:, self.absent_] = known.mean(axis=1, keepdims=True)
        return logit(expit(known) @ self.weights_)


class Classifier(Pool):
    """Any classifier with `predict_proba`, given probabilities. With one outcome, the mean log odds."""

    def __init__(self, estimator: Any, *, log_odds: bool = False) -> None:
        self.estimator, self.log_odds = estimator, log_odds

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        self.fitted_, self.takes_gaps_ = None, True
        if len(set(outcomes)) < 2:
            return
        # Only a trial tells whether it takes gaps: the tags of a pipeline do not.
        try:
            self.fitted_ = clone(self.estimator, safe=False).fit(expit(forecasts), outcomes)
            self.fitted_.predict_proba(np.full_like(forecasts[:1], np.nan))
        except ValueError:
            self.fitted_ = clone(self.estimator, safe=False).fit(expit(filled(forecasts)), outcomes)
            self.takes_gaps_ = False

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        if self.fitted_ is None:
            return filled(forecasts).mean(axis=1)
        given = expit(forecasts if self.takes_gaps_ else filled(forecasts))[:, : self.n_features_in_]
        return logit(self.fitted_.predict_proba(given)[:, 1].astype(float).clip(_SUREST, 1 - _SUREST))


def event_folds(outcomes: np.ndarray, events: np.ndarray | None) -> np.ndarray:
    """Each question's fold. Events are dealt out in order of outcome, which spreads a rare one evenly."""
    event = event_numbers(events, len(outcomes))
    first = np.unique(event, return_index=True)[1]
    return (outcomes[first].argsort(kind="stable").argsort() % FOLDS)[event]
