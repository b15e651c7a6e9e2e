"""Forecasts stored without their gaps, so that work grows with the number of forecasts made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

# Above this share of filled cells, dense products beat sparse ones.
_DENSE_FILL = 0.08


@dataclass(frozen=True)
class SparseTable:
    """A questions × forecasters table, in compressed sparse row order."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    width: int
    names: np.ndarray | None = None

    @classmethod
    def from_dense(cls, table: np.ndarray) -> Self:
        height, width = table.shape
        cells = np.flatnonzero(~np.isnan(table))
        row_starts = np.arange(height + 1) * width
        starts = np.searchsorted(cells, row_starts)
        return cls(table.take(cells), cells - np.repeat(row_starts[:-1], np.diff(starts)), starts, width)

    @classmethod
    def from_cells(
        cls, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]
    ) -> Self:
        order = np.argsort(rows * shape[1] + columns, kind="stable")
        starts = np.append(0, np.bincount(rows, minlength=shape[0]).cumsum())
        return cls(values[order], columns[order], starts, shape[1])

    def dense(self) -> np.ndarray:
        """With NaN for gaps."""
        table = np.full(self.height * self.width, np.nan)
        table[self._cells] = self.values
        return table.reshape(self.height, self.width)

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def answered(self) -> np.ndarray:
        """The number of forecasts on each question."""
        return np.diff(self.starts)

    @cached_property
    def answers(self) -> np.ndarray:
        """The number of forecasts from each forecaster."""
        return np.bincount(self.columns, minlength=self.width)

    def most_active(self, count: int) -> np.ndarray:
        return np.argsort(-self.answers, kind="stable")[:count]

    @cached_property
    def present(self) -> csr_array:
        return self.matrix(np.ones(len(self.values)))

    def matrix(self, values: np.ndarray | None = None) -> csr_array:
        """This table's values, or others in their places, with zeros for gaps."""
        entries = self.values if values is None else values
        return csr_array((entries, self.columns, self.starts), shape=(self.height, self.width))

    def spread(self, by_question: np.ndarray) -> np.ndarray:
        """A value for each question, repeated for each of its forecasts."""
        return np.repeat(by_question, self.answered)

    def sums(self, values: np.ndarray | None = None) -> np.ndarray:
        """Each question's total."""
        totals, filled = np.zeros(self.height), self.answered > 0
        totals[filled] = np.add.reduceat(self.values if values is None else values, self.starts[:-1][filled])
        return totals

    def means(self, values: np.ndarray | None = None) -> np.ndarray:
        """Each question's mean; 0 where nobody answered."""
        return self.sums(values) / self.answered.clip(min=1)

    def column_sums(self, values: np.ndarray) -> np.ndarray:
        """Each forecaster's total."""
        return np.bincount(self.columns, values, self.width).astype(float, copy=False)

    def medians(self) -> np.ndarray:
        """Each question's median; 0 where nobody answered."""
        padded = np.full((self.height, self.answered.max(initial=1)), np.inf)
        padded[np.arange(padded.shape[1]) < self.answered[:, None]] = self.values
        padded.sort(axis=1)
        rows = np.arange(self.height)
        middle = padded[rows, (self.answered - 1) // 2] + padded[rows, self.answered // 2]
        return np.where(self.answered > 0, middle / 2, 0)

    def rows(self, chosen: np.ndarray | slice) -> Self:
        counts = self.answered[chosen]
        starts = np.append(0, counts.cumsum())
        at = np.repeat(self.starts[:-1][chosen] - starts[:-1], counts) + np.arange(starts[-1])
        return replace(self, values=self.values.take(at), columns=self.columns.take(at), starts=starts)

    def in_parts(self, forecasts: int) -> Iterator[tuple[slice, Self]]:
        """Runs of rows with about so many forecasts each. Small parts stay in the processor's cache."""
        ends = np.linspace(0, self.height, 2 + len(self.values) // forecasts).astype(int)
        for first, last in pairwise(ends):
            starts, span = self.starts[first : last + 1], slice(self.starts[first], self.starts[last])
            part = replace(
                self, values=self.values[span], columns=self.columns[span], starts=starts - starts[0]
            )
            yield slice(first, last), part

    def only(self, keep: np.ndarray) -> Self:
        """The same columns, emptied where the mask `keep` is false."""
        return self if keep.all() else self.where(keep.take(self.columns))

    def where(self, kept: np.ndarray) -> Self:
        """The same shape, with only the forecasts where the mask `kept` is true."""
        at = np.flatnonzero(kept)
        starts = np.searchsorted(at, self.starts)
        return replace(self, values=self.values.take(at), columns=self.columns.take(at), starts=starts)

    def columns_at(self, chosen: np.ndarray) -> Self:
        """The columns at these positions."""
        if np.array_equal(chosen, np.arange(self.width)):
            return self
        position = np.full(self.width, -1)
        position[chosen] = np.arange(len(chosen))
        part = self.only(position >= 0)
        return replace(part, columns=position.take(part.columns), width=len(chosen), names=None)

    def merged(self, labels: np.ndarray) -> Self:
        """One column for each label: the mean of its members who answered."""
        width = int(labels.max()) + 1
        if width == self.width:
            return replace(self, columns=labels.take(self.columns))
        members = csr_array((np.ones(self.width), labels, np.arange(self.width + 1)), (self.width, width))
        # The imaginary part counts them, and keeps a sum of exactly zero from being dropped as a gap.
        sums = self.matrix(self.values + 1j) @ members
        return type(self)(
            sums.data.real / sums.data.imag, sums.indices.astype(int), sums.indptr.astype(int), width
        )

    def for_products(self, values: np.ndarray) -> csr_array | np.ndarray:
        """`matrix(values)`, in whichever form is faster to multiply."""
        if len(values) <= _DENSE_FILL * self.height * self.width:
            return self.matrix(values)
        dense = np.zeros(self.height * self.width)
        dense[self._cells] = values
        return dense.reshape(self.height, self.width)

    @cached_property
    def _cells(self) -> np.ndarray:
        return self.spread(np.arange(self.height) * self.width) + self.columns


def cross(left: csr_array | np.ndarray, right: csr_array | np.ndarray) -> np.ndarray:
    """`left.T @ right` as a dense array."""
    product = left.T @ right
    return product if isinstance(product, np.ndarray) else product.toarray()
