"""What the text in a cell means: a number, an outcome, or nothing."""

import unicodedata
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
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
_OUTCOMES = {
    **VOTES,
    **dict.fromkeys([*BLANKS, "open", "pending", "unresolved", "tbd"], np.nan),
    **dict.fromkeys(["annulled", "ambiguous", "void", "voided", "cancelled", "canceled", "cancel"], ANNULLED),
}
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_UNSEEN = str.maketrans({"\xa0": " ", "\u200b": "", "\ufeff": ""})
Converted = TypeVar("Converted", pd.Series, pd.DataFrame)


def refuse(rows: pd.DataFrame, wrong: Any, cause: str | Callable[[pd.Series], str]) -> None:
    """If any row is wrong, raise an error that names the first one's line and question."""
    if np.any(wrong):
        row, count = rows.iloc[np.argmax(wrong)], np.count_nonzero(wrong)
        more = f" ({count:,} rows are like this.)" if count > 1 else ""
        question = f", question {row['question']!r:.80}" if row["question"] else ""
        raise InputError(
            f"line {row['line']}{question}: {cause if isinstance(cause, str) else cause(row)}{more}"
        )


def as_text(values: Any) -> pd.Series:
    """Cells of any type as the text that a person would have typed, without spaces around it."""
    if pd.api.types.is_object_dtype(values) and pd.api.types.infer_dtype(values, skipna=False) != "string":
        values = np.array(
            [cell if type(cell) is str else _typed(cell) for cell in np.asarray(values).tolist()], object
        )
    codes, distinct = pd.factorize(values)
    typed = distinct.tolist() if pd.api.types.infer_dtype(distinct) == "string" else map(_typed, distinct)
    texts = pd.array([*map(one_spelling, typed), ""], dtype="str")
    return pd.Series(texts.take(codes))


def one_spelling(text: str) -> str:
    """Names that look the same are the same, however their accents and spaces are encoded."""
    return (text if text.isascii() else unicodedata.normalize("NFC", text.translate(_UNSEEN))).strip()


def _typed(value: Any) -> str:
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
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


def is_code(texts: pd.Series, options: ReadingOptions) -> pd.Series:
    """Whether each is one of the user's codes for a gap."""
    return by_value(texts, lambda distinct: _is_code(distinct, options))


def _is_code(texts: pd.Series, options: ReadingOptions) -> pd.Series:
    codes = pd.Series(options.missing, dtype="str").str.strip()
    return texts.str.lower().isin(codes.str.lower()) | _numbers(texts).isin(_numbers(codes).dropna())


def is_yes_or_no(texts: pd.Series) -> pd.Series:
    return by_value(
        texts, lambda distinct: distinct.str.lower().isin(VOTES) | _numbers(distinct).isin([0, 1])
    )


def meanings(outcomes: pd.Series, options: ReadingOptions) -> pd.Series:
    """0, 1, `ANNULLED`, NaN while a question is open, and infinity for any other text."""

    def read(texts: pd.Series) -> pd.Series:
        words, values = texts.str.lower(), numbers(texts) / np.where(texts.str.endswith("%"), 100, 1)
        values = values.round(12).abs().where(values.round(12).isin([0, 1]))
        meant = words.map(_OUTCOMES).astype(float).fillna(values)
        return meant.where(words.isin(_OUTCOMES) | values.notna() | _is_code(texts, options), np.inf)

    return by_value(outcomes, read)


def outcomes(rows: pd.DataFrame, options: ReadingOptions) -> pd.Series:
    """The `meanings` on yes-or-no questions, where other text is refused."""

    def cause(row: pd.Series) -> str:
        between = 0 < _numbers(pd.Series([row["outcome"]])).iloc[0] < 1
        why = "is a fraction, and is never rounded" if between else "is neither yes nor no"
        return (
            f"the outcome {row['outcome']!r:.40} {why}. Write 1 or yes, 0 or no, nothing while it is open, "
            f"or annulled to leave it out. {NEEDS_OPTIONS}"
        )

    values = meanings(rows["outcome"], options)
    refuse(rows, np.isinf(values), cause)
    return values
