"""Each forecaster's place in a fitted crowd, and how their errors go together."""

import numpy as np
import pandas as pd
from scipy.special import logit

from crowdworth.panels.intervals import why_no_interval
from crowdworth.panels.notes import day_of, how_changed
from crowdworth.panels.panel import Panel
from crowdworth.panels.skill import skills
from crowdworth.pools.base import CLIP
from crowdworth.pools.crowd import Change, CrowdPool
from crowdworth.pools.events import event_numbers
from crowdworth.study.scores import log_loss

MAPPED_FORECASTERS = 200
DIGITS = 6


def forecaster_table(
    pool: CrowdPool, panel: Panel, stability: pd.Series, contributions: pd.DataFrame
) -> pd.DataFrame:
    # A question's log loss is its winning option's, so that row stands for it.
    questions = panel.questions.sort_values("outcome", ascending=False).drop_duplicates("asked")
    questions["event"] = event_numbers(questions["event"], len(questions))
    rows = panel.forecasts.join(questions[["outcome", "event"]], on="question", how="inner")
    rows["loss"] = log_loss(logit(rows["probability"].clip(CLIP, 1 - CLIP)), rows["outcome"])
    records = (
        rows.groupby("forecaster", sort=False)["loss"].agg(["size", "count", "mean"]).loc[panel.forecasters]
    )
    table = pd.DataFrame(
        {
            "forecaster": panel.forecasters,
            "group": pool.groups_,
            "group_size": np.bincount(pool.groups_)[pool.groups_],
            "stability": stability.reindex(panel.forecasters).mask(pool.newcomers_).to_numpy().round(3),
            "weight": pool.weights_.round(DIGITS),
            "resolved": records["count"].to_numpy(),
            "open": (records["size"] - records["count"]).to_numpy(),
            "log_loss": records["mean"].to_numpy().round(DIGITS),
        }
    )
    changes = {change.voice: change for change in pool.changes_}
    changed = [changes.get(voice) for voice in pool.voices_.tolist()]
    table["note"] = _notes(pool, table, changed)
    table["changed_at"] = [day_of(change) if change else "" for change in changed]
    for merits in (skills(rows.dropna(subset="loss")), contributions):
        table = table.join(merits.round(DIGITS) + 0, on="forecaster")
    resolved = panel.resolved
    if why_no_interval(resolved["outcome"].to_numpy(), event_numbers(resolved["event"], len(resolved))):
        table[table.filter(regex="_lower|_upper").columns] = np.nan
    table["first"] = table.groupby("group")["forecaster"].transform("min")
    table = table.sort_values(
        ["group_size", "first", "forecaster"], ascending=[False, True, True], ignore_index=True
    )
    return table.assign(group=pd.factorize(table["group"])[0] + 1).drop(columns="first")


def _notes(pool: CrowdPool, table: pd.DataFrame, changed: list[Change | None]) -> pd.Series:
    names, size = table["forecaster"], np.abs(pool.weights_)
    ordered = names.sort_values()
    voices = pd.Series(pool.voices_)[ordered.index]
    # Everyone but the first names the first, who names the second. The alphabet does not know who copied.
    first, is_first = ordered.groupby(voices).transform("first"), ~voices.duplicated()
    twin = first.mask(is_first, ordered.groupby(voices).shift(-1)).sort_index()
    # Someone with no skill of their own can still earn a weight, by cancelling others' errors.
    idle = pool.guessers_ & (size < max(size.mean(), 1 / len(size)))
    notes = ("same answers as " + twin).fillna("") + np.where(idle, "; no evident skill", "")
    new = (table["resolved"] == 0) & table["resolved"].any()
    how = pd.Series([f"; now {how_changed(change)}" if change else "" for change in changed])
    notes += how.str.replace("now is", "is now").mask(new & (how == ""), "; no history")
    return notes.str.removeprefix("; ")


def error_correlations(pool: CrowdPool, panel: Panel, forecasters: pd.DataFrame) -> pd.DataFrame:
    """Those that chose the groups, among the most active forecasters and in the order of `forecasters`."""
    shown = forecasters[(forecasters["resolved"] > 0) | (panel.n_resolved == 0)]
    names = list(shown.nlargest(MAPPED_FORECASTERS, ["resolved", "open"])["forecaster"].sort_index())
    data = panel.to_learn_from(panel.resolved, panel.open.index)
    correlations = (
        pool.error_correlations(**data, among=panel.forecasters.get_indexer(names)) if names else None
    )
    return pd.DataFrame(correlations, names, names, float)
