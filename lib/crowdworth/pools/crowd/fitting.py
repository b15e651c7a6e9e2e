"""The order in which `CrowdPool` learns: copies, changes, sources, readings, and then their blend."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from crowdworth.pools.crowd.blend import EVIDENCE, FIXED_RULE, Blend
from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.copies import Voices
from crowdworth.pools.crowd.count import Count, uninformed
from crowdworth.pools.crowd.evidence import Evidence, are_votes, normal_fit
from crowdworth.pools.crowd.history import OPEN, SAMPLE_FORECASTS, SAMPLE_QUESTIONS, History
from crowdworth.pools.crowd.memory import Memory
from crowdworth.pools.crowd.model import Model
from crowdworth.pools.crowd.overlaps import Overlaps, with_overlaps
from crowdworth.pools.crowd.pairs import Pairs
from crowdworth.pools.crowd.readings import Readings
from crowdworth.pools.crowd.regression import HeldOut, fit_blend, model_odds
from crowdworth.pools.crowd.scale import as_log_odds, beyond_the_clip, zeros_meaning
from crowdworth.pools.crowd.tree import Tree

FOLDS = 5
# With this many questions for each voice, one fold barely touches the correlations, so they are not refitted.
_AMPLE = 50


def fit_model(said: History, log_odds: bool) -> tuple[Model, np.ndarray]:
    """The model, and each question's held-out log odds, or NaN."""
    zeros = None if log_odds else zeros_meaning(said.table)
    voices, whole, pairs = _merge_copies(replace(said, table=as_log_odds(said.table, zeros)))
    memory = Memory.of(whole)
    history, record, sample_size = memory.history, memory.history.resolved, memory.recent.sample_size
    if memory.changes:
        pairs = replace(Pairs.of(history.since(memory.sources)), layered=_was_layered(memory))
    tree = fit_tree(pairs)
    count = Count.fit(pairs, tree, uninformed(record.residuals, pairs, tree))
    learner = _Learner(memory, pairs, tree, with_overlaps(tree, record.since(memory.sources)))
    readings, blend = learner.readings(record), Blend.of(FIXED_RULE, voices.count)
    predicted = np.full(len(said.outcomes), np.nan)
    if not len(record.outcomes) and len(history.outcomes):
        readings = Readings.fit(history, Evidence.assumed(history, tree), memory.trust)
        blend = Blend.of(EVIDENCE, voices.count, doubt=1 - _unproven_say(readings.evidence, history))
    elif sample_size and (held := learner.held_out(count)):
        rows = held.history.positions
        held.readings["tail"] = np.zeros(len(rows)) if log_odds else beyond_the_clip(said.table.rows(rows))
        blend = fit_blend(held, sample_size)
        predicted[rows] = blend.log_odds(held.history.table, held.readings, held.counts)
    sizes = len(record.outcomes), sample_size, float(pairs.answers.max())
    return Model(zeros, voices, readings, count, blend, memory.profile, memory.changes, *sizes), predicted


def _merge_copies(given: History) -> tuple[Voices, History, Pairs]:
    voices = Voices.distinct(given)
    history = given.weighed(voices.heard(given.table))
    pairs = Pairs.of(history)
    fewer = voices.without_near_copies(pairs)
    if fewer.count == voices.count:
        return voices, history, pairs
    history = given.weighed(fewer.heard(given.table))
    return fewer, history, Pairs.of(history)


def _was_layered(memory: Memory) -> bool:
    """Who echoes whom can change, but a crowd that has erred together is unlikely to stop."""
    before = memory.history.rows(memory.history.times < memory.sources)
    return bool(fit_tree(Pairs.of(before)).level[-1] * np.sqrt(before.weights.sum()) > 1)


def _unproven_say(evidence: Evidence, unresolved: History) -> float:
    """Up to a half, if the forecasts look as the model says. No outcome has tested it."""
    table, tree = unresolved.table, evidence.tree
    if are_votes(table):
        return 0.0
    errors = evidence.standardised(table)
    solved, counts = tree.solve_rows(table, errors), table.sums(tree.solve_rows(table, np.ones(len(errors))))
    apart, company = table.sums(solved * errors) - table.sums(solved) ** 2 / counts, table.answered > 1
    weights = unresolved.weights[company]
    fit = normal_fit(apart[company].clip(min=0), table.answered[company] - 1, weights)
    # At even odds, the consensus leans neither way.
    lean = unresolved.centre**2 * unresolved.weights.sum() / (table.means().var() + 1e-9)
    return float(expit(model_odds(fit - lean / 2, weights.sum() + 1e-9))) / 2


@dataclass(frozen=True)
class _Learner:
    memory: Memory
    pairs: Pairs
    tree: Tree
    correlations: Tree | Overlaps

    def readings(self, past: History) -> Readings:
        trust, recent = self.memory.trust, past.since(self.memory.level)
        evidence = Evidence.fit(recent, self.tree, self.correlations, trust)
        return Readings.fit(past, evidence.with_tails(recent.since(self.memory.sources).sampled()), trust)

    def held_out(self, count: Count) -> HeldOut | None:
        """Judge the readings on questions that they were not fitted to."""
        history, questions = self.memory.history, len(self.memory.history.outcomes)
        readings: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(questions))
        tested, (distances, answered) = np.zeros(questions, bool), np.zeros((2, questions))
        for train, test in self._folds():
            if history.table.answered @ tested >= SAMPLE_FORECASTS and tested.sum() >= SAMPLE_QUESTIONS:
                break
            learned, future = self._within(train).readings(history.rows(train).sampled()), history.rows(test)
            known = learned.known(future.table)
            for name, values in learned.of(future.table).items():
                readings[name][test] = values
            distances[test], answered[test] = (
                learned.evidence.distances(known, future.outcomes),
                known.answered,
            )
            tested |= test
        if not tested.any():
            return None
        held, by_reading = history.rows(tested), {name: values[tested] for name, values in readings.items()}
        fit = normal_fit(distances[tested], answered[tested], held.weights)
        return HeldOut(held, by_reading, count.counts(held.table), fit)

    def _folds(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Masks of the questions to learn from and to test: walking forward, or else with events whole."""
        history, recent = self.memory.history, self.memory.recent
        resolved, fold = history.outcomes != OPEN, np.full(len(history.outcomes), -1)
        tested = np.isin(history.positions, recent.positions)
        fold[tested] = recent.stretches(FOLDS + 1) if recent.is_dated else recent.events % FOLDS
        for at in np.unique(fold[fold >= recent.is_dated])[::-1]:
            yield resolved & (fold < at if recent.is_dated else fold != at), fold == at

    def _within(self, train: np.ndarray) -> "_Learner":
        """With the correlations that those questions and the open ones would have given."""
        history = self.memory.history
        if history.weights @ train >= _AMPLE * history.table.width:
            return self
        seen = history.rows(train | (history.outcomes == OPEN)).since(self.memory.sources)
        tree = fit_tree(replace(Pairs.of(seen, self.pairs.blocks), layered=self.pairs.layered))
        return replace(self, tree=tree, correlations=with_overlaps(tree, seen.resolved))
