"""The learned methods that a user might pick instead, behind the pools' interface.

None of them takes gaps, so each gap gets the mean log odds of those who answered that question.
"""

import numpy as np
from scipy.special import expit, logit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from crowdworth.pools.base import Pool
from crowdworth.pools.events import event_numbers
from crowdworth.scoring import log_loss

FOLDS = 5
# Strongest first, so that each fit starts near its answer.
PENALTIES = np.logspace(4, -2, 13)
MOST_PICKS = 50
_NEWTON_STEPS = 50


def filled(forecasts: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(forecasts), np.nanmean(forecasts, axis=1, keepdims=True), forecasts)


class RidgeStack(Pool):
    """Logistic regression on everyone's log odds, with the penalty that has the least held-out log loss.

    Folds keep events whole. The fits are scikit-learn's, at a small part of its cost for each call.
    """

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        design = _with_intercept(forecasts)
        folds = event_folds(outcomes, events)
        losses = np.zeros(len(PENALTIES))
        for held in (folds == fold for fold in np.unique(folds)):
            path = ridge_path(design[~held], outcomes[~held], PENALTIES)
            losses += log_loss(path @ design[held].T, outcomes[held]).sum(axis=1)
        self.coefficients_ = ridge_path(design, outcomes, PENALTIES[: losses.argmin() + 1])[-1]

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        return _with_intercept(forecasts) @ self.coefficients_


class ShrunkDiscriminant(Pool):
    """Linear discriminant analysis with Ledoit and Wolf's shrinkage. With one outcome, the mean log odds."""

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        self.coefficients_ = np.append(np.full(forecasts.shape[1], 1 / forecasts.shape[1]), 0)
        if np.ptp(outcomes):
            fit = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(filled(forecasts), outcomes)
            self.coefficients_ = np.append(fit.coef_, fit.intercept_)

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        return _with_intercept(forecasts) @ self.coefficients_


class GreedySelection(Pool):
    """Keep adding whoever most improves the mean probability, repeats allowed, and keep the best team."""

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        on_truth = expit(filled(forecasts).T * (2 * outcomes - 1))
        votes, best = np.zeros(len(on_truth)), -np.inf
        for team in range(1, MOST_PICKS + 1):
            scores = np.log((votes @ on_truth + on_truth) / team).sum(axis=1)
            votes[scores.argmax()] += 1
            if scores.max() > best:
                best, self.weights_ = scores.max(), votes / team

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        return logit(expit(filled(forecasts)) @ self.weights_)


def event_folds(outcomes: np.ndarray, events: np.ndarray | None) -> np.ndarray:
    """Each question's fold. Events are dealt out in order of outcome, which spreads a rare one evenly."""
    event = event_numbers(events, len(outcomes))
    first = np.unique(event, return_index=True)[1]
    return (outcomes[first].argsort(kind="stable").argsort() % FOLDS)[event]


def ridge_path(design: np.ndarray, outcomes: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """For each λ, the minimiser of total log loss + λ‖w‖²/2. The last column is the intercept's."""
    coefficients, path = np.zeros(design.shape[1]), []
    for penalty in penalties:
        # The trace of a penalty keeps the intercept finite when a fold holds one outcome.
        ridge = np.append(np.full(design.shape[1] - 1, penalty), 1e-6)
        for _ in range(_NEWTON_STEPS):
            p = expit(design @ coefficients)
            gradient = design.T @ (p - outcomes) + ridge * coefficients
            scaled = design * np.sqrt(p * (1 - p))[:, None]
            step = np.linalg.solve(scaled.T @ scaled + np.diag(ridge), gradient)
            gain = gradient @ step
            # A long step is damped, since it may overshoot.
            coefficients = coefficients - step / max(1, np.sqrt(gain) / 4)
            if gain < 1e-3:
                break
        path.append(coefficients)
    return np.array(path)


def _with_intercept(forecasts: np.ndarray) -> np.ndarray:
    return np.column_stack([filled(forecasts), np.ones(len(forecasts))])
