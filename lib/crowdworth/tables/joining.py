"""Outcomes from a second table."""

import pandas as pd

from crowdworth.tables.refusals import TableError, listed, quoted
from crowdworth.tables.stacking import PART, UNREAD
from crowdworth.tables.values import by_value, loosely


def with_outcomes(forecasts: pd.DataFrame, outcomes: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The forecasts, and then the second table's rows under the questions that they match; and notes."""
    name, parts = outcomes["file"].iloc[0], [column for column in outcomes if column.startswith(PART)]
    parts = [part for part in parts if (outcomes[part] != "").any()] or parts
    asked = forecasts.loc[forecasts["question"] != "", ["question", *parts]].drop_duplicates("question")
    outcomes = outcomes[outcomes["question"] != ""].rename(columns={"question": "theirs"})
    # Spellings are loosened only where that confuses no two of them.
    for part in parts:
        loose = [by_value(table[part], loosely) for table in (asked, outcomes)]
        if [each.nunique() for each in loose] == [table[part].nunique() for table in (asked, outcomes)]:
            asked, outcomes = asked.assign(**{part: loose[0]}), outcomes.assign(**{part: loose[1]})
    rows = outcomes.merge(asked, on=parts)
    unasked = outcomes["theirs"][~outcomes["theirs"].isin(rows["theirs"])].unique()
    unanswered = asked["question"][~asked["question"].isin(rows["question"])]
    if rows.empty:
        raise TableError(
            f"{name}: none of its questions, such as {quoted(unasked[:3])}, is among those that were "
            f"forecast, such as {quoted(unanswered[:3])}. Spell them alike."
        )
    notes = [
        f"Outcomes come from {name}. Questions there that match no forecast: {_counted(unasked)}. "
        f"Questions that are not there, and so are open: {_counted(unanswered)}."
    ]
    unpadded = [
        pd.Series(names, dtype="str").str.replace(r"(^| )0+(\d)", r"\1\2", regex=True)
        for names in (unasked, unanswered)
    ]
    if (near := unpadded[1].isin(unpadded[0])).any():
        notes.append(
            f"These differ from questions in {name} only in leading zeros: {listed(unanswered[near])}."
        )
    shared = rows.groupby("theirs")["question"].transform("nunique") > 1
    if shared.any() and (rows["event"] == "").all() and (forecasts["event"] == "").all():
        rows["event"] = rows["theirs"].where(shared, "")
        notes.append(f"Questions that take their outcome from the same row of {name} count as one event.")
    if (forecasts["option"] == "").all():
        rows["option"] = ""
    files = pd.CategoricalDtype(list(dict.fromkeys([*forecasts["file"].cat.categories, name])))
    both = [forecasts, rows.drop(columns="theirs").assign(aside=True)]
    texts = pd.concat([table.astype({"file": files}) for table in both], ignore_index=True)
    return texts.fillna({column: "" for column in texts if column.startswith(UNREAD)}), notes


def _counted(names: pd.Series) -> str:
    return f"{len(names):,} ({listed(names, 3)})" if len(names) else "none"
