"""Which forecasts count: each forecaster's latest, and on a resolved question none that knew too much."""

import pandas as pd

from crowdworth.panels.cut_off import deadlines, far_too_late, in_words
from crowdworth.panels.options import Options
from crowdworth.tables.refusals import RepeatedError, line_of, refuse
from crowdworth.tables.values import NEEDS_OPTIONS

_PAIR = ["question", "forecaster", "option"]  # a later row with the same of these is an update


def reasons_to_leave_out(
    rows: pd.DataFrame, blanks: pd.DataFrame | None, options: Options
) -> tuple[pd.Series, list[str]]:
    """A reason for each row, empty if it counts, and notes for the user. Every row holds a forecast.

    `blanks` are a long table's rows with no forecast, and None for a wide table.
    """
    rows = rows.assign(pair=rows.groupby(_PAIR, sort=False).ngroup())
    reasons, kept = pd.Series("", rows.index, dtype=object), rows

    def leave_out(wrong: pd.Series, reason: str) -> pd.DataFrame:
        nonlocal kept
        if wrong.any():
            reasons[wrong.index[wrong]] = reason
            kept = rows[reasons == ""]
        return kept

    # Samples of one model may well be equal, and none replaces another.
    updates, lead = not options.repeats, options.lead
    repeats = updates and rows["pair"].duplicated().any()
    if repeats:
        leave_out(rows.duplicated(["pair", "probability", "forecast_at"]), "duplicate")
    resolved = kept[kept["outcome"].notna()]
    made, ended = resolved["forecast_at"], resolved["resolved_at"]
    # A date alone may mean any hour of that day.
    if made.dropna().eq(made.dropna().dt.floor("D")).all():
        ended = ended.dt.floor("D")
    leave_out(made >= ended, "made at or after resolution")
    # Among dated forecasts, an undated one might have been made at any time.
    dated = resolved["forecast_at"].notna()
    leave_out(~dated & resolved["resolved_at"].notna() & dated.any(), "undated on a resolved question")
    if repeats:
        _refuse_conflicts(kept[kept["forecast_at"].isna().groupby(kept["pair"]).transform("any")])

    ends, notes = ended.groupby(resolved["question"]).first() - pd.Timedelta(1, "us"), []
    has_updates = updates and ((_is_updated(kept) | _is_changed_vote(kept)) & kept["outcome"].notna()).any()
    if lead is not None or has_updates:
        ends, note = deadlines(kept, lead)
        leave_out(_is_after(kept, ends), "after the cut-off")
        notes.append(note)
    elif dated.any() and len(late := kept.loc[far_too_late(kept)]):
        leave_out(pd.Series(True, late.index), "after the cut-off")
        notes.append(_cut_note(late))
    if updates:
        updated = _is_updated(kept)
        if blanks is not None:
            leave_out(_is_before(kept, blanks[~_is_after(blanks, ends)]), "withdrawn")
        elif updated.any():
            leave_out(_dropped_from_last_row(kept, updated), "withdrawn")
        _refuse_conflicts(leave_out(updated, "superseded"))
    else:
        notes.append(f"Averaged {len(kept):,} samples into {kept['pair'].nunique():,} forecasts.")
    unchecked = resolved["question"][resolved["resolved_at"].isna() | ~dated.any()].nunique()
    if unchecked:
        notes.append(
            f"Hindsight could not be checked on {unchecked:,} resolved question{'s' * (unchecked > 1)}, "
            "for lack of forecast_at or resolved_at."
        )
    return reasons, notes


def averaged(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each forecaster's samples of a question or option, dated by the latest."""
    answer, pair = (rows.groupby(keys, sort=False).ngroup() for keys in (_PAIR[:2], _PAIR))
    by_pair, by_answer = (rows["probability"].groupby(each) for each in (pair, answer))
    # A sample may name only the option that it votes for, so the votes' total can count more than any option.
    samples = (
        by_pair.transform("size").groupby(answer).transform("max").clip(lower=by_answer.transform("sum"))
    )
    means, first = by_pair.transform("sum") / samples, ~pair.duplicated()
    # What some samples left unsaid goes to the options that they omitted.
    omitted = (samples - by_pair.transform("size"))[first]
    unsaid = (1 - means[first].groupby(answer).transform("sum")).clip(lower=0)
    means = means[first] + (unsaid * omitted / omitted.groupby(answer).transform("sum")).fillna(0)
    latest = rows["forecast_at"].groupby(answer).transform("max")
    return rows.assign(forecast_at=latest)[first].assign(probability=means.round(12))


def _is_updated(rows: pd.DataFrame) -> pd.Series:
    return rows["forecast_at"] < rows.groupby("pair")["forecast_at"].transform("max")


def _is_changed_vote(rows: pd.DataFrame) -> pd.Series:
    votes = rows[(rows["probability"] == 1) & (rows["option"] != "")]
    return votes.duplicated(["question", "forecaster"]) & ~votes.duplicated(
        ["question", "forecaster", "forecast_at"]
    )


def _is_after(rows: pd.DataFrame, ends: pd.Series) -> pd.Series:
    return rows["forecast_at"] > ends.reindex(rows["question"]).array


def _is_before(rows: pd.DataFrame, blanks: pd.DataFrame) -> pd.Series:
    """Whether the same forecaster left the same question blank later."""
    last = blanks.groupby(_PAIR)["forecast_at"].max().rename("blank_at")
    rows = rows[rows["question"].isin(blanks["question"].unique())].join(last, on=last.index.names)
    return rows["forecast_at"] < rows["blank_at"]


def _dropped_from_last_row(rows: pd.DataFrame, updated: pd.Series) -> pd.Series:
    """A wide table's blank may mean no news, so it withdraws only on a row that restates most forecasts."""
    earlier = rows["forecast_at"] < rows.groupby("question")["forecast_at"].transform("max")
    restated = ~earlier & updated.groupby(rows["pair"]).transform("any")
    absent = earlier & ~updated
    return absent & ((restated.astype(int) - absent).groupby(rows["question"]).transform("sum") > 0)


def _cut_note(late: pd.DataFrame) -> str:
    names = late["forecaster"].unique()
    return (
        f"Left out {len(late):,} forecast{'s' * (len(late) > 1)} by "
        f"{names[0] if len(names) == 1 else f'{len(names):,} forecasters'}, made within "
        f"{in_words((late['resolved_at'] - late['forecast_at']).max())} of resolution: that is far later "
        "than the rest, and would teach false confidence (--lead changes this cut-off)."
    )


def _refuse_conflicts(rows: pd.DataFrame) -> None:
    def cause(row: pd.Series) -> RepeatedError:
        first = rows[rows["pair"] == row["pair"]].iloc[0]
        return RepeatedError(
            f"{row['forecaster']!r:.60} has two forecasts, on lines {line_of(first, row)} and "
            f"{row['line']}, and no times say which is later. Remove one; or date them (--forecast-at "
            "NAME); or if they are samples, pass --repeats mean; or if another column tells their "
            "questions apart, give "
            "--question twice." + f" {NEEDS_OPTIONS}" * (not row["option"]),
            repeats="mean",
        )

    refuse(rows, rows["pair"].duplicated(), cause)
