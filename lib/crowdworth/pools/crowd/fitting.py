"""The order in which `CrowdPool` learns: copies, changes, sources, readings, and then their blend."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from crowdworth.pools.crowd.blend import EVIDENCE, FIXED_RULE, Blend
from crowdworth.pools.crowd.copies import Voices
from crowdworth.pools.crowd.evidence import Evidence, are_votes, normal_fit
from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.learner import Learner
from crowdworth.pools.crowd.memory import Memory
from crowdworth.pools.crowd.model import Model
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.readings import Readings
from crowdworth.pools.crowd.regression import ENOUGH_QUESTIONS, fit_blend, model_odds
from crowdworth.pools.crowd.scale import as_log_odds, beyond_the_clip, zeros_meaning


def fit_model(said: History, log_odds: bool) -> tuple[Model, np.ndarray]:
    """The model, and each question's held-out log odds, or NaN."""
    counted = said.rows(said.weights > 0)
    zeros = None if log_odds else zeros_meaning(counted.table)
    voices, whole, pairs = _merge_copies(replace(counted, table=as_log_odds(counted.table, zeros)))
    memory = Memory.of(whole)
    if memory.sources == -np.inf:
        learner = judge = Learner.of(memory, None if memory.changes else pairs)
    else:
        earlier = Learner.of(memory.before_sources_changed())
        learner = judge = Learner.of(memory, layered=earlier.is_layered)
        # The old sources showed whether the model suits this crowd, until the new have shown as much.
        if memory.recent.sample_size < min(earlier.memory.recent.sample_size, ENOUGH_QUESTIONS):
            judge = earlier
    history, record, sample_size = memory.history, memory.history.resolved, judge.memory.recent.sample_size
    readings, blend = learner.readings(record), Blend.of(FIXED_RULE, voices.count)
    predicted = np.full(len(said.outcomes), np.nan)
    if not len(record.outcomes) and len(history.outcomes):
        readings = Readings.fit(history, Evidence.assumed(history, learner.tree), memory.trust)
        blend = Blend.of(EVIDENCE, voices.count, doubt=1 - _unproven_say(readings.evidence, history))
    elif sample_size and (held := judge.held_out()):
        rows = held.history.positions
        held.readings["tail"] = np.zeros(len(rows)) if log_odds else beyond_the_clip(said.table.rows(rows))
        blend = fit_blend(held, sample_size)
        predicted[rows] = blend.log_odds(held.history.table, held.readings, held.counts)
    sizes = len(record.outcomes), sample_size, float(learner.pairs.answers.max())
    return Model(
        zeros, voices, readings, learner.count, blend, memory.profile, memory.changes, *sizes
    ), predicted


def _merge_copies(given: History) -> tuple[Voices, History, Pairs]:
    voices = Voices.distinct(given)
    history = given.weighed(voices.heard(given.table))
    pairs = Pairs.of(history)
    fewer = voices.without_near_copies(pairs)
    if fewer.count == voices.count:
        return voices, history, pairs
    history = given.weighed(fewer.heard(given.table))
    return fewer, history, Pairs.of(history)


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
