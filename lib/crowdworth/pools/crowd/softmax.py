"""From a yes-or-no forecast on each option of a question to probabilities that sum to 1."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack

from crowdworth.pools.crowd.blend import mixed
from crowdworth.pools.crowd.history import overlap_within
from crowdworth.pools.formulas import group_weight
from crowdworth.scoring import softplus

# Prior standard deviations: of the two powers, and those that the levels may have.
_POWER, _LEVELS = 0.3, np.array([0, 0.1, 0.2, 0.4, 0.8, 1.6])


@dataclass(frozen=True)
class Softmax:
    """An option's chance goes as p^power / (1 - p)^against × exp(level). The default only normalises.

    `rows` hold each option's question in `asked`, and its name in `option`.
    """

    power: float = 1.0
    against: float = 0.0
    levels: dict[str, float] = field(default_factory=dict)

    @classmethod
    def fit(cls, log_odds: np.ndarray, rows: pd.DataFrame) -> Self:
        """The posterior mode, from held-out log odds. These rows also have `outcome` and `event`."""
        question, (option, names) = pd.factorize(rows["asked"])[0], pd.factorize(rows["option"])
        won, event = rows["outcome"].to_numpy(float), pd.factorize(rows["event"])[0]
        # Related questions tend to go to the same option, and then teach less.
        surprises = won - np.exp(_log_shares(-softplus(-log_odds), question))
        overlap = overlap_within(pd.factorize(event * len(names) + option)[0], surprises)
        weights = group_weight(np.bincount(event, won)[event], overlap)
        named = csr_array((np.ones(len(won)), (np.arange(len(won)), option)))
        features = hstack([csr_array(_logs(log_odds).T), named], format="csr")
        centre = np.append(1, np.zeros(1 + len(names)))

        def mode(level_width: float) -> np.ndarray:
            widths = np.append([_POWER, _POWER], np.full(len(names), level_width))

            def cost(steps: np.ndarray) -> tuple[float, np.ndarray]:
                logs = _log_shares(features @ (centre + widths * steps), question)
                slope = widths * (features.T @ (weights * (np.exp(logs) - won)))
                return steps @ steps / 2 - (weights * won) @ logs, steps + slope

            return centre + widths * minimize(cost, 0 * centre, jac=True, method="L-BFGS-B").x

        chances = np.exp(_log_shares(features @ mode(0), question))
        excess, variance = weights * (won - chances) @ named, weights * chances * (1 - chances) @ named
        power, against, *levels = mode(_likeliest_width(excess, variance)).tolist()
        recurring = zip(names, levels, np.bincount(option) > 1, strict=True)
        return cls(power, against, {name: level for name, level, recurs in recurring if recurs and level})

    def log_odds(self, log_odds: np.ndarray, rows: pd.DataFrame, withheld: float = 0.0) -> np.ndarray:
        """With a share `withheld` of plain normalising. A question of one row stays as it is."""
        question, logs = pd.factorize(rows["asked"])[0], _logs(log_odds)
        several = np.bincount(question)[question] > 1
        scores = [self.power, self.against] @ logs + [self.levels.get(name, 0) for name in rows["option"]]
        learned, plain = (_log_shares(each, question).clip(max=-1e-15) for each in (scores, logs[0]))
        learned, plain = (each - np.log(-np.expm1(each)) for each in (learned, plain))
        return np.where(several, mixed(learned, plain, withheld), log_odds)


def _logs(log_odds: np.ndarray) -> np.ndarray:
    """log p and -log(1 - p)."""
    return np.array([-softplus(-log_odds), softplus(log_odds)])


def _log_shares(scores: np.ndarray, question: np.ndarray) -> np.ndarray:
    largest = np.full(question.max(initial=0) + 1, -np.inf)
    np.maximum.at(largest, question, scores)
    below = scores - largest[question]
    return below - np.log(np.bincount(question, np.exp(below))[question])


def _likeliest_width(excess: np.ndarray, variance: np.ndarray) -> float:
    """Of the levels, from how far each name's wins exceed its chances. At even odds, there are none."""
    spread = 1 + np.outer(_LEVELS**2, variance)
    likelihoods = (_LEVELS[:, None] ** 2 * excess**2 / spread - np.log(spread)).sum(axis=1) / 2
    return _LEVELS[np.argmax(likelihoods + (_LEVELS == 0) * np.log(len(_LEVELS) - 1))]
