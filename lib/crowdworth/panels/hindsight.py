"""Which forecasts count: each forecaster's latest, and on a resolved question none that knew too much."""

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.dates import duration
from crowdworth.tables.values import refuse

_PAIR = ["question", "forecaster"]


def reasons_to_leave_out(rows: pd.DataFrame, lead: str | None) -> tuple[pd.Series, list[str]]:
    """A reason for each row, empty if it counts, and notes for the user. Every row holds a forecast."""
    reasons = pd.Series("", rows.index, dtype=object)

    def leave_out(wrong: pd.Series, reason: str) -> pd.DataFrame:
        reasons[wrong.index[wrong]] = reason
        return rows[reasons == ""]

    kept = leave_out(rows.duplicated([*_PAIR, "probability", "forecast_at"]), "duplicate")
    resolved = kept[kept["outcome"].notna()]
    made, ended = resolved["forecast_at"], resolved["resolved_at"]
    # A date alone may mean any hour of that day.
    if made.dropna().eq(made.dropna().dt.floor("D")).all():
        ended = ended.dt.floor("D")
    leave_out(made >= ended, "made at or after resolution")
    # Among dated forecasts, an undated one might have been made at any time.
    dated = resolved["forecast_at"].notna()
    kept = leave_out(~dated & resolved["resolved_at"].notna() & dated.any(), "undated on a resolved question")
    _refuse_conflicts(kept[kept.duplicated(_PAIR, keep=False) & _any_undated(kept)], _PAIR)

    too_late, notes = _past_cut_off(kept, lead)
    kept = leave_out(too_late, "after the cut-off")
    kept = leave_out(kept["forecast_at"] < kept.groupby(_PAIR)["forecast_at"].transform("max"), "superseded")
    _refuse_conflicts(kept, _PAIR)
    unchecked = resolved["question"][resolved["resolved_at"].isna() | ~dated.any()].nunique()
    if unchecked:
        notes.append(
            f"Hindsight could not be checked on {unchecked:,} resolved question{'s' * (unchecked > 1)}, "
            "for lack of forecast_at or resolved_at."
        )
    return reasons, notes


def _any_undated(rows: pd.DataFrame) -> pd.Series:
    return rows.assign(undated=rows["forecast_at"].isna()).groupby(_PAIR)["undated"].transform("any")


def _refuse_conflicts(rows: pd.DataFrame, keys: list[str]) -> None:
    def cause(row: pd.Series) -> str:
        first = rows[(rows["question"] == row["question"]) & (rows["forecaster"] == row["forecaster"])].iloc[
            0
        ]
        return (
            f"{row['forecaster']!r:.60} has two forecasts, on lines {first['line']} and {row['line']}, and "
            "no times "
            "say which is later. Remove one, or date them in a forecast_at column (--forecast-at NAME). If "
            "they are "
            "options of one question, it has more than two outcomes and cannot be pooled."
        )

    refuse(rows, rows.duplicated(keys), cause)


def _past_cut_off(rows: pd.DataFrame, lead: str | None) -> tuple[pd.Series, list[str]]:
    """Resolved questions are cut back to about the stage that the open ones have reached."""
    spans = rows.groupby("question").agg(
        first=("forecast_at", "min"),
        last=("forecast_at", "max"),
        end=("resolved_at", "min"),
        outcome=("outcome", "first"),
    )
    spans = spans[spans["first"].notna()]
    history, live = spans[spans["outcome"].notna()], spans[spans["outcome"].isna()]
    resolved = rows[rows["outcome"].notna()]
    ends = history["end"].fillna(history["last"])
    if lead is not None:
        leads = duration(lead)
        if len(resolved) and history["end"].isna().all():
            raise InputError("--lead needs forecast_at and resolved_at columns.")
        note = (
            f"Resolved questions count forecasts made at least {_in_words(leads)} before resolution, as "
            "--lead asks."
        )
    elif resolved["forecast_at"].lt(resolved.groupby(_PAIR)["forecast_at"].transform("max")).any():
        lives = ends - history["first"]
        typical = lives[lives > pd.Timedelta(0)].median()
        share, basis = _share_left(live, typical)
        # In proportion, or a short question would keep nothing and a long one nearly all that it learned.
        leads = (lives * share).dt.floor("s")
        note = (
            "Forecasters update, so resolved questions count forecasts made at least "
            f"{_in_words(typical * share)} before resolution (less for short questions, more for long): "
            f"{basis}. --lead changes this cut-off."
        )
    else:
        return pd.Series(dtype=bool), []
    return resolved["forecast_at"] > (ends - leads).reindex(resolved["question"]).array, [note]


def _share_left(live: pd.DataFrame, typical: pd.Timedelta) -> tuple[float, str]:
    """The share of its life that a typical open question has still to run, but at least a quarter."""
    if live.empty:
        return 0.5, "half a typical question's life"
    lives = (live["end"] - live["first"]).where(live["end"] > live["first"], typical)
    share = float((1 - (live["last"] - live["first"]) / lives).median())
    if share < 0.25:
        return 0.25, "a quarter of a typical question's life"
    return share, "about the stage that the open questions have reached"


def _in_words(span: pd.Timedelta) -> str:
    seconds = span.total_seconds()
    unit, size = (
        ("day", 86_400) if seconds >= 86_400 else ("hour", 3_600) if seconds >= 3_600 else ("minute", 60)
    )
    number = f"{round(seconds / size, 1):g}"
    return f"{number} {unit}{'s' * (number != '1')}"
