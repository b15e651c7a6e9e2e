"""From a yes-or-no forecast on each option of a question to probabilities that sum to 1."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import softmax

from crowdworth.pools.base import CLIP
from crowdworth.pools.crowd.blend import mixed
from crowdworth.pools.crowd.history import overlap_within
from crowdworth.pools.sparse import SparseTable
from crowdworth.study.formulas import group_weight
from crowdworth.study.scores import softplus

# Prior standard deviations: of each power, and those that the levels may have.
_POWER, _LEVELS = 0.3, np.array([0, 0.1, 0.2, 0.4, 0.8, 1.6])


@dataclass(frozen=True)
class Softmax:
    """An option's chance goes as p^power × (1 - p)^-against × g^geometric × exp(level).

    p is the pool's probability. g is the forecasts' geometric mean, which suits exclusive options better
    than anything that was fitted to one option at a time. The default only normalises p.

    `rows` hold each option's question in `asked`, and its name in `option`; `table` has their forecasts.
    """

    power: float = 1.0
    against: float = 0.0
    geometric: float = 0.0
    levels: dict[str, float] = field(default_factory=dict)

    @classmethod
    def fit(cls, log_odds: np.ndarray, table: SparseTable, rows: pd.DataFrame) -> Self:
        """From held-out log odds. These rows also have `outcome` and `event`."""
        question, (option, names) = pd.factorize(rows["asked"])[0], pd.factorize(rows["option"])
        won, event = rows["outcome"].to_numpy(float), pd.factorize(rows["event"])[0]
        # Related questions tend to go to the same option, and then teach less.
        surprises = won - np.exp(_log_shares(-softplus(-log_odds), question))
        overlap = overlap_within(pd.factorize(event * len(names) + option)[0], surprises)
        weights = group_weight(np.bincount(event, won)[event], overlap)
        named = csr_array((np.ones(len(won)), (np.arange(len(won)), option)))
        features = hstack([csr_array(_logs(log_odds, table).T), named], format="csr")
        centre = np.append([1, 0, 0], np.zeros(len(names)))

        def mode(level_width: float) -> np.ndarray:
            widths = np.append([_POWER] * 3, np.full(len(names), level_width))

            def cost(steps: np.ndarray) -> tuple[float, np.ndarray]:
                logs = _log_shares(features @ (centre + widths * steps), question)
                slope = widths * (features.T @ (weights * (np.exp(logs) - won)))
                return steps @ steps / 2 - (weights * won) @ logs, steps + slope

            return centre + widths * minimize(cost, 0 * centre, jac=True, method="L-BFGS-B").x

        modes = np.array([mode(width) for width in _LEVELS])
        chances = np.exp(_log_shares(features @ modes[0], question))
        excess, variance = weights * (won - chances) @ named, weights * chances * (1 - chances) @ named
        power, against, geometric, *levels = (_chances_of_widths(excess, variance) @ modes).tolist()
        recurring = zip(names, levels, np.bincount(option) > 1, strict=True)
        return cls(power, against, geometric, {name: level for name, level, recurs in recurring if recurs})

    def pooled(
        self, log_odds: np.ndarray, table: SparseTable, rows: pd.DataFrame, withheld: float
    ) -> np.ndarray:
        """Log odds, with a share `withheld` of plain normalising."""
        scores = [self.power, self.against, self.geometric] @ _logs(log_odds, table)
        scores += [self.levels.get(name, 0) for name in rows["option"]]
        learned = mixed(self.normalised(log_odds, rows, scores), self.normalised(log_odds, rows), withheld)
        return np.where(rows["asked"].duplicated(keep=False), learned, log_odds)

    @staticmethod
    def normalised(log_odds: np.ndarray, rows: pd.DataFrame, scores: np.ndarray | None = None) -> np.ndarray:
        """Log odds in proportion to p, or to exp(scores). A question of one row stays as it is."""
        scores = -softplus(-log_odds) if scores is None else scores
        logs = _log_shares(scores, pd.factorize(rows["asked"])[0]).clip(max=-1e-15)
        return np.where(rows["asked"].duplicated(keep=False), logs - np.log(-np.expm1(logs)), log_odds)


def _logs(log_odds: np.ndarray, table: SparseTable) -> np.ndarray:
    """log p, -log(1 - p) and log g."""
    return np.array([-softplus(-log_odds), softplus(log_odds), table.means(np.log(table.values.clip(CLIP)))])


def _log_shares(scores: np.ndarray, question: np.ndarray) -> np.ndarray:
    largest = np.full(question.max(initial=0) + 1, -np.inf)
    np.maximum.at(largest, question, scores)
    below = scores - largest[question]
    return below - np.log(np.bincount(question, np.exp(below))[question])


def _chances_of_widths(excess: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """From how far each name's wins exceed its chances. Beforehand, it is even odds that no name matters."""
    spread = 1 + np.outer(_LEVELS**2, variance)
    likelihoods = (_LEVELS[:, None] ** 2 * excess**2 / spread - np.log(spread)).sum(axis=1) / 2
    return softmax(likelihoods + (_LEVELS == 0) * np.log(len(_LEVELS) - 1))
