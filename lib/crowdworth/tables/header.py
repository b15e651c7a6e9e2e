"""Find the header among a file's first rows, and gather the rows under it into chunks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.settings import MOST_CELLS, MOST_COLUMNS, ROLES, ReadingOptions, at_most
from crowdworth.tables.values import one_spelling

Row = tuple[int, Sequence[Any]]  # a line number, and its cells

CELLS_AT_ONCE = 1_000_000
_ROWS_ABOVE_HEADER = 50


@dataclass(frozen=True)
class Table:
    header: Sequence[Any]
    chunks: Iterator[pd.DataFrame]  # indexed by line
    encoding: str = "utf-8"


class Header(NamedTuple):
    """A row that may be the header. The greatest is the likeliest."""

    has_question: bool
    roles: int
    rows_as_wide: int
    words: int
    earliness: int

    @property
    def line(self) -> int:
        return -self.earliness

    @property
    def is_sure(self) -> bool:
        return self.has_question or self.roles > 1


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """`Forecast At (UTC)` and `forecast_at` are one name."""
    return re.sub(r"\(.*\)\s*$|[\W_]+", "", one_spelling(name).casefold())


def find_header(rows: Iterator[Row], options: ReadingOptions) -> Header | None:
    """The first row that names the question or two other columns, or else the one most like a header."""
    questions = set(map(key_of, options.names("question")))
    roles = {key_of(name) for role in ROLES for name in options.names(role)} | set(map(key_of, options.only))
    found = []
    for line, cells in islice(rows, _ROWS_ABOVE_HEADER):
        at_most(len(cells), MOST_COLUMNS, "columns")
        keys = [key_of(text[:500]) for cell in cells if cell is not None and (text := str(cell).strip())]
        words = sum(not key.isdecimal() for key in keys)
        row = Header(
            len(keys) > 1 and not questions.isdisjoint(keys), len(roles & {*keys}), len(cells), words, -line
        )
        if row.is_sure:
            return row
        found += [row] if keys else []
    widths = Counter(row.rows_as_wide for row in found if row.rows_as_wide > 1)
    return max((row._replace(rows_as_wide=widths[row.rows_as_wide]) for row in found), default=None)


def header_cells(rows: Iterator[Row], header: Header | None) -> Sequence[Any]:
    """Read on to the header, which leaves `rows` at the first under it."""
    if header is None:
        raise InputError("It is empty. It needs a header, and forecasts under it.")
    return next(cells for line, cells in rows if line == header.line)


def in_slices(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    step = max(1, CELLS_AT_ONCE // max(frame.shape[1], 1))
    return (frame.iloc[at : at + step] for at in range(0, len(frame), step))


def in_chunks(rows: Iterator[Row], width: int) -> Iterator[pd.DataFrame]:
    cells_seen = 0
    while True:
        # One flat list, since a million live rows would keep the garbage collector busy.
        lines, cells = list[int](), list[Any]()
        for line, row in islice(rows, CELLS_AT_ONCE // width):
            lines.append(line)
            cells += row if len(row) == width else _fitted(line, row, width)
        if not lines:
            return
        at_most(cells_seen := cells_seen + len(cells), MOST_CELLS, "cells")
        block = np.fromiter(cells, object, len(cells)).reshape(-1, width)
        yield pd.DataFrame(block, index=np.array(lines), dtype=object, copy=False)


def _fitted(line: int, row: Sequence[Any], width: int) -> Sequence[Any]:
    at_most(len(row), MOST_COLUMNS, "columns")
    if any(cell is not None and str(cell).strip() for cell in row[width:]):
        raise InputError(
            f"line {line}, starting {row[0]!r:.60}: it has {len(row)} cells, and the header has {width}. "
            "Put quotation marks around any value that holds the separator, such as a decimal comma. "
            "If a column has no heading, as with row names from R's write.table, give it one."
        )
    return [*row[:width], *[""] * (width - len(row))]
