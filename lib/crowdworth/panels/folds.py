"""`CrowdPool` on questions that it was not fitted to, with everyone or with only some."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from crowdworth.panels.fitted import fitted
from crowdworth.panels.intervals import by_question
from crowdworth.panels.panel import Panel
from crowdworth.panels.splits import Splits, split
from crowdworth.pools.crowd import CrowdPool, Guarded, mixed, normalised
from crowdworth.pools.events import event_numbers
from crowdworth.progress import Progress
from crowdworth.study.scores import log_loss

_FORECASTS_AT_ONCE = 2_000_000
_TO_RECALIBRATE = 50, 200  # about the fewest and the most training questions


class Fold(NamedTuple):
    train: np.ndarray  # masks over the rows of `Folds.questions`
    test: np.ndarray
    pool: CrowdPool
    guarded: Guarded


@dataclass(frozen=True)
class Folds:
    """Every array that comes out has a row for each of `tested`."""

    panel: Panel
    questions: pd.DataFrame  # the resolved ones, by name
    splits: Splits
    each: list[Fold]

    @classmethod
    def of(cls, panel: Panel, like: CrowdPool | None = None, progress: Progress | None = None) -> Self:
        questions = panel.resolved.sort_index()
        # The options of a question are held out together.
        asked, splits, each = (
            pd.factorize(questions["asked"])[0],
            split(questions.drop_duplicates("asked")),
            [],
        )
        for earlier, later in splits.pairs:
            train, test = earlier[asked], later[asked]
            # Just as `pool_crowd` would have, had these been the open questions.
            current = questions[test]
            pool = fitted(panel, questions[train], current.index, like)
            each.append(
                Fold(train, test, pool, pool.guarded(panel.sparse(current.index), panel.options(current)))
            )
            if progress:
                progress(len(each), len(splits.pairs))
        return cls(panel, questions, splits, each)

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The held-out rows, with numbers for their question, their event and the unit that is resampled."""
        asked = pd.factorize(self.questions["asked"])[0]
        numbers = {
            "asked": asked,
            "event": event_numbers(self.questions["event"], len(asked)),
            "unit": self.splits.units[asked],
            "outcome": self.questions["outcome"],
        }
        return pd.DataFrame(numbers)[np.any([fold.test for fold in self.each], axis=0)].astype(int)

    def gathered(self, by_fold: Iterable[np.ndarray]) -> np.ndarray:
        """Each fold's results for its own questions, put in order."""
        rows = np.concatenate([np.flatnonzero(fold.test) for fold in self.each])
        return np.concatenate(list(by_fold))[np.argsort(rows)]

    def among(self, teams: Iterable[np.ndarray]) -> np.ndarray:
        """Log odds when everyone answers, and then when only each team does.

        Each fold has a mask of teams × forecasters. The pool hears fewer answers, and is recalibrated on its
        training questions. That comes close to fitting it again for each team, at a small part of the cost.
        """
        found = self.gathered(self._among(fold, masks) for fold, masks in zip(self.each, teams, strict=True))
        if not self.panel.has_options:
            return found
        return np.column_stack([normalised(column, self.tested) for column in found.T])

    def losses(self, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each question and not each row: the columns' log losses, and the unit."""
        tested = self.tested
        losses = by_question(log_loss, log_odds, tested["outcome"].to_numpy(), tested["asked"].to_numpy())
        return losses, tested.groupby("asked")["unit"].first().to_numpy()

    def _among(self, fold: Fold, teams: np.ndarray) -> np.ndarray:
        earlier = self.questions["asked"][fold.train].unique()
        wanted = np.clip(fold.test.sum(), *_TO_RECALIBRATE)
        taught = self.questions["asked"].isin(earlier[:: max(1, len(earlier) // wanted)]).to_numpy()
        questions, withheld = self.questions[fold.test | taught], fold.guarded.withheld
        table, asked = self.panel.sparse(questions.index), pd.factorize(questions["asked"])[0]
        whole = fold.pool.guarded(table, self.panel.options(questions), withheld).log_odds
        found = np.tile(whole[:, None], 1 + len(teams))
        # Only questions that lose an answer need pooling again.
        lacks = table.present @ (~teams).T.astype(np.float32) > 0
        table = table.only(teams.sum(axis=0) > 0)
        batch = np.cumsum(table.answered @ lacks) // _FORECASTS_AT_ONCE
        for at in np.unique(batch):
            team, row = np.nonzero((lacks & (batch == at)).T)
            again = table.rows(row)
            again = again.where(teams[again.spread(team), again.columns])
            rows = questions[["option", "other"]].iloc[row].assign(asked=team * len(asked) + asked[row])
            found[row, 1 + team] = fold.pool.guarded(again, self.panel.options(rows), withheld).log_odds
        taught = taught[fold.test | taught]
        corrected = _recalibrated(found[:, 1:], found[:, :1], taught[:, None])
        # A pool fitted to the team would hold back as much of its correction as this one does.
        found[:, 1:] = mixed(corrected, found[:, 1:], 1 - (1 - withheld) * (1 - fold.pool.fallback_weight_))
        return found[~taught]


def _recalibrated(teams: np.ndarray, whole: np.ndarray, taught: np.ndarray) -> np.ndarray:
    """Each column with the slope and intercept that bring its `taught` rows nearest those of `whole`."""
    centred, weights, pull = teams - teams.mean(axis=0, where=taught), taught * 1.0, taught * (whole - teams)
    # A step of least squares on the log odds, and then Newton's steps on the cross-entropy.
    for _ in range(6):
        total, first, second = ((weights * centred**power).sum(axis=0) for power in range(3))
        total, second, level, slope = (
            total + 0.1,
            second + 0.1,
            pull.sum(axis=0),
            (pull * centred).sum(axis=0),
        )
        steps = second * level - first * slope + (total * slope - first * level) * centred
        teams = teams + steps / (total * second - first**2)
        chances = expit(teams)
        weights, pull = taught * (chances * (1 - chances) + 0.01), taught * (expit(whole) - chances)
    return teams
