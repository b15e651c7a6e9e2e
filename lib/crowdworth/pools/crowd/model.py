"""`CrowdPool`'s method, in order: voices, change, errors and calibration; and its predictions."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from crowdworth.pools.crowd import priors
from crowdworth.pools.crowd.calibration import Calibration
from crowdworth.pools.crowd.change import Change, compare, has_changed, remembered
from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.count import Count, uninformed
from crowdworth.pools.crowd.errors import Errors, model_log_odds
from crowdworth.pools.crowd.fallback import skill_weights
from crowdworth.pools.crowd.features import Design, recurring_names, share_of_correction
from crowdworth.pools.crowd.options import Options, Pair, mixed
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.profile import Profile
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.crowd.voices import Voices, certain_share, find_voices, weighted_forecasts
from crowdworth.pools.sparse import SparseTable

LEVEL = 0.9


class Guarded(NamedTuple):
    """What `CrowdPool.guarded` makes of a set of open questions.

    Attributes
    ----------
    log_odds : ndarray of shape (n_questions,)
        The pooled forecasts.
    withheld : float
        From 0 to 1: the weight that went to the fallback, because these questions differ from the record.
    changes : list
        Why, in the form of `CrowdPool.changes_`.
    """

    log_odds: np.ndarray
    withheld: float
    changes: list[Change]


@dataclass(frozen=True)
class Model:
    voices: Voices
    newcomers: np.ndarray  # whether each voice has no record
    pair: Pair  # the two options that voices can lean between
    changes: list[Change]
    profile: Profile | None
    errors: Errors
    count: Count
    usual_count: float  # the mean effective count of the record's questions
    names: list[str]  # the options that have a level
    calibration: Calibration
    voice_weights: np.ndarray  # in the fallback
    fallback_weight: float  # for want of history
    questions: int
    sample_size: float

    @classmethod
    def fit(cls, said: Record, asked: Record, pair: Pair, log_odds: bool) -> Self:
        """From resolved questions and open ones, both as the forecasters gave them."""
        said = said.weighted(1).with_repeats_joined(log_odds)
        voices, whole, current, pairs = find_voices(said, asked, log_odds)
        kept, profile, changes = remembered(whole, current)
        changed = has_changed(changes, voices.count)
        discounted = whole.with_events_discounted()
        record = discounted if kept is whole else kept.with_events_discounted()
        if kept is not whole:
            pairs = Pairs.of(record, current)

        tree = fit_tree(pairs)
        count = Count.fit(pairs, tree, uninformed(record.residuals, pairs, tree))
        certain = 0 if log_odds else certain_share(*weighted_forecasts(said, asked, voices.labels))
        if record.size:
            errors = Errors.fit(record, pairs, tree, changed)
            evidence = errors.evidence(record.table, record.options)
            # Correlations take recent questions, and skills take both outcomes.
            questions = np.sqrt(record.size * discounted.sample_size)
            model_prior = model_log_odds(evidence, record, certain)
        else:
            errors = Errors.assumed(current, pairs, tree)
            evidence = errors.evidence(record.table, record.options)
            shown = errors.evidence(current.table, current.options)
            model_prior, questions = model_log_odds(shown, current, certain), current.size

        counts = count.counts(record.table)
        usual_count = max(record.weights @ counts / max(record.weights.sum(), 1e-9), 1.0)
        voice_weights = skill_weights(discounted, changed)
        names = recurring_names(record.options)
        share = share_of_correction(counts, usual_count)
        design = Design(record.table, record.options, evidence.left_out(record), share, voice_weights, names)
        # A handful of outcomes may only show which kind of question resolves first.
        doubt = 1 / (1 + (record.sample_size / priors.HALF_TRUSTED_RECORD) ** 2)
        trusted = replace(record, weights=(1 - doubt) * record.weights)
        return cls(
            voices=voices,
            newcomers=whole.table.answers == 0,
            pair=pair,
            changes=changes,
            profile=profile,
            errors=errors,
            count=count,
            usual_count=usual_count,
            names=names,
            calibration=Calibration.fit(design, trusted, model_prior, questions),
            voice_weights=voice_weights,
            fallback_weight=doubt * priors.FALLBACK_WITHOUT_HISTORY,
            questions=len(np.unique(whole.options.question)),
            sample_size=record.sample_size,
        )

    def pooled(self, said: SparseTable, options: Options, withheld: float | None) -> Guarded:
        """`withheld` is decided by comparing these questions with the record, unless it is given."""
        design, _ = self._design(said, options)
        fallback, changes = design.fallback, list[Change]()
        if withheld is None and self.profile:
            slopes = np.abs(np.bincount(self.voices.labels, self.weights()))
            influence = slopes / max(slopes.sum(), 1e-9)
            model_weight = min(self.calibration.model_weight, 1)
            current = Record.open(design.table, options)
            gap = float(np.median(self.errors.skill.mean * self.errors.spread))
            withheld, by_voice, changes = compare(self.profile, current, model_weight, influence, gap)
            # A voice that is unlike its own record loses what that record earned it.
            typical = np.median(self.voice_weights)
            fallback = design.mean(self.voice_weights + withheld * by_voice * (typical - self.voice_weights))
        learned, fallback = map(options.log_odds, (self.calibration.scores(design), fallback))
        return Guarded(mixed(learned, fallback, self._on_fallback(withheld or 0)), withheld or 0.0, changes)

    def margins(self, said: SparseTable, options: Options, withheld: float) -> np.ndarray:
        """From the variance of the mixture: the posterior, and the fallback with the prior's uncertainty."""
        design, evidence_variance = self._design(said, options)
        learned, fallback = map(options.log_odds, (self.calibration.scores(design), design.fallback))
        weight = self._on_fallback(withheld)
        variance = (1 - weight) * self.calibration.variances(design, evidence_variance)
        variance += weight * (priors.LEVEL_SCALE * np.median(priors.SHARED_WIDTHS)) ** 2 * (1 + fallback**2)
        variance += weight * (1 - weight) * (learned - fallback) ** 2
        return np.tile(ndtri((1 + LEVEL) / 2) * np.sqrt(variance), (2, 1))

    def independence(self, said: SparseTable) -> np.ndarray:
        """R⁻¹·1 for each forecast, in a table of the known forecasters. Copies split their voice's part."""
        table = said.merged(self.voices.labels)
        (solved,) = self.errors.tree.solve_rows(table, table.present.data)
        cells = said.spread(np.arange(said.height) * table.width) + self.voices.labels[said.columns]
        _, place, copies = np.unique(cells, return_inverse=True, return_counts=True)
        in_order = np.argsort(table.spread(np.arange(said.height) * table.width) + table.columns)
        return (solved[in_order] / copies)[place]

    def weights(self) -> np.ndarray:
        """How the pooled log odds move with each forecaster's, when all answer near 50%."""
        blend, fallback = self.calibration.blend(), self.voice_weights / self.voice_weights.sum()
        learned = blend["evidence"] * self.errors.weights() + blend["record"] * fallback
        learned += (blend["geometric"] + blend["mean"] + blend["median"]) / self.voices.count
        learned += self.calibration.personal_slopes()
        slopes = learned + self.fallback_weight * (fallback - learned)
        return (slopes / np.bincount(self.voices.labels))[self.voices.labels]

    def _on_fallback(self, withheld: float) -> float:
        return 1 - (1 - self.fallback_weight) * (1 - withheld)

    def _design(self, said: SparseTable, options: Options) -> tuple[Design, np.ndarray]:
        """Also the variance of its evidence."""
        table = self.voices.scores(said, options)
        evidence = self.errors.evidence(table, options)
        share = share_of_correction(self.count.counts(table), self.usual_count)
        design = Design(table, options, evidence.score, share, self.voice_weights, self.names)
        return design, evidence.variance
