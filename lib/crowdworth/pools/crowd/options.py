"""Which rows of a table are the options of one question.

A question with two options has one row, whose log odds set the first against the second. Yes-or-no is that
case. A question with more has a row for each, with log probabilities that are centred over its rows.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from crowdworth.pools.sparse import SparseTable
from crowdworth.study.scores import softplus

Pair = tuple[str, str]
YES_OR_NO: Pair = ("", "")


@dataclass(frozen=True)
class Options:
    question: np.ndarray  # each row's, numbered from 0
    name: np.ndarray  # of each row's option
    other: np.ndarray  # of the second option, for a question of two
    # A forecaster can lean toward one side only if many questions have the same two: 1 on those, −1 if they
    # come in the other order, and else 0.
    sided: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame | None, count: int, pair: Pair | None = None) -> Self:
        """`rows` has the columns `asked`, `option` and perhaps `other`. `pair` names the sided options."""
        if rows is None:
            blank = np.full(count, "", object)
            return cls(np.arange(count), blank, blank, np.ones(count))
        if "asked" not in getattr(rows, "columns", ()) or len(rows) != count:
            raise ValueError(
                f"options must be a data frame with a column `asked`, and {count} rows as X has."
            )
        names = rows.reindex(columns=["option", "other"]).astype(object).fillna("").astype(str)
        name, other = names.to_numpy(object).T
        first, second = (names[column].str.lower().to_numpy(object) for column in names)
        # Yes and no have no names, however they are spelled.
        yes_first, no_first = (first == "yes") & (second == "no"), (first == "no") & (second == "yes")
        name, other = np.where(yes_first | no_first, "", [name, other])
        unsided = cls(pd.factorize(rows["asked"])[0], name, other, np.zeros(count))
        if (~unsided.single & (unsided.count == 2)).any():
            raise ValueError("A question with two options takes one row, which names the `other` option.")
        first, second = pair or unsided.usual_pair
        sided = np.select([(name == first) & (other == second), (name == second) & (other == first)], [1, -1])
        return replace(unsided, sided=np.where(no_first, -1.0, 1.0) * sided * unsided.single)

    @property
    def usual_pair(self) -> Pair:
        """Yes and no, unless those are never asked and most questions of two options have another pair."""
        names = zip(self.name[self.single], self.other[self.single], strict=True)
        pairs = Counter((min(both), max(both)) for both in names)
        usual = [pair for pair, count in pairs.items() if 2 * count > pairs.total() > 1]
        return usual[0] if usual and YES_OR_NO not in pairs else YES_OR_NO

    def rows(self, chosen: np.ndarray) -> Self:
        """The rows in a mask, which must keep each question whole."""
        question = pd.factorize(self.question[chosen])[0]
        return type(self)(question, self.name[chosen], self.other[chosen], self.sided[chosen])

    @cached_property
    def single(self) -> np.ndarray:
        """Whether each row is a whole question."""
        return np.bincount(self.question)[self.question] == 1

    @cached_property
    def count(self) -> np.ndarray:
        """The number of options of each row's question."""
        return np.bincount(self.question)[self.question].clip(min=2)

    @cached_property
    def _members(self) -> csr_array:
        rows = len(self.question)
        return csr_array((np.ones(rows), self.question, np.arange(rows + 1)), (rows, self.question.max() + 1))

    def totals(self, values: np.ndarray) -> np.ndarray:
        """On each row, the total of `values` over the rows of its question."""
        return values if self.single.all() else self._members @ (self._members.T @ values)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """`values`, less their mean over a question's rows if it has several."""
        return values - ~self.single * self.totals(values) / self.count

    def log_chances(self, scores: np.ndarray) -> np.ndarray:
        """The log of each row's probability, when probabilities go as exp(scores)."""
        if self.single.all():
            return -softplus(-scores)
        largest = np.full(self.question.max() + 1, -np.inf)
        np.maximum.at(largest, self.question, scores)
        below = scores - largest[self.question]
        return np.where(self.single, -softplus(-scores), below - np.log(self.totals(np.exp(below))))

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """The same probabilities as log odds."""
        if self.single.all():
            return scores
        logs = self.log_chances(scores).clip(max=-1e-15)
        return np.where(self.single, scores, logs - np.log(-np.expm1(logs)))

    def losses(self, scores: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """Each question's log loss, on the row of the option that won."""
        logs = self.log_chances(scores)
        return np.where(self.single, (1 - outcomes) * scores - logs, -outcomes * logs)

    def scores_of(self, chances: np.ndarray) -> np.ndarray:
        """The inverse of `log_chances`."""
        chances = chances.clip(1e-15, 1 - 1e-15)
        return self.centred(np.log(chances) - self.single * np.log1p(-chances))

    def as_scores(self, log_odds: SparseTable) -> SparseTable:
        """Each forecast as a score, from log odds on each row."""
        if self.single.all():
            return log_odds
        logs, count = -softplus(-log_odds.values), log_odds.spread(self.count)
        if ((self._by_answer(log_odds, np.ones(len(logs))) < count) & ~log_odds.spread(self.single)).any():
            raise ValueError("Whoever answers a question must give a forecast for each of its options.")
        centred = logs - self._by_answer(log_odds, logs) / count
        return replace(log_odds, values=np.where(log_odds.spread(self.single), log_odds.values, centred))

    def probabilities(self, scores: SparseTable) -> np.ndarray:
        """Each forecast as a probability."""
        if self.single.all():
            return 1 / (1 + np.exp(-scores.values))
        odds = np.exp(scores.values)
        return odds / (self._by_answer(scores, odds) + scores.spread(self.single))

    def _by_answer(self, table: SparseTable, values: np.ndarray) -> np.ndarray:
        """For each forecast, the total of `values` over the options in the same forecaster's answer."""
        answer = pd.factorize(table.spread(self.question * table.width) + table.columns)[0]
        return np.bincount(answer, values)[answer]


def normalised(log_odds: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """Log odds for each option by itself, scaled so that each question's probabilities sum to 1."""
    options = replace(Options.of(None, len(rows)), question=pd.factorize(rows["asked"])[0])
    return options.log_odds(np.where(options.single, log_odds, -softplus(-log_odds)))


def mixed(first: np.ndarray, second: np.ndarray, weight: float) -> np.ndarray:
    """The log odds of two forecasts' mean probability, the second having this `weight`."""
    if weight in (0, 1):
        return second if weight else first
    no, yes = (
        np.logaddexp(np.log1p(-weight) - softplus(sign * first), np.log(weight) - softplus(sign * second))
        for sign in (1, -1)
    )
    return yes - no
