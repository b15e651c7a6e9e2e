"""What the text in a cell means: a probability, an outcome, or nothing."""

import re
from collections.abc import Callable
from typing import Any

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
ANNULLED = -1.0
_OUTCOMES = {
    **dict.fromkeys(["yes", "y", "true", "t"], 1.0),
    **dict.fromkeys(["no", "n", "false", "f"], 0.0),
    **dict.fromkeys([*BLANKS, "open", "pending", "unresolved", "tbd"], np.nan),
    **dict.fromkeys(["annulled", "ambiguous", "void", "voided", "cancelled", "canceled", "cancel"], ANNULLED),
}
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"


def refuse(rows: pd.DataFrame, wrong: Any, cause: Callable[[pd.Series], str]) -> None:
    """If any row is wrong, raise an error that names the first one's line and question."""
    if np.any(wrong):
        row, count = rows.iloc[np.argmax(wrong)], np.count_nonzero(wrong)
        more = f" ({count:,} rows are like this.)" if count > 1 else ""
        question = f", question {row['question']!r:.80}" if row["question"] else ""
        raise InputError(f"line {row['line']}{question}: {cause(row)}{more}")


def as_text(values: Any) -> pd.Series:
    """Cells of any type as the text that a person would have typed, without spaces around it."""
    if pd.api.types.is_object_dtype(values):
        values = np.array(
            [cell if type(cell) is str else _typed(cell) for cell in np.asarray(values).tolist()], object
        )
    codes, distinct = pd.factorize(values)
    texts = pd.array([*(_typed(value).strip() for value in distinct), ""], dtype="str")
    return pd.Series(texts.take(codes))


def _typed(value: Any) -> str:
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def by_value(texts: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`convert(texts)`, working on each distinct text once."""
    codes, distinct = pd.factorize(texts)
    return convert(pd.Series(distinct)).take(codes).set_axis(texts.index)


def _numbers(texts: pd.Series) -> pd.Series:
    """Numbers with a decimal point or comma, and NaN for anything else."""
    plain = texts.str.lower().str.replace(",", ".").str.replace("−", "-")
    return plain.where(plain.str.fullmatch(_NUMBER)).astype(float)


def _without_sign(texts: pd.Series) -> pd.Series:
    return texts.str.removesuffix("%").str.strip()


def looks_numeric(texts: pd.Series) -> pd.Series:
    return by_value(texts, lambda distinct: _numbers(_without_sign(distinct)).notna())


def is_code(texts: pd.Series, options: ReadingOptions) -> pd.Series:
    """Whether each is one of the user's codes for a gap."""
    return by_value(texts, lambda distinct: _is_code(distinct, options))


def _is_code(texts: pd.Series, options: ReadingOptions) -> pd.Series:
    codes = pd.Series(options.missing, dtype="str").str.strip()
    return texts.str.lower().isin(codes.str.lower()) | _numbers(texts).isin(_numbers(codes).dropna())


def probabilities(rows: pd.DataFrame, options: ReadingOptions) -> pd.Series:
    """From 0 to 1, with NaN for a gap."""
    texts = rows["probability"]
    gap = by_value(texts, lambda distinct: distinct.str.lower().isin(BLANKS) | _is_code(distinct, options))
    values = by_value(texts, lambda distinct: _numbers(_without_sign(distinct))).mask(gap)
    signed = texts.str.endswith("%") & ~gap
    bare = values[~signed & ~gap]

    def said(row: pd.Series) -> str:
        return f"the forecast {row['probability']!r:.40} from {row['forecaster']!r:.60}"

    def not_a_probability(row: pd.Series) -> str:
        if len(re.findall(r"\d*\.\d+|\d+", row["probability"])) > 2:
            return (
                f"{said(row)} holds several numbers. A question with more than two outcomes cannot be "
                "pooled. Give one probability, that of yes."
            )
        return (
            f"{said(row)} is not a probability. Correct it; or if it means no forecast, pass "
            f"--missing={row['probability']:.40}; or leave out a whole column with --ignore NAME."
        )

    refuse(rows, (values.isna() & ~gap) | (values < 0) | (values > 100), not_a_probability)
    if not options.percent:
        refuse(
            rows,
            ~signed & (values > 1),
            lambda row: (
                f"{said(row)} is above 1, so it could be a percentage, odds or a slip. If the numbers are "
                "percentages, pass --percent. Otherwise correct it, or use --missing or --ignore."
            ),
        )
        refuse(
            rows,
            ~signed & (values == 1) & signed.any() & bare.isin([0, 1]).all(),
            lambda row: (
                f"{said(row)} could be 1% or 100%, since others have a percent sign. Add one, or pass "
                "--percent."
            ),
        )
    elif not signed.any() and bare.max() <= 1 and (bare % 1).any():
        raise InputError(
            "--percent: no forecast is above 1, so they look like probabilities. Drop --percent, or write "
            "% signs."
        )
    # Rounding makes 41.1% the very number that 0.411 is.
    return values.mask(signed | options.percent, (values / 100).round(14))


def is_yes_or_no(texts: pd.Series) -> pd.Series:
    return texts.str.lower().map(_OUTCOMES).isin([0, 1]) | texts.isin(["0", "1"])


def outcomes(rows: pd.DataFrame, options: ReadingOptions) -> pd.Series:
    """0, 1, `ANNULLED`, or NaN while a question is open."""

    def read(texts: pd.Series) -> pd.Series:
        words, numbers = (
            texts.str.lower(),
            _numbers(_without_sign(texts)) / np.where(texts.str.endswith("%"), 100, 1),
        )
        meant = words.map(_OUTCOMES).astype(float).mask(numbers.isin([0, 1]), numbers)
        return meant.where(words.isin(_OUTCOMES) | numbers.isin([0, 1]) | _is_code(texts, options), np.inf)

    def cause(row: pd.Series) -> str:
        between = 0 < _numbers(pd.Series([row["outcome"]])).iloc[0] < 1
        why = "is a fraction, and is never rounded" if between else "is neither yes nor no"
        return (
            f"the outcome {row['outcome']!r:.40} {why}. A question with more than two outcomes cannot be "
            "pooled. "
            "Write 1 or yes, 0 or no, nothing while it is open, or annulled to leave it out."
        )

    values = by_value(rows["outcome"], read)
    refuse(rows, np.isinf(values), cause)
    return values
