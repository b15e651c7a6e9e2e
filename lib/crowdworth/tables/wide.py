"""Which columns of a wide table are forecasters."""

import re

import pandas as pd

from crowdworth.tables.guesses import ENDS_IN_ID, is_named_like
from crowdworth.tables.header import key_of
from crowdworth.tables.refusals import MisnamedError, listed
from crowdworth.tables.settings import ReadingOptions
from crowdworth.tables.values import TOTALS, by_value, is_gap, looks_numeric, numbers, yes_or_no

# These hold numbers, but are no forecasts. Taking one for a forecaster could even hand the pool the answer.
_BOOKKEEPING = re.compile(
    r"(question|q)?(id|number|weight)|index|row|(is)?resolved|resolution|result|actual|(ground)?truth|happened"
    r"|(cv|k)?fold|split|seed|sample|run|sampleweight|sex|gender|age|year|month|week|day|horizon|count"
)
_NAMED = 12


def forecasters_only(
    rows: pd.DataFrame, options: ReadingOptions, has_question: bool
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The rows less those of columns that are no forecasters; those columns; and notes."""
    names = [name for name in rows["forecaster"].unique() if name]
    bookkeeping = [
        name
        for name in names
        if _BOOKKEEPING.fullmatch(key_of(name))
        or ENDS_IN_ID.search(name)
        or name.lower().endswith(("_weight", " weight"))
    ]
    shares = _share_of_forecasts(rows, bookkeeping, options)
    remarks = [name for name in names if shares[name] < 0.5]
    facts = [name for name in bookkeeping if name not in remarks]
    taken = [name for name in names if name not in {*remarks, *facts}]
    place = rows["file"].cat.codes.astype(int) * 2**32 + rows["line"]
    if not getattr(options, "repeats", None):
        _refuse_long(rows.assign(place=place), remarks, facts, len(taken), has_question)

    notes = [f"Forecasters, from the columns: {listed(taken, _NAMED)}. --only NAME chooses them."]
    if facts:
        notes.append(
            f"Named like an id, a fact or a copy of the outcome, so no forecaster: {listed(facts, _NAMED)}."
        )
    if summaries := [name for name in taken if name.lower() in {*TOTALS, "median"}]:
        notes.append(f"Taken for forecasters: {listed(summaries)}. Use --ignore if they sum up the others.")
    if odd := _unlike_the_rest(rows[rows["forecaster"].isin(taken)]):
        notes.append(
            "Taken for forecasters, though they hold only a few whole numbers or never vary: "
            f"{listed(odd, _NAMED)}. Use --ignore if they are facts about the question."
        )
    rows.loc[rows["forecaster"].isin([*remarks, *facts]), ["forecaster", "probability"]] = ""
    # A row needs no stand-in if one of its forecasts is left.
    stand_in = rows["forecaster"] == ""
    return rows[~(stand_in & (place.isin(place[~stand_in]) | place.duplicated()))], remarks + facts, notes


def _share_of_forecasts(rows: pd.DataFrame, bookkeeping: list[str], options: ReadingOptions) -> pd.Series:
    """By column. One of remarks is no forecaster, but one with a typing error still is."""
    texts = rows["probability"]
    gap, number, vote = is_gap(texts, options), looks_numeric(texts), yes_or_no(texts, options).notna()
    # Beside probabilities, a column of yes and no is likelier a fact about the question than a voter.
    all_vote = (vote | gap | ~number | rows["forecaster"].isin(bookkeeping)).all()
    return (number | gap | (vote & all_vote)).groupby(rows["forecaster"], sort=False).mean()


def _unlike_the_rest(rows: pd.DataFrame) -> list[str]:
    values = by_value(rows["probability"], numbers).dropna()
    each = values.groupby(rows["forecaster"], sort=False).agg(["nunique", "size", "max"])
    whole = (values % 1 == 0).groupby(rows["forecaster"], sort=False).all()
    odd = (each["size"] >= 10) & ((each["nunique"] == 1) | (whole & (each["max"] <= 10)))
    return list(each.index[odd]) if (each["nunique"][~odd] > 2).any() else []


def _refuse_long(
    rows: pd.DataFrame, remarks: list[str], facts: list[str], taken: int, has_question: bool
) -> None:
    """A long table under other names has repeated questions, and a column that tells their rows apart."""
    lines = rows.drop_duplicates("place")
    repeats = lines.duplicated(["question", "option"]).any()
    # Numbered workers would pass for a forecaster on another scale.
    undated = (lines["forecast_at"] == "").all()
    numbered = [name for name in rows["forecaster"].unique() if undated and is_named_like("forecaster", name)]
    for name in (
        dict.fromkeys(remarks + facts + numbered * has_question) if repeats or not has_question else ()
    ):
        labels = rows[rows["forecaster"] == name]
        recurs = labels["probability"].duplicated()
        if has_question:
            varies = labels.groupby(["question", "option"])["probability"].nunique().gt(1).mean() > 0.5
            is_long = (taken <= 1 and name in remarks) or (
                len(labels) == len(lines) and varies and recurs.mean() >= 0.5
            )
        else:
            is_key = is_named_like("question", name) or is_named_like("forecaster", name)
            is_long = recurs.any() and (is_key or (taken <= 1 and name in remarks))
        if is_long:
            raise MisnamedError(
                f"{name!r} suggests that several rows share a question. If this is a long table, name its "
                f"columns with {'--question NAME, ' * (not has_question)}--forecaster NAME and "
                f"--probability NAME. If it is wide, pass --ignore {name!r}, or name the forecasters with "
                "--only NAME."
            )
