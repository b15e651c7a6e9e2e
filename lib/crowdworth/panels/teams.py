"""The best team, a member at a time, scored on questions that played no part in choosing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.panels.fitted import fitted
from crowdworth.panels.folds import Folds
from crowdworth.panels.forecasters import DIGITS
from crowdworth.panels.intervals import NEGLIGIBLE, clustered_intervals, paired_intervals, why_no_interval
from crowdworth.panels.panel import Panel
from crowdworth.panels.reading import Source, read_panel
from crowdworth.panels.recruiting import attendance, recruits
from crowdworth.panels.sampling import sample
from crowdworth.pools.crowd import CrowdPool
from crowdworth.progress import Progress
from crowdworth.study.scores import log_loss
from crowdworth.tables.costs import read_costs
from crowdworth.tables.refusals import listed, quoted
from crowdworth.tables.settings import texts_of
from crowdworth.tables.values import one_spelling

USUAL_SIZE, MOST_MEMBERS = 30, 100


@dataclass(frozen=True)
class Team:
    """What `choose_team` returns.

    Attributes
    ----------
    members : data frame
        Each `forecaster` in order of joining. For the team so far: its `size`, its held-out `log_loss` with a
        95% interval from `lower` to `upper`, its `excess` over the whole crowd's with `excess_lower` and
        `excess_upper`, and its total `cost` if costs were given.
    smallest : list of str
        The smallest of these teams that cannot be told from the whole crowd. Empty if there is none.
    whole_log_loss : float
        The whole crowd's, on the same questions.
    design : str
        How the questions were held out.
    declined : str
        If an outcome was too rare to judge by, a sentence saying so. The intervals' ends are then NaN.
    panel : Panel
        The table as it was read.
    headline : str
        The finding, in words.
    """

    members: pd.DataFrame
    smallest: list[str]
    whole_log_loss: float
    design: str
    declined: str
    panel: Panel

    @property
    def headline(self) -> str:
        size, everyone = len(self.smallest), self.panel.n_forecasters
        if self.declined:
            return "No team can be judged yet: one outcome is too rare."
        if not size:
            return f"Each team tried, of up to {len(self.members)}, is clearly worse than the whole crowd."
        if size == everyone:
            return (
                "Each smaller team tried is clearly worse than the whole crowd."
                if size > 1
                else "There is only one forecaster."
            )
        worst = self.members["excess_upper"].iloc[size - 1]
        return (
            f"A team of {size} cannot be told from the whole crowd of {everyone:,}: "
            f"{listed(self.smallest, USUAL_SIZE)}. "
            + (
                f"Its log loss could still be up to {worst:.3f} higher."
                if worst >= 0.0005
                else "It is no worse."
            )
        )


def choose_team(
    data: Source,
    *,
    size: int | None = None,
    keep: Sequence[str] | str = (),
    costs: Mapping[str, float] | Path | str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Team:
    """Build the best team a member at a time, and score each step on held-out questions.

    Parameters
    ----------
    data, options
        As for `read_panel`.
    size : int, optional
        Where to stop, up to 100. By default it goes on to everyone, or to 30.
    keep : list of str, optional
        Forecasters who join first, in this order.
    costs : mapping or path, optional
        What each forecaster costs, or a table with the columns `forecaster` and `cost`. Each step then takes
        whoever adds most for the money.
    progress : callable, optional
        Called with the work done and the work in all.
    """
    kept = list(dict.fromkeys(map(one_spelling, texts_of(keep))))
    if (size is not None and not max(1, len(kept)) <= size <= MOST_MEMBERS) or len(kept) > MOST_MEMBERS:
        raise InputError(f"--size should be from 1 to {MOST_MEMBERS}, and leave room for everyone in --keep.")
    panel = read_panel(data, **options)
    if absent := [name for name in kept if name not in panel.forecasters]:
        raise InputError(
            f"--keep: there is no forecaster {quoted(absent)}. There are {quoted(panel.forecasters)}."
        )
    prices = None if costs is None else read_costs(costs, panel.forecasters)
    part, sampled = sample(panel, kept)
    folds = Folds.of(part, progress=progress)
    return best_team(panel, folds, fitted(part), sampled, size, kept, prices)


def best_team(
    panel: Panel,
    folds: Folds,
    pool: CrowdPool,
    preface: str,
    size: int | None = None,
    kept: Sequence[str] = (),
    prices: pd.Series | None = None,
) -> Team:
    """`pool` is fitted to all of `folds.panel`. It names the team; each fold chooses its own to score."""
    part, names = folds.panel, folds.panel.forecasters
    size = min(size or max(USUAL_SIZE, len(kept)), len(names))
    first = [names.get_loc(name) for name in kept if name in names]
    costs = np.ones(len(names)) if prices is None else prices[names].to_numpy()
    record = part.to_learn_from(folds.questions, part.open.index)
    attends = attendance(record["X"], record["times"])
    if len(gone := names[attends == 0].difference(kept)):
        preface += f" Those who have stopped answering join last: {listed(gone)}."

    def teams(order: np.ndarray) -> np.ndarray:
        joined = np.full(len(names), size)
        joined[order] = np.arange(size)
        return joined <= np.arange(size)[:, None]

    def order_by(chooser: CrowdPool, questions: pd.DataFrame) -> np.ndarray:
        return recruits(
            chooser,
            part.sparse(questions.index),
            part.options(questions),
            questions["outcome"].to_numpy(),
            size,
            first,
            costs,
            attends,
        )

    held_out = folds.among(teams(order_by(fold.pool, folds.questions[fold.train])) for fold in folds.each)
    order, tested = order_by(pool, folds.questions), folds.tested
    losses, lower, upper = clustered_intervals(*folds.losses(held_out))
    _, least, most = paired_intervals(log_loss, held_out, tested)
    figures = {"log_loss": losses, "lower": lower.clip(min=0), "upper": upper}
    figures |= {"excess": losses - losses[0], "excess_lower": least, "excess_upper": most}
    members = pd.DataFrame(figures)[1:].round(DIGITS).reset_index(names="size") + 0
    members.insert(0, "forecaster", names[order])
    if prices is not None:
        members["cost"] = costs[order].cumsum().round(DIGITS)
    if declined := why_no_interval(tested["outcome"].to_numpy(), tested["event"].to_numpy()):
        members[members.filter(regex="lower|upper").columns] = np.nan
    enough = members["size"][(members["excess_lower"] <= NEGLIGIBLE) & (members["size"] >= len(first))]
    smallest = list(members["forecaster"][: enough.min() if len(enough) else 0])
    return Team(
        members, smallest, float(losses[0]), f"{preface} {folds.splits.design}".strip(), declined, panel
    )
