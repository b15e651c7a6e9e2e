"""What the calibration sees of each row: the evidence, a few averages, and each voice's deviations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crowdworth.pools.crowd.options import Options
from crowdworth.pools.sparse import SparseTable

TERMS = ("evidence", "record", "geometric", "mean", "median", "intercept")
DEVIATIONS = ("log_odds", "probability", "presence")
_MOST_NAMES = 50


@dataclass(frozen=True)
class Design:
    table: SparseTable  # the voices' scores
    options: Options
    evidence: np.ndarray  # the scores by the model of errors
    share: np.ndarray  # how much of a correction each row gets
    voice_weights: np.ndarray  # in the fallback
    names: list[str]  # the options that have a level

    @cached_property
    def fallback(self) -> np.ndarray:
        return self.mean(self.voice_weights)

    def mean(self, voice_weights: np.ndarray) -> np.ndarray:
        """Scores of a weighted mean of probabilities; 0 with no answer. Strangers get the median weight."""
        table = self.table
        weights = np.append(
            voice_weights, np.full(table.width - len(voice_weights), np.median(voice_weights))
        )
        chances = table.matrix(self._probabilities) @ weights / (table.present @ weights).clip(min=1e-300)
        return self.options.scores_of(chances) * (table.answered > 0)

    @cached_property
    def shared(self) -> np.ndarray:
        """A column for each of `TERMS`, and then for each name."""
        table, options, names = self.table, self.options, np.array(self.names, object)
        levels = (options.name[:, None] == names) * 1.0 - (options.other[:, None] == names)
        averages = [self.fallback, table.means(), self.mean(np.ones(table.width)), table.medians()]
        corrections = np.column_stack([*averages, options.sided, levels * (options.sided == 0)[:, None]])
        return np.column_stack([self.evidence - self.fallback, self.share[:, None] * corrections])

    @cached_property
    def personal(self) -> SparseTable:
        """For each of `DEVIATIONS`, a column for each known voice."""
        table, voices = self.table, len(self.voice_weights)
        # Near even odds, these move as fast as the scores do.
        chances = self._probabilities * table.spread(np.where(self.options.single, 4, 2))
        apart = [values - table.spread(table.means(values)) for values in (table.values, chances)]
        values = (
            np.column_stack([*apart, table.spread(self.options.sided)]) * table.spread(self.share)[:, None]
        )
        columns = table.columns[:, None] + voices * np.arange(len(DEVIATIONS))
        every = SparseTable(
            values.ravel(), columns.ravel(), len(DEVIATIONS) * table.starts, len(DEVIATIONS) * voices
        )
        return (
            every
            if table.width == voices
            else every.where(np.repeat(table.columns < voices, len(DEVIATIONS)))
        )

    @cached_property
    def _probabilities(self) -> np.ndarray:
        return self.options.probabilities(self.table)


def share_of_correction(counts: np.ndarray, usual: float) -> np.ndarray:
    """A crowd's boldness is not a lone voice's. The 0.9 lets a record of one voice keep its correction."""
    return ((1 - 0.9 / counts.clip(min=0.9)) / (1 - 0.9 / usual)).clip(max=1)


def recurring_names(options: Options) -> list[str]:
    """The commonest names of options, which could be seen to win more than their share."""
    unsided = options.sided == 0
    counts = (
        pd.Series(np.append(options.name[unsided], options.other[unsided]))
        .value_counts()
        .drop("", errors="ignore")
    )
    # Names that tie for the last place are all left out, so that the alphabet decides nothing.
    return sorted(counts.index[counts > max([1, *counts.iloc[_MOST_NAMES:]])])
