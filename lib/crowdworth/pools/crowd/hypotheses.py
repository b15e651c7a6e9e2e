"""The calibration's priors, each fitted to the record: where the coefficients are centred, and how widely."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array, diags_array

from crowdworth.pools.crowd import priors
from crowdworth.pools.crowd.features import TERMS, Design
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.crowd.regression import Regression
from crowdworth.pools.ridge import principal_axes
from crowdworth.pools.sparse import SparseTable

_EVIDENCE, _, _GEOMETRIC, _MEAN, _MEDIAN, _INTERCEPT = np.eye(len(TERMS))
_CONSENSUS = (_GEOMETRIC + _MEAN + _MEDIAN) / 3
# The shared coefficients vary independently in boldness, in trades between averages, and in the intercept.
_DIRECTIONS = np.column_stack(
    [
        priors.LEVEL_SCALE * _CONSENSUS,
        *(average - _CONSENSUS for average in (_GEOMETRIC, _MEAN, _MEDIAN)),
        priors.LEVEL_SCALE * _INTERCEPT,
    ]
)
# To save time, a regression this many nats behind the best, or behind its narrower twin, is not widened.
_BEHIND_BEST = 5
_BEHIND_NARROWER = 3
_LARGE_RECORD = 200_000
# The personal features are turned to their principal axes if they, or the rows, are no more than this.
_MOST_TURNED = 800
_EXACT_AXES = 40


class Hypothesis(NamedTuple):
    """One prior's posterior."""

    log_odds: float
    shared: np.ndarray
    covariance: np.ndarray
    personal: np.ndarray
    personal_variance: np.ndarray


class _Prior(NamedTuple):
    centre: np.ndarray
    log_odds: float
    shared_width: float


def fit_hypotheses(design: Design, record: Record, model_log_odds: float) -> list[Hypothesis]:
    """The model of errors exactly; and regressions that are centred on it, or on a bolder fallback."""
    fitter = _Fitter(design, record)
    # The fallback, made as much bolder as the consensus is by a factor that goes from 1 to 2 with the crowd.
    bolder = (2 - 1 / fitter.answered) * _CONSENSUS - _MEAN
    each = -np.log(2 * len(priors.SHARED_WIDTHS))
    centres = [(_EVIDENCE, each + model_log_odds - priors.MODEL_LOG_ODDS), (bolder, each)]
    tried = [
        _Prior(np.pad(centre, (0, len(design.names))), log_odds, width)
        for centre, log_odds in centres
        for width in priors.SHARED_WIDTHS
    ]
    shared_only = [fitter.fit(prior)[0] for prior in tried]
    exact = shared_only[0]._replace(
        log_odds=model_log_odds - record.weights @ record.options.losses(design.evidence, record.outcomes),
        shared=tried[0].centre,
        covariance=0 * shared_only[0].covariance,
    )
    found = [exact, *shared_only]
    # In a large record, a fault in the exact model would show in the shared coefficients too.
    is_large = len(record.table.values) > _LARGE_RECORD
    best = max(hypothesis.log_odds for hypothesis in (found if is_large else shared_only))
    for prior, narrower in zip(tried, shared_only, strict=True):
        start = None
        for width in priors.PERSONAL_WIDTHS if narrower.log_odds > best - _BEHIND_BEST else ():
            prior = prior._replace(log_odds=prior.log_odds + np.log(priors.WIDER_ODDS))
            wider, start = fitter.fit(prior, width, start)
            found.append(wider)
            if wider.log_odds < narrower.log_odds - _BEHIND_NARROWER:
                break
            narrower = wider
    return found


@dataclass(frozen=True)
class _Fitter:
    """Regressions on features that are scaled so that each coefficient's prior is its width times N(0, 1)."""

    design: Design
    record: Record

    @property
    def answered(self) -> float:
        """The usual number of answers to a question."""
        return max(len(self.record.table.values) / max(self.record.table.height, 1), 1)

    def fit(
        self, prior: _Prior, width: float = 0, start: np.ndarray | None = None
    ) -> tuple[Hypothesis, np.ndarray]:
        """With personal coefficients of this `width`, if any. Also the mode, for the next to start from."""
        regression = self._turned[1] if width else self._shared_only
        count = self._directions.shape[1]
        widths = np.where(np.arange(regression.size) < count, prior.shared_width, width)
        fit = regression.fit(self.design.fallback + self.design.shared @ prior.centre, widths, start)
        shared = prior.centre + self._directions @ fit.mode[:count]
        covariance = self._directions @ np.linalg.inv(fit.precision[:count, :count]) @ self._directions.T
        personal, variance = np.zeros((2, len(self._scales)))
        if width:
            personal = self._scales * (self._turned[0] @ fit.mode[count:])
            variance = self._scales**2 / (self._squares.T @ fit.information + width**-2)
        log_odds = prior.log_odds + fit.log_likelihood
        return Hypothesis(log_odds, shared, covariance, personal, variance), fit.mode

    @cached_property
    def _directions(self) -> np.ndarray:
        return block_diag(_DIRECTIONS, priors.LEVEL_SCALE * np.eye(len(self.design.names)))

    @cached_property
    def _scales(self) -> np.ndarray:
        table = self.record.table
        # Someone who always answers says nothing by doing so.
        absence = np.sqrt(1 - table.answers / max(table.height, 1))
        return np.append(np.ones(2 * table.width), absence / 2) / np.sqrt(self.answered)

    @cached_property
    def _personal(self) -> SparseTable:
        table = self.design.personal
        return replace(table, values=table.values * self._scales.take(table.columns))

    @cached_property
    def _squares(self) -> csr_array:
        return self._personal.matrix(self._personal.values**2)

    @cached_property
    def _turned(self) -> tuple[np.ndarray | csr_array, Regression]:
        """The personal features' principal axes, on which the Hessian is nearly diagonal; and the fit."""
        table, shared = self._personal, self._shared_only.dense
        if not 0 < min(table.height, table.width) <= _MOST_TURNED:
            unturned = Regression(shared, table.matrix(), self._squares, self.record)
            return diags_array(np.ones(table.width), format="csr"), unturned
        features = table.matrix().toarray()
        axes = principal_axes(features)[:, ::-1]
        first, rest = np.hsplit(features @ axes, [_EXACT_AXES])
        return axes, Regression(np.hstack([shared, first]), rest.copy(), rest**2, self.record)

    @cached_property
    def _shared_only(self) -> Regression:
        dense = self.design.shared @ self._directions
        return Regression(dense, dense[:, :0], dense[:, :0], self.record)
