"""Forecasts as probabilities, whatever their scale. A refusal advises only a flag that fits them all."""

import re
import shlex

import numpy as np
import pandas as pd

from crowdworth.tables.refusals import TableError, quoted, refuse
from crowdworth.tables.settings import ReadingOptions
from crowdworth.tables.values import NEEDS_OPTIONS, VOTES, by_value, is_gap, meanings, numbers, yes_or_no

_ROUNDING = 1e-6  # as much as sums in single precision stray
_ENOUGH_TO_TELL = 5
_SCALES = {"percent": "percentages", "odds": "decimal odds"}
_HEDGE = re.compile(r"(?i)likely|probabl|maybe|high|low")
_LIKE_A_CODE = r"\D+|#.*|[-−][\d.,]+|9+|0"


def probabilities(
    rows: pd.DataFrame, outcomes: pd.Series, options: ReadingOptions, is_wide: bool
) -> pd.Series:
    """From 0 to 1, with NaN for a gap."""
    cells = by_value(rows["probability"], lambda texts: _cells(texts, options))
    stated, bare = cells["stated"], cells["bare"]
    unreadable = (stated.isna() & bare.isna() & ~cells["gap"]) | (bare < 0) | (stated < 0) | (stated > 1)

    def not_probabilities(wrong: pd.Series) -> TableError:
        return _not_probabilities(rows, wrong, options, is_wide)

    # In a wide table, name every column at fault at once.
    are_fractions = not options.percent and bare.between(0, 1, inclusive="neither").mean() > 0.25
    beyond = (bare > (1 if are_fractions else 100)) & is_wide & (not options.odds)
    refuse(rows, unreadable, lambda row: not_probabilities(unreadable | beyond))
    if options.odds:
        refuse(rows, bare < 1, lambda row: f"{_said(row)} is below 1, which decimal odds never are.")
        return stated.fillna(1 / bare)
    if options.percent:
        refuse(rows, bare > 100, lambda row: not_probabilities(bare > 100))
        if not cells["signed"].any() and bare.max() <= 1 and (bare % 1).any():
            raise TableError(
                "--percent: no forecast is above 1, so they look like probabilities. Drop --percent, or "
                "write % signs.",
                percent=False,
            )
        fix = "and nor is any other of theirs. Write % signs on the percentages, and drop --percent."
        refuse(rows, _not_percent(rows, cells), lambda row: f"{_said(row)} is not above 1, {fix}")
        return stated.fillna(_hundredths(bare))
    refuse(
        rows, bare > 1, lambda row: _other_scale(row, rows, cells, outcomes) or not_probabilities(bare > 1)
    )
    if cells["signed"].any() and bare.dropna().isin([0, 1]).all():
        voter = bare.groupby(rows["forecaster"]).transform("count") >= _ENOUGH_TO_TELL
        doubt = "could be 1% or 100%, since others have a percent sign. Add one."
        refuse(rows, (bare == 1) & ~voter, lambda row: f"{_said(row)} {doubt}")
    return stated.fillna(bare)


def of_other_kinds(rows: pd.DataFrame, options: ReadingOptions) -> pd.Series:
    """Whether each row's question has no probabilities at all, as with a numeric one in a mixed export.

    An open question that is only listed, with nobody's answer, is not one.
    """
    cells = by_value(rows["probability"], lambda texts: _cells(texts, options))
    top = np.inf if options.odds else 100
    # A list or a date is no slip of the pen, and nor is a number that no scale could make a probability.
    alien = by_value(rows["probability"], lambda texts: texts.str.match(r"[\[{]|\d{4}-\d\d-\d"))
    outcome = meanings(rows["outcome"], options)
    is_quantity = np.isinf(outcome) & by_value(rows["outcome"], numbers).notna() & (rows["option"] == "")
    question = pd.factorize(rows["question"])[0]

    def any_of(marks: pd.Series) -> np.ndarray:
        return (np.bincount(question, marks) > 0)[question]

    alien |= (cells["bare"] > top) | ((cells["bare"] > (100 if options.percent else 1)) & any_of(is_quantity))
    answered = any_of(~cells["gap"] & ~alien)
    return pd.Series(
        ~answered & any_of((rows["forecaster"] != "") | outcome.notna()) & answered.any(), rows.index
    )


def _cells(texts: pd.Series, options: ReadingOptions) -> pd.DataFrame:
    """A percent sign or a vote has `stated` its probability. A `bare` number is on the table's scale."""
    gap, votes, values = is_gap(texts, options), yes_or_no(texts, options), numbers(texts)
    # A label such as -1 or 2 is a vote only among votes. Elsewhere a number is a number.
    is_odd = (votes.notna() & ((values < 0) | (values > 1))).any() and (~gap).sum() <= 4
    if (options.yes or options.no) and (is_odd or not (votes.isna() & ~gap).any()):
        values = values.mask(votes.isna())
    else:
        votes = votes.fillna(texts.str.lower().map(VOTES).astype(float)).where(values.isna())
    votes = votes.mask(gap)
    values, signed = values.mask(gap | votes.notna()), texts.str.endswith("%") & ~gap & votes.isna()
    top = np.where(signed | options.percent, 100, np.inf if options.odds else 1)
    within = values.clip(0, top)
    values = within.where(np.isclose(values, within, rtol=_ROUNDING, atol=_ROUNDING), values)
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


def _not_probabilities(
    rows: pd.DataFrame, wrong: pd.Series, options: ReadingOptions, is_wide: bool
) -> TableError:
    row, texts = rows[wrong].iloc[0], rows["probability"][wrong].unique()
    if len(re.findall(r"\d*\.\d+|\d+", row["probability"])) > 2 and not is_wide:
        return TableError(f"{_said(row)} holds several numbers. Give one probability. {NEEDS_OPTIONS}")
    said = rows["probability"] != ""
    shares = wrong[said].groupby(rows["forecaster"][said], sort=False).agg(["mean", "sum"])
    astray = list(shares.index[(shares["mean"] >= 0.5) & (shares["sum"] > 1)])
    # Ranges, log odds and words such as "likely" are forecasts, which --missing would throw away.
    are_codes = len(texts) <= 2 and all(
        re.fullmatch(_LIKE_A_CODE, text) and not _HEDGE.search(text) for text in texts
    )
    fault = f"{_said(row)} is not a probability." + f" Nor are {quoted(texts[1:], 5)}." * (len(texts) > 1)
    if 0 < len(astray) < len(shares) and not are_codes:
        fault += f" Unlike the others, {quoted(astray)} may be on another scale, or hold no forecasts."
        if not is_wide:
            return TableError(f"{fault} Write percentages with % signs, or name the others with --only NAME.")
        advice = "Write percentages with % signs. Skip columns with --ignore, or choose them with --only."
        return TableError(f"{fault} {advice}", ignore=[*options.ignore, *astray])
    if are_codes and rows["probability"][said].nunique() > 2:
        codes = " ".join(f"--missing={shlex.quote(text[:40])}" for text in texts)
        return TableError(
            f"{fault} Correct it; or if it means no forecast, pass {codes}.",
            missing=[*options.missing, *texts],
        )
    return TableError(f"{fault} Write it like 0.41 or 41%, or name your votes with --yes and --no.")


def _other_scale(
    row: pd.Series, rows: pd.DataFrame, cells: pd.DataFrame, outcomes: pd.Series
) -> TableError | None:
    bare = cells["bare"].dropna()
    fits = {
        "percent": bare.max() <= 100
        and (bare > 1).sum() > bare.between(0, 1, inclusive="neither").sum()
        and not _not_percent(rows, cells).any(),
        "odds": bare.min() >= 1 and not cells["signed"].any(),
    }
    known = outcomes[outcomes.isin([0, 1])]
    if rows["question"][known.index].nunique() >= 2 * _ENOUGH_TO_TELL:
        # Numbers from 1 to 100 could be either, but the wrong reading is far from what happened.
        errors = [((reading - known) ** 2).mean() for reading in (bare / 100, 1 / bare.clip(lower=1))]
        del fits[list(fits)[np.argmax(errors)]]
    if not (fitting := [scale for scale in fits if fits[scale]]):
        return None
    # Where either would do, small numbers are likelier odds.
    fitting = fitting[::-1] if bare.median() < 10 else fitting
    advice = " ".join(f"If the numbers are {_SCALES[scale]}, pass --{scale}." for scale in fitting)
    message = f"{_said(row)} is above 1, so it could be a percentage, odds or a slip. {advice}"
    return TableError(message, **{fitting[0]: True})
