"""A user's table, checked and reduced to one forecast for each question and forecaster."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from narwhals.typing import IntoFrame

from crowdworth.errors import InputError
from crowdworth.panels.doubts import copies_of_outcome, looks_reversed, refuse_unread_times
from crowdworth.panels.hindsight import reasons_to_leave_out
from crowdworth.panels.options import Options
from crowdworth.tables import values
from crowdworth.tables.dates import COLUMNS as TIMES
from crowdworth.tables.dates import times
from crowdworth.tables.formats import open_table
from crowdworth.tables.layout import UNREAD, Layout, is_bookkeeping
from crowdworth.tables.probabilities import probabilities
from crowdworth.tables.settings import MOST_CELLS, MOST_FORECASTERS, ROLES, at_most

LEFT_OUT = ["line", "question", "forecaster", "reason"]


@dataclass(frozen=True)
class Panel:
    """What `read_panel` makes of a table.

    Attributes
    ----------
    forecasts : data frame
        The forecasts that count: `line`, `question`, `forecaster` and `probability`.
    questions : data frame
        By question: `outcome` (NaN while open), `event`, `resolved_at`, and the latest counted `forecast_at`.
    left_out : data frame
        The `line`, `question`, `forecaster` and `reason` of every other row.
    notes : list of str
        What was assumed or could not be checked.
    """

    forecasts: pd.DataFrame
    questions: pd.DataFrame
    left_out: pd.DataFrame
    notes: list[str]

    @property
    def resolved(self) -> pd.DataFrame:
        return self.questions[self.questions["outcome"].notna()]

    @property
    def open(self) -> pd.DataFrame:
        return self.questions[self.questions["outcome"].isna()]

    @property
    def forecasters(self) -> pd.Index:
        return pd.Index(self.forecasts["forecaster"].unique(), name="forecaster")

    @property
    def n_resolved(self) -> int:
        return len(self.resolved)

    @property
    def n_open(self) -> int:
        return len(self.open)

    @property
    def n_forecasters(self) -> int:
        return len(self.forecasters)

    def table(self, questions: pd.Index) -> pd.DataFrame:
        """Probabilities for these questions × all forecasters, with NaN for gaps."""
        rows = questions.get_indexer(self.forecasts["question"])
        columns, names = pd.factorize(self.forecasts["forecaster"])
        table, wanted = np.full((len(questions), len(names)), np.nan), rows >= 0
        table[rows[wanted], columns[wanted]] = self.forecasts["probability"].to_numpy()[wanted]
        return pd.DataFrame(table, questions, names.rename("forecaster"), copy=False)

    def history(self) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
        """`X`, `y` and `events` of the resolved questions, as a pool's `fit` takes them."""
        resolved = self.resolved
        return self.table(resolved.index), resolved["outcome"].astype(int), resolved["event"]

    def only(self, kept: pd.Series) -> Self:
        """The panel of the forecasts where `kept` is true."""
        forecasts = self.forecasts[kept]
        return replace(
            self,
            forecasts=forecasts,
            questions=self.questions[self.questions.index.isin(forecasts["question"].unique())],
        )


Source: TypeAlias = Panel | IntoFrame | Path | str


def read_panel(source: Source, *, needs_outcomes: bool = True, **options: Any) -> Panel:
    """Read a long or wide table from pandas, Polars or Arrow, or a CSV, TSV, gzipped, Excel or Parquet file.

    `options` are those of `Options`. A table that cannot be read without guessing raises `InputError`.
    """
    if isinstance(source, Panel):
        if options:
            raise InputError("This panel is already read; give its options to read_panel.")
        return source
    if not isinstance(source, str | PathLike):
        return _read(source, Options(**options), needs_outcomes)
    try:
        return _read(Path(source), Options(**options), needs_outcomes)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _read(source: IntoFrame | Path, options: Options, needs_outcomes: bool) -> Panel:
    header, chunks = open_table(source, options)
    layout = Layout.of(header, options)
    # Under another name, the outcomes would be lost, or even taken for a perfect forecaster.
    if needs_outcomes and "outcome" not in layout.roles and layout.others:
        raise layout.lacks("outcome", "outcome")
    texts, unused = layout.stack(chunks, options)
    # A line with one cell filled is a heading or a footnote, not a question.
    remark = (texts[[role for role in ROLES if role != "question"]] == "").all(axis=1)
    total = texts["question"].str.lower().isin(values.TOTALS) & (layout.is_wide | (texts["forecaster"] == ""))
    # With an outcome or a date, it is a question that happens to have such a name.
    named = texts[total]
    named = named[(named["forecaster"] != "") | (named["probability"] == "")]
    total[named.index] = ~values.is_yes_or_no(named["outcome"]) & (named[TIMES] == "").all(axis=1)
    rows = _interpreted(texts[~remark & ~total], options)

    reasons = pd.Series("no forecast", texts.index, dtype=object).mask(total, "a total, not a question")
    annulled = rows["outcome"] == values.ANNULLED
    reasons[rows.index[annulled]] = "question annulled"
    rows = rows[~annulled]
    said, blanks = rows[rows["probability"].notna()], rows[rows["probability"].isna()]
    refuse_unread_times(said, options.day_first)
    reasons[said.index], notes = reasons_to_leave_out(said, None if layout.is_wide else blanks, options.lead)
    counted = said[reasons[said.index] == ""]
    if copies := copies_of_outcome(counted):
        is_copy = counted["forecaster"].isin(copies)
        reasons[counted.index[is_copy]], counted = "a copy of the outcome", counted[~is_copy]
        notes.append(f"Left out {listed(copies)}: it gives away the outcome of every resolved question.")
    left_out = texts.assign(reason=reasons).loc[reasons != "", LEFT_OUT].reset_index(drop=True)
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
    names = pd.Series(counted["forecaster"].unique())
    at_most(len(names), MOST_FORECASTERS, "forecasters")
    at_most(len(names) * len(questions), MOST_CELLS, "cells (questions × forecasters)")
    if looks_reversed(counted, questions):
        notes.append(
            "The forecasts look like chances of no: they are lower when the outcome is yes. Check the "
            "outcomes and the forecasts; the pooled probability is that of outcome 1."
        )
    if dated := [name for name in unused if UNREAD + name in texts]:
        notes.append(
            f"Forecasts made after resolution may have been counted. If there are times in {listed(dated)}, "
            "name them with --forecast-at and --resolved-at."
        )
    if layout.is_wide and len(summaries := names[names.str.lower().isin({*values.TOTALS, "median"})]):
        notes.append(f"Taken for forecasters: {listed(summaries)}. Use --ignore if they sum up the others.")
    if layout.is_wide and (facts := list(filter(is_bookkeeping, unused))):
        notes.append(f"Named like an id or a copy of the outcome, so no forecaster: {listed(facts)}.")
    if unused:
        notes.append(f"Columns not used: {listed(unused)}.")
    for kind, labels in (("forecasters", names), ("questions", questions.index.to_series())):
        alike = labels.str.normalize("NFKC").str.lower().str.rstrip(".").duplicated(keep=False)
        if alike.any():
            notes.append(
                f"These {kind} differ only in case or form, and are kept apart: {listed(labels[alike])}."
            )
    return Panel(counted[["line", "question", "forecaster", "probability"]], questions, left_out, notes)


def _interpreted(texts: pd.DataFrame, options: Options) -> pd.DataFrame:
    """The same rows with numbers and times, and with what belongs to a question on each of its rows."""
    values.refuse(texts, texts["question"] == "", "it names no question. Give every row its question.")
    outcomes = values.outcomes(texts, options)
    rows = texts.assign(
        probability=probabilities(texts, outcomes, options),
        outcome=outcomes,
        event=texts["event"].mask(texts["event"].str.lower().isin(values.BLANKS)),
        **times(texts, options.day_first),
    )
    nameless = (rows["forecaster"] == "") & rows["probability"].notna()
    values.refuse(rows, nameless, "it names no forecaster. Give every forecast its forecaster.")
    by_question = rows.groupby("question", sort=False)
    advice = {"outcome": " A question with more than two outcomes cannot be pooled.", "event": ""}
    for name in advice:
        agreed = by_question[name].transform("first")

        def cause(row: pd.Series, name: str = name) -> str:
            other = texts[(texts["question"] == row["question"]) & rows[name].notna()].iloc[0]
            return (
                f"its {name} is {row[name]!r:.40} here, but {other[name]!r:.40} on line {other['line']}. "
                f"Make them agree.{advice[name]}"
            )

        values.refuse(texts, rows[name].notna() & (rows[name] != agreed), cause)
        rows[name] = agreed
    return rows.assign(resolved_at=by_question["resolved_at"].transform("min"))


def listed(names: Any, most: int = 5) -> str:
    """The first few names, for a sentence."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
