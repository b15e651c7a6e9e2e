"""Check a user's table, and reduce it to a panel."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from narwhals.typing import IntoFrame

from crowdworth.errors import InputError
from crowdworth.panels.doubts import copies_of_outcome, looks_reversed, refuse_unread_times
from crowdworth.panels.hindsight import reasons_to_leave_out
from crowdworth.panels.option_rows import as_yes_or_no, completed
from crowdworth.panels.options import Options
from crowdworth.panels.panel import LEFT_OUT, Panel, listed
from crowdworth.panels.repeats import with_repeats_joined
from crowdworth.tables import values
from crowdworth.tables.dates import COLUMNS as TIMES
from crowdworth.tables.dates import times
from crowdworth.tables.formats import open_table
from crowdworth.tables.layout import UNREAD, Layout, is_bookkeeping
from crowdworth.tables.probabilities import probabilities
from crowdworth.tables.settings import MOST_FORECASTERS, ROLES, at_most
from crowdworth.tables.winners import option_names, options_offered

Source: TypeAlias = Panel | IntoFrame | Path | str


def read_panel(source: Source, *, needs_outcomes: bool = True, **options: Any) -> Panel:
    """Read a long or wide table. One that cannot be read without guessing raises `InputError`.

    Parameters
    ----------
    source : path, data frame or Panel
        A file, or a table from pandas, Polars or Arrow.
    needs_outcomes : bool, default=True
        Whether to refuse a table that has no outcome column, but has others that might be it.
    options
        Those of `Options`.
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
    rows, offered = _interpreted(texts[~remark & ~total], options)

    reasons = pd.Series("no forecast", texts.index, dtype=object).mask(total, "a total, not a question")
    reasons[rows.index[rows["outcome"] == values.ANNULLED]] = "question annulled"
    reasons[rows.index[rows["outcome"] == values.UNLISTED]] = "winner not listed"
    rows = rows[~rows["outcome"].isin([values.ANNULLED, values.UNLISTED])]
    said, blanks = rows[rows["probability"].notna()], rows[rows["probability"].isna()]
    refuse_unread_times(said, options.day_first)
    reasons[said.index], notes = reasons_to_leave_out(said, None if layout.is_wide else blanks, options.lead)
    several = offered[offered["question"].duplicated(keep=False)]
    counted, dropped, filled_in = completed(said[reasons[said.index] == ""], several)
    reasons[dropped.index], notes = dropped, notes + filled_in
    if len(unlisted := offered["question"][offered["outcome"] == values.UNLISTED].unique()):
        notes.append(f"Left out, since the winner is none of the options listed: {listed(unlisted)}.")
    if copies := copies_of_outcome(counted, several["question"].unique()):
        reasons[(reasons == "") & texts["forecaster"].isin(copies)] = "a copy of the outcome"
        counted = counted[~counted["forecaster"].isin(copies)]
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
    counted, questions = as_yes_or_no(counted, questions, offered)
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
    for kind, labels in (("forecasters", names), ("questions", questions["asked"].drop_duplicates())):
        alike = labels.str.normalize("NFKC").str.lower().str.rstrip(".").duplicated(keep=False)
        if alike.any():
            notes.append(
                f"These {kind} differ only in case or form, and are kept apart: {listed(labels[alike])}."
            )
    forecasts = counted[["line", "question", "forecaster", "probability"]]
    return _without_repeats(
        Panel(forecasts, questions, left_out, notes, texts.loc[reasons == "", LEFT_OUT[:3]])
    )


def _without_repeats(panel: Panel) -> Panel:
    """A question is compared by its favourite option, since all long shots look alike."""
    if not panel.has_options:
        return with_repeats_joined(panel)
    asked, means = panel.questions["asked"], panel.plain_means
    favourites = means.fillna(0).groupby(asked).idxmax()
    part = with_repeats_joined(panel.only(panel.forecasts["question"].isin(favourites)))
    events = asked.map(part.questions.set_index("asked")["event"])
    return replace(panel, questions=panel.questions.assign(event=events), notes=part.notes)


def _interpreted(texts: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same rows with numbers and times, and with what belongs to a question on each; and the options."""
    values.refuse(texts, texts["question"] == "", "it names no question. Give every row its question.")
    texts = texts.assign(option=option_names(texts))
    offered = options_offered(texts, options)
    has_options = texts["question"].isin(offered["question"].unique())
    outcomes = values.outcomes(texts.assign(outcome=texts["outcome"].mask(has_options, "")), options)
    rows = texts.assign(
        probability=probabilities(texts, outcomes, options),
        outcome=outcomes,
        event=texts["event"].mask(texts["event"].str.lower().isin(values.BLANKS)),
        **times(texts, options.day_first),
    )
    nameless = (rows["forecaster"] == "") & rows["probability"].notna()
    values.refuse(rows, nameless, "it names no forecaster. Give every forecast its forecaster.")
    unnamed = has_options & (rows["option"] == "") & rows["probability"].notna()
    values.refuse(rows, unnamed, "it names no option, though other rows of its question do. Name it.")
    by_question = rows.groupby("question", sort=False)
    advice = {"outcome": f" {values.NEEDS_OPTIONS}", "event": ""}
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
    rows["resolved_at"] = by_question["resolved_at"].transform("min")
    if has_options.any():
        by_option = rows[["question", "option"]].merge(offered, how="left")["outcome"].set_axis(rows.index)
        any_option = rows["question"].map(offered.groupby("question")["outcome"].min())
        rows["outcome"] = rows["outcome"].fillna(by_option).fillna(any_option)
    return rows, offered
