"""From rows of text to numbers, outcomes and times."""

import pandas as pd

from crowdworth.tables import values
from crowdworth.tables.dates import times
from crowdworth.tables.probabilities import probabilities
from crowdworth.tables.refusals import RepeatedError, line_of, refuse
from crowdworth.tables.settings import ReadingOptions
from crowdworth.tables.winners import option_names, options_offered


def interpreted(
    texts: pd.DataFrame, options: ReadingOptions, is_wide: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same rows with numbers and times, and with what belongs to a question on each; and the options."""
    refuse(texts, texts["question"] == "", "it names no question. Give every row its question.")
    texts = texts.assign(option=option_names(texts))
    offered = options_offered(texts, options)
    has_options = texts["question"].isin(offered["question"].unique())
    outcomes = values.outcomes(texts.assign(outcome=texts["outcome"].mask(has_options, "")), options)
    rows = texts.assign(
        probability=probabilities(texts, outcomes, options, is_wide),
        outcome=outcomes,
        event=texts["event"].mask(texts["event"].str.lower().isin(values.BLANKS)),
        **times(texts, options.day_first),
    )
    nameless = (rows["forecaster"] == "") & rows["probability"].notna()
    refuse(rows, nameless, "it names no forecaster. Give every forecast its forecaster.")
    unnamed = has_options & (rows["option"] == "") & rows["probability"].notna()
    refuse(rows, unnamed, "it names no option, though other rows of its question do. Name it.")
    by_question = rows.groupby("question", sort=False)
    advice = {"outcome": f" {values.NEEDS_OPTIONS}", "event": ""}
    for name in advice:
        agreed = by_question[name].transform("first")

        def cause(row: pd.Series, name: str = name) -> RepeatedError:
            other = texts[(texts["question"] == row["question"]) & rows[name].notna()].iloc[0]
            return RepeatedError(
                f"its {name} is {row[name]!r:.40} here, but {other[name]!r:.40} on line "
                f"{line_of(other, row)}. Make them agree.{advice[name]}"
            )

        refuse(texts, rows[name].notna() & (rows[name] != agreed), cause)
        rows[name] = agreed
    rows["resolved_at"] = by_question["resolved_at"].transform("min")
    if has_options.any():
        by_option = rows[["question", "option"]].merge(offered, how="left")["outcome"].set_axis(rows.index)
        any_option = rows["question"].map(offered.groupby("question")["outcome"].min())
        rows["outcome"] = rows["outcome"].fillna(by_option).fillna(any_option)
    return rows, offered
