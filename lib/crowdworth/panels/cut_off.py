"""How early a forecast on a resolved question must be, to be like those on the open questions."""

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.dates import duration

_FAR = 4  # how many times shorter a lead must be, to be far shorter


def deadlines(rows: pd.DataFrame, lead: str | None) -> tuple[pd.Series, str]:
    """By resolved question, when it was at about the stage that the open ones have reached; and a note."""
    spans = rows.groupby("question").agg(
        first=("forecast_at", "min"),
        last=("forecast_at", "max"),
        end=("resolved_at", "min"),
        outcome=("outcome", "first"),
    )
    spans = spans[spans["first"].notna()]
    history, live = spans[spans["outcome"].notna()], spans[spans["outcome"].isna()]
    ends = history["end"].fillna(history["last"])
    if lead is not None:
        leads = duration(lead)
        if rows["outcome"].notna().any() and history["end"].isna().all():
            raise InputError("--lead needs forecast_at and resolved_at columns.")
        note = (
            f"Resolved questions count forecasts made at least {in_words(leads)} before resolution, as "
            "--lead asks."
        )
    else:
        lives = ends - history["first"]
        typical = lives[lives > pd.Timedelta(0)].median()
        share, basis = _share_left(live, typical)
        # In proportion, or a short question would keep nothing and a long one nearly all that it learned.
        leads = (lives * share).dt.floor("s")
        note = (
            "Forecasters update, so resolved questions count forecasts made at least "
            f"{in_words(typical * share)} before resolution (less for short questions, more for long): "
            f"{basis}. --lead changes this cut-off."
        )
    return ends - leads, note


def far_too_late(rows: pd.DataFrame) -> pd.Index:
    """The forecasts on resolved questions with far shorter leads than open forecasts have."""
    made, is_open = rows["forecast_at"], rows["outcome"].isna()
    opened = made.groupby(rows["question"]).transform("min")
    lives = rows["resolved_at"] - opened
    lives = lives.mask(is_open & lives.isna(), lives[~is_open].median())
    leads = opened + lives - made
    # Time left is also taken as a share of the question's life, or short questions would be lost whole.
    left = (leads / lives).where(leads > pd.Timedelta(0))
    past, live = left.notna() & ~is_open, left.notna() & is_open
    like = live if live.any() else past
    short = past & (leads < leads[like].quantile(0.5 if live.any() else 0.75) / _FAR)
    errors = (rows["probability"] - rows["outcome"]) ** 2

    def knew_more(late: pd.Series, ratio: float) -> bool:
        return errors[late].mean() < ratio * errors[past & ~late].mean()

    edge = left[like].quantile(0.1 if live.any() else 0.75) / _FAR
    late = short & (left < edge)
    if late.sum() <= 2 * (past & left.between(edge, 2 * edge)).sum():
        # No rush at the end, only the last of steady arrivals: spare all but the latest, if even they gained.
        late &= (left < left[like].quantile(0.01) / (2 * _FAR)) & knew_more(late, 0.75)
    # A question that everyone answered late looks like a short one, but for how well they did.
    brief = short & (lives < leads[like].median() / _FAR) & ~late
    return rows.index[late | (brief & (rows["question"][brief].nunique() >= 10 and knew_more(brief, 0.25)))]


def _share_left(live: pd.DataFrame, typical: pd.Timedelta) -> tuple[float, str]:
    """The share of its life that a typical open question has still to run, but at least a quarter."""
    if live.empty:
        return 0.5, "half a typical question's life"
    lives = (live["end"] - live["first"]).where(live["end"] > live["first"], typical)
    share = float((1 - (live["last"] - live["first"]) / lives).median())
    if share < 0.25:
        return 0.25, "a quarter of a typical question's life"
    return share, "about the stage that the open questions have reached"


def in_words(span: pd.Timedelta) -> str:
    seconds = span.total_seconds()
    unit, size = (
        ("day", 86_400) if seconds >= 86_400 else ("hour", 3_600) if seconds >= 3_600 else ("minute", 60)
    )
    number = f"{round(seconds / size, 1):g}"
    return f"{number} {unit}{'s' * (number != '1')}"
