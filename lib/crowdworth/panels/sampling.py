"""A part of a very large panel, for the steps that fit a pool many times."""

from collections.abc import Sequence

import numpy as np

from crowdworth.panels.panel import Panel
from crowdworth.pools.events import event_numbers

MOST_FORECASTERS = 600
MOST_CELLS = 2_500_000


def sample(panel: Panel, kept: Sequence[str] = ()) -> tuple[Panel, str]:
    """The most active forecasters on a spread of whole events, and a sentence saying so; or all, and "".

    Those in `kept` are in it however little they answered.
    """
    questions = panel.resolved if panel.n_resolved else panel.open
    if panel.n_forecasters <= MOST_FORECASTERS and panel.n_forecasters * len(questions) <= MOST_CELLS:
        return panel, ""
    history = panel.only(panel.forecasts["question"].isin(questions.index))
    part = history.only(
        history.forecasts["forecaster"].isin([*kept, *most_active(history, MOST_FORECASTERS)])
    )
    questions = part.questions.sort_index()
    events = event_numbers(questions["event"], len(questions))
    # Drawn in a fixed order until the table is full, but never less than one event.
    turn = np.random.default_rng(0).permutation(len(set(events)))[events]
    fits = np.bincount(turn).cumsum() * part.n_forecasters <= MOST_CELLS
    part = part.only(part.forecasts["question"].isin(questions.index[fits[turn] | (turn == 0)]))
    if len(part.forecasts) == len(history.forecasts):
        return history, ""
    return part, (
        f"The file is large, so this uses a sample: the {part.n_forecasters:,} most active forecasters, "
        f"on {part.n_resolved + part.n_open:,} of the {history.n_resolved + history.n_open:,} "
        f"{'resolved' if panel.n_resolved else 'open'} questions."
    )


def most_active(panel: Panel, count: int) -> list[str]:
    answers = panel.forecasts["forecaster"].value_counts().sort_index()
    return answers.sort_values(ascending=False, kind="stable").index[:count].tolist()
