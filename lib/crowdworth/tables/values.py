"""What the text in a cell means: a number, an outcome, or nothing."""

import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime, time
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from crowdworth.tables.refusals import TableError, quoted, refuse
from crowdworth.tables.settings import ReadingOptions

BLANKS = {
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "nan",
    "nat",
    "null",
    "none",
    "<na>",
    "-",
    "--",
    "–",
    "—",
    "?",
    ".",
    "\\n",
}
ANNULLED, UNLISTED = -1.0, -2.0  # the second, if the winner is none of the options
TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}
UNSAVED = "a formula with no saved value in cell "
NEEDS_OPTIONS = "A question with more than two outcomes needs a row for each option (--option NAME)."
VOTES = dict.fromkeys(["yes", "y", "true", "t"], 1.0) | dict.fromkeys(["no", "n", "false", "f"], 0.0)
_OPEN = {"open", "pending", "unresolved", "tbd"}
_ANNULLED = {"annulled", "ambiguous", "void", "voided", "cancelled", "canceled", "cancel"}
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_UNSEEN = str.maketrans({"\xa0": " ", "\u200b": "", "\ufeff": ""})
Converted = TypeVar("Converted", pd.Series, pd.DataFrame)


def as_text(values: Any) -> pd.Series:
    """Cells of any type as the text that a person would have typed, without spaces around it."""
    codes, texts = coded_text(values)
    return pd.Series(texts.array.take(codes))


def coded_text(values: Any) -> tuple[np.ndarray, pd.Series]:
    """The same, as each cell's position among the distinct texts."""
    if pd.api.types.is_object_dtype(values) and pd.api.types.infer_dtype(values, skipna=False) != "string":
        values = np.array(
            [cell if type(cell) is str else _typed(cell) for cell in np.asarray(values).tolist()], object
        )
    codes, distinct = pd.factorize(values)
    typed = distinct.tolist() if pd.api.types.infer_dtype(distinct) == "string" else map(_typed, distinct)
    return codes, in_one_spelling(pd.Series([*typed, ""], dtype="str"))


def in_one_spelling(texts: pd.Series) -> pd.Series:
    if not (is_plain := texts.str.isascii()).all():
        texts = texts.mask(~is_plain, by_value(texts[~is_plain], lambda each: each.map(one_spelling)))
    return texts.str.strip()


def loosely(texts: pd.Series) -> pd.Series:
    """Without what saving in another program changes: letter case, a last `.0`, and a time of midnight."""
    return texts.str.lower().str.replace(r"(\d)(\.0+|[ t]00:00(:00)?(z|\+00:?0?0?)?)$", r"\1", regex=True)


def one_spelling(text: str) -> str:
    """Names that look the same are the same, however their accents and spaces are encoded."""
    return (text if text.isascii() else unicodedata.normalize("NFC", text.translate(_UNSEEN))).strip()


def _typed(value: Any) -> str:
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time.min and not value.utcoffset():
        return str(value.date())
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def by_value(texts: pd.Series, convert: Callable[[pd.Series], Converted]) -> Converted:
    """`convert(texts)`, working on each distinct text once."""
    codes, distinct = pd.factorize(texts)
    return convert(pd.Series(distinct)).take(codes).set_axis(texts.index)


def _numbers(texts: pd.Series) -> pd.Series:
    """Numbers with a decimal point or comma, and NaN for anything else."""
    plain = texts.str.lower().str.replace(",", ".").str.replace("−", "-")
    return plain.where(plain.str.fullmatch(_NUMBER)).astype(float)


def numbers(texts: pd.Series) -> pd.Series:
    """The same, with or without a percent sign."""
    return _numbers(texts.str.removesuffix("%").str.strip())


def looks_numeric(texts: pd.Series) -> pd.Series:
    return by_value(texts, numbers).notna()


def is_among(texts: pd.Series, labels: Sequence[str]) -> pd.Series:
    """Whether each is one of the user's labels, in any letter case or spelling of a number."""
    given = pd.Series(list(map(one_spelling, labels)), dtype="str")
    return by_value(
        texts,
        lambda each: each.str.lower().isin(given.str.lower()) | _numbers(each).isin(_numbers(given).dropna()),
    )


def is_blank(texts: pd.Series, options: ReadingOptions) -> pd.Series:
    """A word such as "none" is no blank if it is one of the user's labels."""
    blanks = BLANKS - {label.lower() for label in (*options.yes, *options.no)}
    return by_value(texts, lambda each: each.str.lower().isin(blanks))


def is_gap(texts: pd.Series, options: ReadingOptions) -> pd.Series:
    return by_value(texts, lambda each: is_blank(each, options) | is_among(each, options.missing))


def yes_or_no(texts: pd.Series, options: ReadingOptions) -> pd.Series:
    """1, 0 or NaN. The user's labels for a side replace the usual ones, which might mean the other side."""

    def read(each: pd.Series) -> pd.Series:
        values = (numbers(each) / np.where(each.str.endswith("%"), 100, 1)).round(12)
        meant = each.str.lower().map(VOTES).astype(float).fillna(values.abs().where(values.isin([0, 1])))
        meant = meant.mask(meant.isin([side for side, labels in sides if labels]))
        for side, labels in sides:
            meant = meant.mask(is_among(each, labels), side)
        return meant

    sides = [(1, options.yes), (0, options.no)]
    return by_value(texts, read)


def meanings(outcomes: pd.Series, options: ReadingOptions) -> pd.Series:
    """0, 1, `ANNULLED`, NaN while a question is open, and infinity for any other text."""

    def read(texts: pd.Series) -> pd.Series:
        words, meant = texts.str.lower(), yes_or_no(texts, options)
        meant = meant.mask(
            is_among(texts, options.annulled) | (words.isin(_ANNULLED) & meant.isna()), ANNULLED
        )
        return meant.where(meant.notna() | words.isin(_OPEN) | is_gap(texts, options), np.inf)

    return by_value(outcomes, read)


def outcomes(rows: pd.DataFrame, options: ReadingOptions) -> pd.Series:
    """The `meanings` on yes-or-no questions, where other text is refused."""

    def cause(row: pd.Series) -> TableError:
        labels, others = rows["outcome"][np.isinf(values)].unique(), ""
        if len(labels) > 1:
            others = f" Nor are {quoted(labels[1:], 8)} known."
        if 0 < _numbers(pd.Series([row["outcome"]])).iloc[0] < 1:
            why, fix = "is a fraction, and is never rounded", {}
        else:
            why, fix = "is neither yes nor no", _likely_labels(rows, values, options)
        return TableError(
            f"the outcome {row['outcome']!r:.40} {why}.{others} Write 1 or yes, 0 or no, nothing while it "
            "is open, or annulled to leave it out; or name your labels with --yes, --no and --annulled. "
            f"{NEEDS_OPTIONS}",
            **fix,
        )

    values = meanings(rows["outcome"], options)
    refuse(rows, np.isinf(values), cause)
    return values


def _likely_labels(rows: pd.DataFrame, values: pd.Series, options: ReadingOptions) -> dict[str, list[str]]:
    unknown = rows["outcome"][np.isinf(values)].str.lower()
    if {0, 1} <= set(values.unique()):
        return {"annulled": [*options.annulled, *unknown.unique()]} if unknown.nunique() == 1 else {}
    decided = rows[np.isinf(values) | values.isin([0, 1])]
    # Yes is the label on which more was forecast. Where votes are in the same words, it is the later one.
    labels, said = decided["outcome"].str.lower(), by_value(decided["probability"], numbers)
    means = said.groupby(labels).mean() * (-1 if options.odds else 1)
    return (
        dict(zip(["no", "yes"], ([label] for label in means.sort_values().index), strict=True))
        if len(means) == 2
        else {}
    )
