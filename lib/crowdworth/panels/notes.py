"""What the pool saw and what it did about it, a sentence for each."""

import numpy as np
import pandas as pd

from crowdworth.panels.panel import Panel
from crowdworth.pools.base import CLIP
from crowdworth.pools.catalogue import METHODS
from crowdworth.pools.crowd import Change, CrowdPool, Guarded
from crowdworth.tables.refusals import listed

# For each trait, what a fall and a rise look like.
_CROWD = {
    "level": ("lean more toward no", "lean more toward yes"),
    "boldness": ("are more timid", "are bolder"),
    "disagreement": ("agree more closely", "disagree more"),
    "outcomes": ("come true less often", "come true more often"),
    "selection": ("suggest that the noes resolved first", "suggest that the yeses resolved first"),
    "sources": ("relate to one another differently",) * 2,
}
_VOICE = {
    "level": ("leans more toward no", "leans more toward yes"),
    "boldness": ("is more timid", "is bolder"),
    "agreement": ("follows the others less", "follows the others more"),
    "distance": ("follows the others more", "follows the others less"),
    "skill": ("knows less", "knows more"),
}
_MOST_NAMED = 2


def how_changed(change: Change) -> str:
    return (_CROWD if change.voice is None else _VOICE)[change.trait][change.size > 0]


def day_of(change: Change) -> str:
    return f"{pd.Timestamp(change.time, unit='s'):%Y-%m-%d}"


def differs_from_record(guarded: Guarded) -> bool:
    return guarded.withheld > 0.5


def change_notes(pool: CrowdPool) -> list[str]:
    """What the fit found, and forgot."""
    by_voice = sorted((c for c in pool.changes_ if c.voice is not None), key=lambda change: -change.time)
    notes = [
        f"Since about {day_of(change)}, {_seen(pool, change)}, so their earlier record is set aside."
        for change in by_voice[:_MOST_NAMED]
    ]
    if len(by_voice) > _MOST_NAMED:
        names = [str(name) for c in by_voice for name in pool.feature_names_in_[pool.voices_ == c.voice]]
        notes = [f"Changed, so their earlier records are set aside: {listed(names)}. See forecasters.csv."]
    for change in pool.changes_:
        if change.voice is None:
            seen = _seen(pool, change)
            notes.append(f"Since about {day_of(change)}, {seen}, so the pool learns mostly from then on.")
    return notes


def pooling_notes(pool: CrowdPool, panel: Panel, guarded: Guarded, pooled: pd.DataFrame) -> list[str]:
    notes = [pool.note_] if pool.note_ else []
    if guarded.withheld:
        seen = (_seen(pool, change) for change in guarded.changes)
        differ, withheld = (
            ("differ", "withheld") if guarded.withheld > 0.9 else ("may differ", "partly withheld")
        )
        notes.append(
            f"The open questions {differ} from the record ({listed(seen)}), so learned corrections are "
            f"{withheld}, in favour of an average that goes by each forecaster's record."
        )
    halfway = (1 + pool.usual_count_) / 2
    if thin := int(pooled["n_effective"].between(1, halfway - 0.25).sum()):
        notes.append(
            "Far fewer independent forecasters answered than in the record, so the pool is less bold, on "
            f"{thin:,} open question{'s' * (thin > 1)}."
        )
    if clipped := int((~panel.forecasts["probability"].between(CLIP, 1 - CLIP)).sum()):
        notes.append(
            f"Clipped, so nobody has a veto: {clipped:,} forecast{'s' * (clipped > 1)} at or near 0 or 1."
        )
    with_history = [str(name) for name in pool.feature_names_in_[~pool.newcomers_]]
    set_aside = [str(name) for name in pool.feature_names_in_[np.isin(pool.voices_, _changed(pool))]]
    if with_history and len(new := panel.forecasters.difference(with_history + set_aside, sort=False)):
        notes.append(f"No history, so given a cautious weight: {listed(new)}.")
    if unanswered := list(pooled["question"][pooled["n_forecasters"] == 0]):
        notes.append(
            f"Nobody forecast these open questions, so they have no probability: {listed(unanswered)}."
        )
    return notes


def method_note(name: str) -> str:
    return (
        f"These probabilities come from the method {name}, {METHODS[name].phrase}. The count, groups, "
        "weights, team and model.json are still CrowdPool's, so pool new questions with `pool --method` "
        "and not with `predict`."
    )


def _changed(pool: CrowdPool) -> list[int]:
    return [change.voice for change in pool.changes_ if change.voice is not None]


def _seen(pool: CrowdPool, change: Change) -> str:
    names = map(str, pool.feature_names_in_[pool.voices_ == change.voice])
    return f"{'the forecasts' if change.voice is None else listed(names)} {how_changed(change)}"
