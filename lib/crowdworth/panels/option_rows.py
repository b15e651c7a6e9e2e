"""Questions with options, as the yes-or-no rows that a pool takes."""

import numpy as np
import pandas as pd

from crowdworth.tables.settings import MOST_ROWS, at_most
from crowdworth.tables.values import VOTES

_ROUNDING = 0.03  # how far from 1 whole percentages may add up


def completed(
    counted: pd.DataFrame, offered: pd.DataFrame, odds: bool
) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Each forecaster's numbers on a question, made to cover its options and sum to 1.

    Also the reason for each row that this leaves out, and notes. `offered` has the questions with several.
    """
    if offered.empty:
        return counted, pd.Series([], dtype=object), []
    has_options = counted["question"].isin(offered["question"].unique())
    rows = counted[has_options]
    answer = rows.groupby(["question", "forecaster"], sort=False).ngroup()

    def total(numbers: pd.Series) -> pd.Series:
        return numbers.groupby(answer).transform("sum")

    # After an update of some options, or a change of vote, the older numbers get only what is left.
    said, latest = rows["probability"], rows["forecast_at"].groupby(answer).transform("max")
    older = rows["forecast_at"] < latest
    room = (1 - total(said.mask(older, 0))).clip(lower=0)
    said = said.mask(older & (said > 0), said * (room / total(said.where(older, 0))).clip(upper=1))
    sizes = offered["question"].value_counts().reindex(rows["question"]).to_numpy()
    omitted = sizes - answer.groupby(answer).transform("size")
    whole = total(said).clip(lower=(omitted > 0).astype(float))
    reasons = pd.Series("", rows.index).mask(said.eq(0) & rows["probability"].gt(0), "superseded")

    first = ~answer.duplicated() & (whole > 0)
    at_most(sizes[first].sum(), MOST_ROWS, "forecasts once omitted options are filled in")
    answers = rows.assign(answer=answer, forecast_at=latest, rest=(1 - total(said) / whole) / omitted)[first]
    full = answers.drop(columns=["option", "outcome", "probability"]).merge(offered, on="question")
    full = full.merge(rows[["option"]].assign(answer=answer, probability=said / whole), how="left")
    full["probability"] = full["probability"].fillna(full["rest"]).round(12)
    counts = {
        "Margin removed from the odds" if odds else "Scaled to sum to 1 over the options": (
            first & ((whole - 1).abs() > _ROUNDING)
        ).sum(),
        "Omitted options share what the listed ones leave": (first & (omitted > 0)).sum(),
    }
    notes = [f"{what}: {count:,} answer{'s' * int(count > 1)}." for what, count in counts.items() if count]
    if added := offered["question"][offered["added"]].nunique():
        notes.append(f"Options that got votes on other questions are taken to be offered on {added:,} more.")
    full = pd.concat([counted[~has_options], full[counted.columns]], ignore_index=True)
    return full.sort_values("line", kind="stable"), reasons.mask(whole == 0, "no forecast"), notes


def as_yes_or_no(
    forecasts: pd.DataFrame, questions: pd.DataFrame, offered: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The forecasts and questions of a `Panel`. The rows of a question are one event.

    Of two options, one says everything: a second row would count the same evidence twice.
    """
    if offered.empty:
        return forecasts, questions.assign(asked=questions.index, option="", other="")
    offered = offered.assign(not_yes=offered["option"].str.lower().map(VOTES) != 1)
    each = offered.sort_values(["not_yes", "option"]).groupby("question")["option"]
    size = each.transform("size").sort_index()
    offered = offered.assign(
        name=offered["question"].mask(size > 2, offered["question"] + " ▸ " + offered["option"]),
        other=each.shift(-1).where(size == 2),
    )
    offered = offered[(size != 2) | offered["other"].notna()]
    rows = questions.reset_index().merge(offered, on="question", how="left", suffixes=("", "_of_option"))
    name = rows["name"].fillna(rows["question"])
    questions = rows[questions.columns].assign(
        outcome=rows["outcome_of_option"].fillna(rows["outcome"]),
        event=rows["event"].fillna((rows["question"] + " ▸").where(name != rows["question"])),
        asked=rows["question"],
        option=rows["option"].fillna(""),
        other=rows["other"].fillna(""),
    )
    questions.index = pd.Index(name, name="question")
    at = pd.MultiIndex.from_frame(questions[["asked", "option"]]).get_indexer(
        pd.MultiIndex.from_frame(forecasts[["question", "option"]])
    )
    return forecasts[at >= 0].assign(question=questions.index[at[at >= 0]]), questions


def by_option(questions: pd.DataFrame, log_odds: np.ndarray) -> pd.DataFrame:
    """The way back: each `question` and `option` with its `log_odds`, indexed by position in `questions`."""
    rows = questions.assign(question=questions["asked"], log_odds=log_odds).reset_index(drop=True)
    others = rows.assign(option=rows["other"], log_odds=-log_odds)[rows["other"] != ""]
    return pd.concat([rows, others]).sort_index(kind="stable")[["question", "option", "log_odds"]]
