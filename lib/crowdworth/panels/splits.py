"""Which resolved questions to hold out, and what may be learned from before each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.pools.events import event_numbers

FOLDS = 5
REFITS = 10
FEWEST_TO_LEARN_FROM = 20
FEWEST_EVENTS = 10


class TooLittleHistory(InputError):
    """There is not enough to hold out."""


@dataclass(frozen=True)
class Splits:
    pairs: list[tuple[np.ndarray, np.ndarray]]  # masks of training and test questions
    units: np.ndarray  # for each question, the event or block of time that is resampled with it
    design: str


def split(questions: pd.DataFrame) -> Splits:
    """Walk forward if the times allow it, and otherwise cross-validate by event. `questions` is sorted by
    name.
    """
    events = event_numbers(questions["event"], len(questions))
    if (count := len(set(events))) < FEWEST_EVENTS:
        raise TooLittleHistory(
            f"A backtest needs {FEWEST_EVENTS} resolved, unrelated questions, and there are {count}."
        )
    if walk := _walk_forward(questions, events):
        return walk
    timed = questions[["forecast_at", "resolved_at"]].notna().all(axis=1).any()
    why = (
        "Too little had resolved before later forecasts were made"
        if timed
        else "There are no times to walk forward by"
    )
    folds = np.random.default_rng(0).permutation(count)[events] % FOLDS
    design = (
        f"{why}, so all {len(questions):,} resolved questions were cross-validated in {FOLDS} folds, "
        "keeping events "
        f"whole. Intervals resample the {count:,} events."
    )
    return Splits([(folds != fold, folds == fold) for fold in range(FOLDS)], events, design)


def _walk_forward(questions: pd.DataFrame, events: np.ndarray) -> Splits | None:
    asked, resolved = questions["forecast_at"], questions["resolved_at"]
    # Without both times nobody knows what a question knew, so it is neither learned from nor tested.
    resolved, asked = resolved.where(asked.notna()), asked.where(resolved.notna())
    needed = max(FEWEST_TO_LEARN_FROM, len(questions) // 5)
    if resolved.count() < needed:
        return None
    tested = (asked >= resolved.sort_values().iloc[needed - 1]).to_numpy()
    if len(set(events[tested])) < FEWEST_EVENTS or tested.sum() < len(questions) / 4:
        return None
    # Questions forecast at one moment share a rank, and so a refit.
    rank = asked.where(tested).rank(method="min").to_numpy() - 1
    stretch = rank * REFITS // tested.sum()
    tests = [stretch == at for at in np.unique(stretch[tested])]
    pairs = [((resolved <= asked[test].min()).to_numpy(), test) for test in tests]

    # Neighbours in time tend to go alike, so blocks of them are resampled, each with its events whole.
    order = asked.where(tested).groupby(events).min().rank(method="first").to_numpy() - 1
    count = np.count_nonzero(~np.isnan(order))
    length = max(1, min(round(2 * count ** (1 / 3)), count // FEWEST_EVENTS))
    units = order[events] // length
    design = (
        f"Walking forward through {tested.sum():,} of {len(questions):,} resolved questions, each method "
        "was fitted "
        f"{len(pairs)} times, only on what had resolved by then. Intervals resample "
        f"{len(set(units[tested]))} blocks of time."
    )
    return Splits(pairs, units, design)
