"""The rows that `--where` keeps."""

import numpy as np
import pandas as pd

from crowdworth.tables.layout import Layout
from crowdworth.tables.refusals import quoted
from crowdworth.tables.settings import ReadingOptions
from crowdworth.tables.values import as_text, coded_text, loosely


class Where:
    def __init__(self, options: ReadingOptions) -> None:
        self._wanted = {
            name: loosely(as_text(np.array(given, object))) for name, given in options.where.items()
        }
        self._unwanted: dict[str, dict[str, None]] = {}
        self.passed_over = 0

    def kept(self, layout: Layout, chunk: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
        """The mask `rows`, less those that it passes over."""
        kept = rows.copy()
        for name, at in layout.where.items():
            codes, texts = coded_text(chunk.iloc[:, at])
            matches = loosely(texts).isin(self._wanted[name]).to_numpy()
            self._unwanted.setdefault(name, {}).update(dict.fromkeys(texts[~matches & (texts != "")][:50]))
            # A blank beside an outcome means that it holds whatever the column's value.
            kept &= (matches | ((texts == "").to_numpy() & layout.of_outcomes))[codes]
        self.passed_over += int(np.count_nonzero(rows & ~kept))
        return kept

    @property
    def others(self) -> str:
        """Some of the values that it passed over."""
        found = (f"{name} holds {quoted(values, 10) or 'blanks'}" for name, values in self._unwanted.items())
        return "; ".join(found)
