"""Check a user's table, and reduce it to a panel."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from narwhals.typing import IntoFrame

from crowdworth.errors import InputError
from crowdworth.panels.doubts import copies_of_outcome, doubts_about, refuse_unread_times
from crowdworth.panels.hindsight import averaged, reasons_to_leave_out
from crowdworth.panels.option_rows import as_yes_or_no, completed
from crowdworth.panels.options import Options
from crowdworth.panels.panel import Panel
from crowdworth.pools.events import event_numbers
from crowdworth.pools.repeats import repeats_joined
from crowdworth.tables import values
from crowdworth.tables.dates import COLUMNS as TIMES
from crowdworth.tables.gathering import Gathered, Tables
from crowdworth.tables.interpreting import interpreted
from crowdworth.tables.probabilities import of_other_kinds
from crowdworth.tables.refusals import listed
from crowdworth.tables.settings import MOST_FORECASTERS, ROLES, at_most

Source: TypeAlias = Panel | IntoFrame | Path | str | Sequence[IntoFrame | Path | str]
_WHOLE_QUESTIONS = {
    "question annulled": "as annulled",
    "no probabilities": "with no probabilities",
    "winner not listed": "whose winner is none of the options listed",
}


def read_panel(source: Source, *, needs_outcomes: bool = True, **options: Any) -> Panel:
    """Read a long or wide table. One that cannot be read without guessing raises `InputError`.

    Parameters
    ----------
    source : path, data frame, list of those, or Panel
        A file, or a table from pandas, Polars or Arrow. Several are stacked.
    needs_outcomes : bool, default=True
        Whether to refuse a table that has no outcome column, but has others that might be it.
    options
        Those of `Options`.
    """
    if isinstance(source, Panel):
        if options:
            raise InputError("This panel is already read; give its options to read_panel.")
        return source
    settings = Options(**options)
    tables = Tables(source, settings, needs_outcomes)
    with tables.helpful_refusals():
        return _panel(tables.gather(), settings, has_files=len(tables.forecasts.sources) > 1)


def _panel(table: Gathered, options: Options, has_files: bool) -> Panel:
    texts = table.texts
    reasons = _not_questions(table, options)
    rows, offered = interpreted(texts[reasons == ""], options, table.is_wide)
    reasons = reasons.mask(reasons == "", "no forecast")
    reasons[rows.index[rows["outcome"] == values.ANNULLED]] = "question annulled"
    reasons[rows.index[rows["outcome"] == values.UNLISTED]] = "winner not listed"
    notes = [
        f"Left out {len(names):,} question{'s' * (len(names) > 1)} {why}: {listed(names)}."
        for reason, why in _WHOLE_QUESTIONS.items()
        if len(names := texts["question"][reasons == reason].unique())
    ]

    rows = rows[~rows["outcome"].isin([values.ANNULLED, values.UNLISTED])]
    said, blanks = rows[rows["probability"].notna()], rows[rows["probability"].isna()]
    refuse_unread_times(said, options.day_first)
    reasons[said.index], on_times = reasons_to_leave_out(said, None if table.is_wide else blanks, options)
    said = said[reasons[said.index] == ""]
    several = offered[offered["question"].duplicated(keep=False)]
    counted, dropped, filled_in = completed(
        averaged(said) if options.repeats else said, several, options.odds
    )
    reasons[dropped.index], notes = dropped, notes + on_times + filled_in
    if copies := copies_of_outcome(counted, several["question"].unique()):
        reasons[(reasons == "") & texts["forecaster"].isin(copies)] = "a copy of the outcome"
        counted = counted[~counted["forecaster"].isin(copies)]
        notes.append(f"Left out {listed(copies)}: it gives away the outcome of every resolved question.")
    shown = texts.loc[~texts["aside"], ["line", "question", "forecaster", *["file"] * has_files]]
    is_out = (reasons != "")[~texts["aside"]]
    left_out = shown[is_out]
    left_out.insert(3, "reason", reasons[left_out.index])
    if counted.empty:
        tally = ", ".join(
            f"{count:,} {reason}" for reason, count in left_out["reason"].value_counts().items()
        )
        raise InputError(f"No forecast is left to pool (left out: {tally}).")

    questions = rows.groupby("question", sort=False)[["outcome", "event", "resolved_at"]].first()
    latest = counted.groupby("question", sort=False)["forecast_at"].max()
    questions = questions.assign(forecast_at=latest)[
        questions["outcome"].isna() | questions.index.isin(latest.index)
    ]
    at_most(counted["forecaster"].nunique(), MOST_FORECASTERS, "forecasters")
    counted, questions = as_yes_or_no(counted, questions, offered)
    notes += table.notes + doubts_about(counted, questions)
    forecasts = counted[["line", "question", "forecaster", "probability", *["file"] * has_files]]
    return _without_repeats(
        Panel(forecasts, questions, left_out.reset_index(drop=True), notes, shown[~is_out])
    )


def _not_questions(table: Gathered, options: Options) -> pd.Series:
    """Why each row is not even read, or else ""."""
    texts = table.texts
    # A line with one cell filled is a heading or a footnote, not a question.
    remark = (texts[[role for role in ROLES if role != "question"]] == "").all(axis=1)
    total = values.by_value(texts["question"], lambda names: names.str.lower().isin(values.TOTALS))
    total &= (table.is_wide | (texts["forecaster"] == "")) & ~texts["aside"]
    # With an outcome or a date, it is a question that happens to have such a name.
    named = texts[total]
    named = named[(named["forecaster"] != "") | (named["probability"] == "")]
    total[named.index] = values.yes_or_no(named["outcome"], options).isna() & (named[TIMES] == "").all(axis=1)
    reasons = pd.Series("", texts.index, dtype=object).mask(
        of_other_kinds(texts, options), "no probabilities"
    )
    return reasons.mask(remark, "no forecast").mask(total, "a total, not a question")


def _without_repeats(panel: Panel) -> Panel:
    """`CrowdPool` finds repeats by itself. As events, they also stay together in the backtest."""
    resolved = panel.resolved.sort_index()
    events, asked = event_numbers(resolved["event"], len(resolved)), resolved["asked"]
    table, outcomes = panel.sparse(resolved.index), resolved["outcome"].to_numpy()
    joined = repeats_joined(table, outcomes, events, pd.factorize(asked)[0])
    grew = pd.Series(events).groupby(joined).transform("nunique").to_numpy() > 1
    if not grew.any():
        return panel
    labels = resolved["event"].astype(object).mask(grew, "like " + asked.groupby(joined).transform("first"))
    count = labels[grew].nunique()
    note = (
        f"{asked[grew].nunique():,} resolved questions have nearly the same forecasts as "
        f"others, so they count as {count:,} event{'s' * (count > 1)}."
    )
    questions = panel.questions.assign(event=pd.concat([labels, panel.open["event"].astype(object)]))
    return replace(panel, questions=questions, notes=[*panel.notes, note])
