"""Forecasts as probabilities, whatever their scale. A refusal advises only a flag that fits them all."""

import re
import shlex

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.settings import ReadingOptions
from crowdworth.tables.values import BLANKS, NEEDS_OPTIONS, VOTES, by_value, is_code, numbers, refuse

_ROUNDING = 1e-6  # as much as sums in single precision stray
_ENOUGH_TO_TELL = 5
_LIKE_A_CODE = r"\D+|#.*|[-−][\d.,]+|9+"


def probabilities(rows: pd.DataFrame, outcomes: pd.Series, options: ReadingOptions) -> pd.Series:
    """From 0 to 1, with NaN for a gap."""
    cells = by_value(rows["probability"], lambda texts: _cells(texts, options))
    stated, bare = cells["stated"], cells["bare"]
    unreadable = (stated.isna() & bare.isna() & ~cells["gap"]) | (bare < 0) | (stated < 0) | (stated > 1)
    refuse(rows, unreadable, lambda row: _not_a_probability(row, rows["probability"][unreadable]))
    if options.odds:
        refuse(rows, bare < 1, lambda row: f"{_said(row)} is below 1, which decimal odds never are.")
        return stated.fillna(1 / bare)
    if options.percent:
        refuse(rows, bare > 100, lambda row: _not_a_probability(row, rows["probability"][bare > 100]))
        if not cells["signed"].any() and bare.max() <= 1 and (bare % 1).any():
            raise InputError(
                "--percent: no forecast is above 1, so they look like probabilities. Drop --percent, or "
                "write % signs."
            )
        fix = "and nor is any other of theirs. Write % signs on the percentages, and drop --percent."
        refuse(rows, _not_percent(rows, cells), lambda row: f"{_said(row)} is not above 1, {fix}")
        return stated.fillna(_hundredths(bare))
    refuse(rows, bare > 1, lambda row: _above_one(row, rows, cells, outcomes))
    if cells["signed"].any() and bare.dropna().isin([0, 1]).all():
        voter = bare.groupby(rows["forecaster"]).transform("count") >= _ENOUGH_TO_TELL
        doubt = "could be 1% or 100%, since others have a percent sign. Add one."
        refuse(rows, (bare == 1) & ~voter, lambda row: f"{_said(row)} {doubt}")
    return stated.fillna(bare)


def _cells(texts: pd.Series, options: ReadingOptions) -> pd.DataFrame:
    """A percent sign or a vote has `stated` its probability. A `bare` number is on the table's scale."""
    gap = texts.str.lower().isin(BLANKS) | is_code(texts, options)
    values, signed = numbers(texts).mask(gap), texts.str.endswith("%") & ~gap
    top = np.where(signed | options.percent, 100, np.inf if options.odds else 1)
    within = values.clip(0, top)
    values = within.where(np.isclose(values, within, rtol=_ROUNDING, atol=_ROUNDING), values)
    votes = texts.str.lower().map(VOTES).astype(float).mask(gap)
    stated = _hundredths(values).where(signed, votes)
    return pd.DataFrame({"gap": gap, "signed": signed, "stated": stated, "bare": values.mask(signed)})


def _hundredths(percentages: pd.Series) -> pd.Series:
    # Rounding makes 41.1% the very number that 0.411 is.
    return (percentages / 100).round(14)


def _not_percent(rows: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
    """The numbers of forecasters who keep between 0 and 1, while the others are far above."""
    own = cells["bare"].groupby(rows["forecaster"])
    small = (own.transform("max") <= 1) & (own.transform("count") >= _ENOUGH_TO_TELL)
    others = cells["bare"].fillna(100 * cells["stated"])[~small]
    return small & (cells["bare"] > 0) & (others.median() > 10)


def _said(row: pd.Series) -> str:
    return f"the forecast {row['probability']!r:.40} from {row['forecaster']!r:.60}"


def _not_a_probability(row: pd.Series, wrong: pd.Series) -> str:
    text = row["probability"]
    if len(re.findall(r"\d*\.\d+|\d+", text)) > 2:
        return f"{_said(row)} holds several numbers. Give one probability. {NEEDS_OPTIONS}"
    # Ranges, log odds and words such as "likely" are forecasts, which --missing would throw away.
    hedged = re.search(r"(?i)likely|probabl|maybe|high|low", text)
    if re.fullmatch(_LIKE_A_CODE, text) and wrong.nunique() <= 2 and not hedged:
        fix = f"Correct it; or if it means no forecast, pass --missing={shlex.quote(text[:40])}."
    else:
        fix = "Write it like 0.41 or 41%."
    return f"{_said(row)} is not a probability. {fix} A column that holds no forecasts needs --ignore NAME."


def _above_one(row: pd.Series, rows: pd.DataFrame, cells: pd.DataFrame, outcomes: pd.Series) -> str:
    bare = cells["bare"].dropna()
    fits = {
        "percentages, pass --percent": bare.max() <= 100
        and (bare > 1).sum() > bare.between(0, 1, inclusive="neither").sum()
        and not _not_percent(rows, cells).any(),
        "decimal odds, pass --odds": bare.min() >= 1 and not cells["signed"].any(),
    }
    known = outcomes[outcomes.isin([0, 1])]
    if rows["question"][known.index].nunique() >= 2 * _ENOUGH_TO_TELL:
        # Numbers from 1 to 100 could be either, but the wrong reading is far from what happened.
        errors = [((reading - known) ** 2).mean() for reading in (bare / 100, 1 / bare.clip(lower=1))]
        del fits[list(fits)[np.argmax(errors)]]
    if advice := [f"If the numbers are {reading}." for reading in fits if fits[reading]]:
        return f"{_said(row)} is above 1, so it could be a percentage, odds or a slip. {' '.join(advice)}"
    return _not_a_probability(row, rows["probability"][cells["bare"] > 1])
