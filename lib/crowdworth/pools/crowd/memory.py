"""What of the record still holds. Only what has changed is forgotten."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crowdworth.pools.crowd.changes import changed_level, changed_sources, changed_voices
from crowdworth.pools.crowd.history import FEW, History
from crowdworth.pools.crowd.profile import Profile
from crowdworth.pools.crowd.readings import record_weights
from crowdworth.pools.crowd.traits import VOICE_TRAITS, Change


@dataclass(frozen=True)
class Memory:
    history: History  # without what each changed voice said before
    changes: list[Change]
    level: float  # the time from which skills, biases and the base rate are learned
    sources: float  # and the correlations
    trust: np.ndarray  # the share of its agreement with the others that each voice has kept
    profile: Profile

    @classmethod
    def of(cls, whole: History) -> Self:
        history, changes, everyone = whole, list[Change](), np.ones(whole.table.width)
        wander = np.ones((whole.table.width, len(VOICE_TRAITS)))
        # A voice may have changed again since it first did.
        while history.is_dated:
            found, wander = changed_voices(history)
            if not found:
                break
            history, changes = _forget(history, found), changes + found
        levels, sources = _in_turn(changed_level, history), _in_turn(changed_sources, history)
        level, source = (found[-1].time if found else -np.inf for found in (levels, sources))

        # Open questions that alone show new sources must still answer to the record before them.
        shown = max((change.time for change in sources if change.time < np.inf), default=-np.inf)

        def profile_of(record: History) -> Profile:
            settled = 2 * record.since(level).table.answers > whole.resolved.since(level).table.answers
            return Profile.of(record, level, shown, settled, wander)

        profile = profile_of(history.resolved)
        if len(history.open.outcomes) and (
            found := profile.suspects(history.open.table, record_weights(history.resolved, everyone), 0.5)[0]
        ):
            history, changes = _forget(history, found), changes + found
            profile = profile_of(history.resolved)
        latest, trust = {change.voice: change for change in sorted(changes)}, everyone.copy()
        for change in latest.values():
            trust[change.voice] = _trust(whole, change)
        return cls(history, [*latest.values(), *levels[-1:], *sources[-1:]], level, source, trust, profile)

    def before_sources_changed(self) -> Self:
        return replace(self, history=self.history.rows(self.history.times < self.sources), sources=-np.inf)

    @property
    def recent(self) -> History:
        """What has resolved since the crowd as a whole last changed."""
        return self.history.resolved.since(max(self.level, self.sources))


def remembered(history: History, changes: list[Change]) -> History:
    """What is left to measure the correlations on, after these changes."""
    sources = [change.time for change in changes if change.trait == "sources"]
    by_voice = [change for change in changes if change.voice is not None]
    return _forget(history, by_voice).since(max(sources, default=-np.inf))


def _in_turn(scan: Callable[[History], Change | None], history: History) -> list[Change]:
    """A change, the next one after it, and so on. That is also how a slow drift is followed."""
    found = []
    while history.is_dated and (change := scan(history)):
        found.append(change)
        history = history.since(change.time)
    return found


def _forget(history: History, changes: list[Change]) -> History:
    since, table = np.full(history.table.width, -np.inf), history.table
    for change in changes:
        since[change.voice] = change.time
    kept = table.where(table.spread(history.times) >= since.take(table.columns))
    return replace(history, table=kept).rows(kept.answered > 0)


def _trust(history: History, change: Change) -> float:
    """A voice's correlation with the others, after over before: 1 unless it, or skill, has gone."""
    table = history.table
    theirs = np.flatnonzero(table.columns == change.voice)
    rows = np.searchsorted(table.starts, theirs, "right") - 1
    own, company = table.values[theirs], table.answered[rows] - 1
    others, after = (table.sums()[rows] - own) / company.clip(min=1), history.times[rows] >= change.time
    parts = [(company > 0) & ~after, (company > 0) & after]
    if any(part.sum() < FEW or not (np.ptp(own[part]) > 1e-9 < np.ptp(others[part])) for part in parts):
        return 1.0
    then, now = np.clip([np.corrcoef(own[part], others[part])[0, 1] for part in parts], -0.99, 0.99)
    noise = np.sqrt(sum(1 / (part.sum() - 3) for part in parts))
    # Someone who has only left a group agrees less, but still agrees.
    gone = np.arctanh(then) - np.arctanh(now) > 2 * noise and now < min(then / 3, 2 * noise)
    return float(np.clip(now / then, -1, 1)) if then > 0 and (gone or change.trait == "skill") else 1.0
