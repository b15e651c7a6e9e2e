"""One forecast for each question and forecaster."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from crowdworth.pools.sparse import SparseTable


@dataclass(frozen=True)
class Panel:
    """What `read_panel` makes of a table.

    Attributes
    ----------
    forecasts : data frame
        The forecasts that count: `line`, `question`, `forecaster` and `probability`.
    questions : data frame
        By question: `outcome` (NaN while open), `event`, `resolved_at`, and the latest counted `forecast_at`.
        Each is a yes-or-no question, on the `option` of the question `asked`. One with three or more options
        has a row for each; one with two has a single row, which names the `other`.
    left_out : data frame
        The `line`, `question`, `forecaster` and `reason` of every other row. With several files, this and
        the other tables of rows also have a `file`.
    notes : list of str
        What was assumed or could not be checked.
    counted : data frame
        The `line`, `question` and `forecaster` of the rows behind `forecasts`, as the table has them.
    resolved, open : data frame
        The rows of `questions` that have an outcome, and those that have none.
    forecasters : index
        The names, in the order of the columns of `table` and `history`.
    n_resolved, n_open, n_forecasters : int
        Their numbers. A question with options counts once.
    has_options : bool
        Whether any question has options.
    plain_means : series
        The mean probability on each of `questions`.
    """

    forecasts: pd.DataFrame
    questions: pd.DataFrame
    left_out: pd.DataFrame
    notes: list[str]
    counted: pd.DataFrame

    @property
    def resolved(self) -> pd.DataFrame:
        return self.questions[self.questions["outcome"].notna()]

    @property
    def open(self) -> pd.DataFrame:
        return self.questions[self.questions["outcome"].isna()]

    @cached_property
    def forecasters(self) -> pd.Index:
        return pd.Index(self.forecasts["forecaster"].unique(), name="forecaster")

    @property
    def n_resolved(self) -> int:
        return self.resolved["asked"].nunique()

    @property
    def n_open(self) -> int:
        return self.open["asked"].nunique()

    @property
    def n_forecasters(self) -> int:
        return len(self.forecasters)

    @cached_property
    def has_options(self) -> bool:
        return bool((self.questions["option"] != "").any())

    @property
    def plain_means(self) -> pd.Series:
        return self.forecasts.groupby("question")["probability"].mean().reindex(self.questions.index)

    def table(self, questions: pd.Index) -> pd.DataFrame:
        """Probabilities for these `questions` × all forecasters, with NaN for gaps."""
        return pd.DataFrame(self.sparse(questions).dense(), questions, self.forecasters, copy=False)

    def sparse(self, questions: pd.Index) -> SparseTable:
        """The same without the gaps, which `CrowdPool` takes in its place."""
        rows = self.questions.index.get_indexer(questions)
        return self._everything.rows(np.where(rows < 0, len(self.questions), rows))

    def options(self, rows: pd.DataFrame) -> pd.DataFrame | None:
        """Some `rows` of `questions` as `CrowdPool`'s `options`, which yes-or-no questions do not need."""
        return rows if self.has_options else None

    def to_learn_from(self, resolved: pd.DataFrame, current: pd.Index) -> dict[str, Any]:
        """The arguments of `CrowdPool.fit`, for some rows of `questions`, with `current` as the open ones."""
        made = resolved["forecast_at"]
        return {
            "X": self.sparse(resolved.index),
            "y": resolved["outcome"].astype(int),
            "events": resolved["event"],
            "times": made if made.notna().any() else resolved["resolved_at"],
            "unresolved": self.sparse(current),
            "options": self.options(resolved),
            "unresolved_options": self.options(self.questions.loc[current]),
        }

    @cached_property
    def _everything(self) -> SparseTable:
        """With one more row, left empty, for a question that is not in the panel."""
        rows = self.questions.index.get_indexer(self.forecasts["question"])
        columns, shape = (
            pd.factorize(self.forecasts["forecaster"])[0],
            (len(self.questions) + 1, self.n_forecasters),
        )
        table = SparseTable.from_cells(rows, columns, self.forecasts["probability"].to_numpy(float), shape)
        return replace(table, names=self.forecasters.to_numpy(object))

    def history(self) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
        """`X`, `y` and `events` of the resolved questions, as a pool's `fit` takes them."""
        resolved = self.resolved
        return self.table(resolved.index), resolved["outcome"].astype(int), resolved["event"]

    def only(self, kept: pd.Series) -> Self:
        """The panel of the forecasts where `kept` is true."""
        forecasts = self.forecasts[kept]
        return replace(
            self,
            forecasts=forecasts,
            questions=self.questions[self.questions.index.isin(forecasts["question"].unique())],
        )
