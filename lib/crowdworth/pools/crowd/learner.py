"""Learn the sources and the readings from what is remembered, and try them on held-out questions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.count import Count, uninformed
from crowdworth.pools.crowd.evidence import Evidence, normal_fit
from crowdworth.pools.crowd.history import OPEN, SAMPLE_FORECASTS, SAMPLE_QUESTIONS, History
from crowdworth.pools.crowd.memory import Memory
from crowdworth.pools.crowd.overlaps import Overlaps, with_overlaps
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.readings import Readings
from crowdworth.pools.crowd.regression import HeldOut
from crowdworth.pools.crowd.tree import Tree

FOLDS = 5
# With this many questions for each voice, one fold barely touches the correlations, so they are not refitted.
_AMPLE = 25


@dataclass(frozen=True)
class Learner:
    memory: Memory
    pairs: Pairs
    tree: Tree
    correlations: Tree | Overlaps
    count: Count

    @classmethod
    def of(cls, memory: Memory, pairs: Pairs | None = None, layered: bool = False) -> Self:
        record = memory.history.resolved
        pairs = pairs or replace(Pairs.of(memory.history, since=memory.sources), layered=layered)
        tree = fit_tree(pairs)
        count = Count.fit(pairs, tree, uninformed(record.residuals, pairs, tree))
        return cls(memory, pairs, tree, with_overlaps(tree, pairs, record.since(memory.sources)), count)

    @property
    def is_layered(self) -> bool:
        """Who echoes whom can change, but a crowd that has all erred together is unlikely to stop."""
        return bool(self.tree.level[-1] * np.sqrt(self.pairs.answers.max()) > 1)

    def readings(self, past: History) -> Readings:
        trust, recent = self.memory.trust, past.since(self.memory.level)
        evidence = Evidence.fit(recent, self.tree, self.correlations, trust)
        return Readings.fit(past, evidence.with_tails(recent.since(self.memory.sources).sampled()), trust)

    def held_out(self) -> HeldOut | None:
        """Judge the readings on questions that they were not fitted to."""
        history, questions = self.memory.history, len(self.memory.history.outcomes)
        readings: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(questions))
        tested, (distances, answered, learned_from) = np.zeros(questions, bool), np.zeros((3, questions))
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
            tested, learned_from[test] = tested | test, train.sum() + 1
        if not tested.any():
            return None
        held, by_reading = history.rows(tested), {name: values[tested] for name, values in readings.items()}
        fit = normal_fit(distances[tested], answered[tested], held.weights)
        # Readings that had most to learn from are most like the final ones.
        held = replace(held, weights=held.weights * learned_from[tested] / learned_from.max())
        return HeldOut(held, by_reading, self.count.counts(held.table), fit)

    def _folds(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Masks of the questions to learn from and to test: walking forward, or else with events whole."""
        history, recent = self.memory.history, self.memory.recent
        resolved, fold = history.outcomes != OPEN, np.full(len(history.outcomes), -1)
        tested = np.isin(history.positions, recent.positions)
        stretches = recent.stretches(FOLDS + 1)
        # Where most questions share a time, walking forward would leave little to test or to learn from.
        walks = 0 < 2 * np.bincount(stretches, minlength=1).max() <= len(stretches)
        fold[tested] = stretches if walks else recent.events % FOLDS
        for at in np.unique(fold[fold >= walks])[::-1]:
            yield resolved & (fold < at if walks else fold != at), fold == at

    def _within(self, train: np.ndarray) -> Self:
        """With the correlations that those questions and the open ones would have given."""
        history = self.memory.history
        if history.weights @ train >= _AMPLE * history.table.width:
            return self
        seen = history.rows(train | (history.outcomes == OPEN))
        pairs = replace(Pairs.of(seen, self.pairs.blocks, self.memory.sources), layered=self.pairs.layered)
        tree = fit_tree(pairs)
        return replace(
            self, tree=tree, correlations=with_overlaps(tree, pairs, seen.resolved.since(self.memory.sources))
        )
