"""What the outcomes show to be wrong with a table that reads well."""

from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crowdworth.errors import InputError
from crowdworth.panels.cut_off import far_too_late
from crowdworth.tables.dates import COLUMNS as TIMES
from crowdworth.tables.dates import times
from crowdworth.tables.refusals import TableError, listed, refuse
from crowdworth.tables.stacking import UNREAD

_BY_LUCK, _STANDARD_ERRORS = 0.001, 3.1  # the same doubt, as a chance and on the normal scale


def copies_of_outcome(forecasts: pd.DataFrame, several: ArrayLike) -> list[str]:
    """Those who give the outcome itself, or its opposite, more often than the best other voter could.

    `several` are the questions with several options.
    """
    resolved = forecasts[forecasts["outcome"].notna()]
    # Of a question's options, only the winner shows who was right, and to miss it is no feat.
    resolved = resolved[~resolved["question"].isin(several) | (resolved["outcome"] == 1)]
    said, plain = resolved["probability"], ~resolved["question"].isin(several)
    marks = pd.DataFrame(
        {"vote": said.isin([0, 1]), "right": said == resolved["outcome"], "yes": said.where(plain, 0.5)}
    )
    each = marks.assign(opposite=plain & ~marks["right"]).groupby(resolved["forecaster"])
    everyone = each.mean().assign(count=each.size())
    voters = everyone[everyone["vote"] == 1]
    perfect = ((voters["right"] == 1) | (voters["opposite"] == 1)) & ~voters["yes"].isin([0, 1])
    luck = np.max(voters["right"][~perfect].to_numpy(), initial=0.5) ** voters["count"]
    copies = voters.index[
        perfect & (luck < _BY_LUCK) & (2 * voters["count"] > resolved["question"].nunique())
    ]
    return list(copies) if len(copies) < len(everyone) else []


def doubts_about(forecasts: pd.DataFrame, questions: pd.DataFrame) -> list[str]:
    """Notes on what was read as given, but may be a slip."""
    notes = []
    if _looks_reversed(forecasts, questions):
        notes.append(
            "The forecasts look like chances of no: they are lower when the outcome is yes. Check the "
            "outcomes and the forecasts; the pooled probability is that of outcome 1."
        )
    if small := _on_a_smaller_scale(forecasts):
        notes.append(f"Far below the others on every question, so perhaps on another scale: {listed(small)}.")
    for kind, given in (("forecasters", forecasts["forecaster"]), ("questions", questions["asked"])):
        labels = given.drop_duplicates()
        plain = labels.str.normalize("NFKC").str.lower().str.rstrip(".")
        alike = plain.str.replace(r"(^| )0*(\d+)(\.0+)?( |$)", r"\1\2\4", regex=True).duplicated(keep=False)
        if alike.any():
            notes.append(
                f"These {kind} differ only in case or form, and are kept apart: {listed(labels[alike])}."
            )
    return notes


def _on_a_smaller_scale(forecasts: pd.DataFrame) -> list[str]:
    """As when one forecaster's marks out of ten were read as percentages."""
    crowd = forecasts.groupby("question", sort=False)["probability"].transform("median")
    each = forecasts.assign(crowd=crowd).groupby("forecaster", sort=False)
    found = each.agg(top=("probability", "max"), usual=("crowd", "mean"), count=("crowd", "size"))
    return list(
        found.index[
            found["top"].between(1e-9, 0.1) & (found["usual"] > 3 * found["top"]) & (found["count"] >= 10)
        ]
    )


def _looks_reversed(forecasts: pd.DataFrame, questions: pd.DataFrame) -> bool:
    """Whether, beyond reasonable doubt, the crowd says less when the answer is yes."""
    pairs = questions.assign(said=forecasts.groupby("question")["probability"].mean())
    pairs = pairs.dropna(subset="outcome").drop_duplicates("asked")
    # Related questions are right or wrong together, so they count once.
    pairs = pairs.groupby(pairs["event"].fillna(pairs.index.to_series()))[["said", "outcome"]].mean()
    return len(pairs) > 9 and pairs.corr().iloc[0, 1] < -np.tanh(_STANDARD_ERRORS / np.sqrt(len(pairs) - 3))


def refuse_unread_times(forecasts: pd.DataFrame, day_first: bool | None) -> None:
    """Times under other names are never guessed at, but nor may they hide hindsight."""
    read = {name: forecasts[name] for name in TIMES if forecasts[name].notna().any()}
    unread = {}
    for name in forecasts.columns[forecasts.columns.str.startswith(UNREAD)]:
        with suppress(InputError):  # It was only named like a time.
            column = forecasts.assign(forecast_at=forecasts[name], resolved_at="")
            unread[name.removeprefix(UNREAD)] = times(column, day_first)["forecast_at"]
    starts, finishes = ([name] if name in read else list(unread) for name in TIMES)
    columns = read | unread
    for made, ended in product(starts, finishes) if unread else ():
        ends = columns[ended].groupby(forecasts["question"])
        rows = forecasts.assign(forecast_at=columns[made], resolved_at=ends.transform("min"))
        late = rows["forecast_at"] >= rows["resolved_at"]
        # A question resolves once, and after most of its forecasts.
        if ends.nunique().max() == 1 and late.sum() < (rows["forecast_at"] < rows["resolved_at"]).sum():
            refuse(
                rows,
                (late & rows["outcome"].notna()) | rows.index.isin(far_too_late(rows)),
                TableError(
                    f"by {made!r} and {ended!r}, this forecast was made after or just before resolution. If "
                    f"those are its times, pass --forecast-at {made!r} --resolved-at {ended!r}. If one is "
                    "something else, pass --ignore and its name.",
                    columns={
                        role: name for role, name in zip(TIMES, (made, ended), strict=True) if name in unread
                    },
                ),
            )
