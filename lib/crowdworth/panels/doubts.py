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
from crowdworth.tables.layout import UNREAD
from crowdworth.tables.values import refuse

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


def looks_reversed(forecasts: pd.DataFrame, questions: pd.DataFrame) -> bool:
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
                f"by {made!r} and {ended!r}, this forecast was made after or just before resolution. If "
                f"those are its times, pass --forecast-at {made!r} --resolved-at {ended!r}. If one is "
                "something else, pass --ignore and its name.",
            )
