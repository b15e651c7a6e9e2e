"""From tables, long or wide, to one row of text for each forecast."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from crowdworth.errors import InputError
from crowdworth.tables.ambiguities import refuse_unnamed
from crowdworth.tables.dates import COLUMNS as TIMES
from crowdworth.tables.formats import open_table
from crowdworth.tables.guesses import Start
from crowdworth.tables.header import CELLS_AT_ONCE, key_of
from crowdworth.tables.layout import Layout
from crowdworth.tables.naming import forecasters_from
from crowdworth.tables.numbering import RowNumbers
from crowdworth.tables.refusals import located
from crowdworth.tables.settings import (
    MOST_BYTES,
    MOST_ROWS,
    ROLES,
    ReadingOptions,
    at_most,
    fits_unpacked,
    unpacked_limit,
)
from crowdworth.tables.values import (
    as_text,
    coded_text,
    in_one_spelling,
    is_blank,
)
from crowdworth.tables.where import Where

UNREAD = "unread: "  # starts the name of a column that may hold times, but has no role
PART = "part: "  # starts the name of one of the columns that make the question
UNREAD_OPTION = "unread option"
_OPTION = re.compile(r"(answer)?(option|choice)(id|name|label|text)?|answer|bin|bucket")
_TIME = re.compile(r"(?i)date|time|when|created|submitted|resolved|closed|[_ ](at|on)$")
_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/. ]\w+[-/. ]\d\d)"


class Stack:
    """Reads some tables, and remembers what it met in them."""

    def __init__(
        self, sources: Sequence[Any], options: ReadingOptions, numbers: RowNumbers, of_outcomes: bool = False
    ) -> None:
        self.sources, self.options, self.numbers, self.of_outcomes = sources, options, numbers, of_outcomes
        frame = "the outcomes" if of_outcomes else "table {}" * (len(sources) > 1)
        self.files = [
            str(each) if isinstance(each, Path) else frame.format(at) for at, each in enumerate(sources, 1)
        ]
        self.forecasters = None if of_outcomes else forecasters_from(sources, options.forecaster_from)
        self.where = Where(options)
        self.layouts: dict[tuple, Layout] = {}
        self.encodings: dict[str, list[str]] = {}
        self.empty: list[str] = []
        # What was last met, for the sake of a helpful refusal.
        self.header: list[str] = []
        self.start: Start | None = None
        sizes = [
            each.stat().st_size if isinstance(each, Path) and each.is_file() else MOST_BYTES
            for each in sources
        ]
        self._room, self._taken = 2 * unpacked_limit(sum(sizes)), 0
        self._unread: dict[int, list[int]] = {}

    def rows(self, check: Callable[[Layout], None]) -> pd.DataFrame:
        """A `file`, a `line` and a text column for each role. `check` is given each new layout."""
        parts, count = list[pd.DataFrame](), 0
        for layout, chunk, files in _together(self._chunks(check)):
            rows, kept = self._rows(layout, chunk, files)
            if not count:
                self.start = Start(layout, chunk[kept])
            rows = self._melted(layout, chunk, rows, kept) if layout.is_wide else rows[kept]
            parts.append(rows[(rows[list(ROLES)] != "").any(axis=1)])
            at_most(count := count + len(parts[-1]), MOST_ROWS, "forecasts")
        if not count:
            none_kept, none = (
                f"--where keeps no row: {self.where.others}.",
                "There are no forecasts under the header.",
            )
            raise located(
                none_kept if self.where.passed_over else none, self.files[0] * (len(self.files) == 1)
            )
        rows = pd.concat(parts, ignore_index=True)
        return rows.fillna({name: "" for name in rows.columns if name.startswith((UNREAD, UNREAD_OPTION))})

    def option_column(self, layout: Layout) -> int | None:
        """In a long table, a column with no role that is named as if it held options."""
        named = (at for at in layout.others if _OPTION.fullmatch(key_of(layout.header[at])))
        return None if layout.is_wide or self.of_outcomes or "option" in layout.roles else next(named, None)

    def _chunks(self, check: Callable[[Layout], None]) -> Iterator[tuple[Layout, pd.DataFrame, int]]:
        sought = self.options
        if self.of_outcomes:
            # Its header, and its sheet in a workbook, is the one that has the outcomes.
            sought = replace(
                sought, sheet=None, columns={**sought.columns, "question": sought.names("outcome")}
            )
        for at, source in enumerate(self.sources):
            with _in_file(self.files[at]):
                table = open_table(source, sought)
                self.encodings.setdefault(table.encoding, []).append(self.files[at])
                if is_new := (header := tuple(map(str, table.header))) not in self.layouts:
                    self.layouts[header] = Layout.of(table.header, self.options, self.of_outcomes)
                layout = self.layouts[header]
                self.header = layout.header
                chunk = next(table.chunks, None)
                self.empty += [self.files[at]] * (chunk is None)
                if is_new:
                    self.start = Start(
                        layout, pd.DataFrame(columns=range(len(header))) if chunk is None else chunk
                    )
                    check(layout)
                while chunk is not None:
                    yield layout, chunk, at
                    chunk = next(table.chunks, None)

    def _rows(
        self, layout: Layout, chunk: pd.DataFrame, files: np.ndarray
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The columns that have a role, as text, and a mask of the rows to keep."""
        columns = {PART + name: at for name, at in layout.question.items()} | layout.roles
        columns |= {UNREAD + layout.header[at]: at for at in self._unread_times(layout, chunk)}
        if (option := self.option_column(layout)) is not None:
            columns[UNREAD_OPTION] = option
        cells = {name: chunk.iloc[:, at] for name, at in columns.items()}
        cells |= {name: _times_as_text(cells[name]) for name in TIMES if name in cells}
        rows = pd.DataFrame({name: self._text(column) for name, column in cells.items()}, range(len(chunk)))
        repeats_header = [rows[name] == layout.header[at] for name, at in columns.items()]
        kept = ~np.all(repeats_header, axis=0) if columns else np.ones(len(rows), bool)
        rows = rows.assign(
            file=pd.Categorical(self.files, list(dict.fromkeys(self.files))).take(files), line=chunk.index
        )
        if not layout.question:
            rows[PART + "question"] = self.numbers.of(layout, chunk, rows["file"], kept)
        rows["question"] = _combined([rows[name] for name in rows.columns if name.startswith(PART)])
        if layout.holds_votes:
            rows["probability"] = rows["option"].where(rows["option"] == "", "1")
        if self.forecasters is not None:
            is_filled = (rows["probability"] != "") | (rows["question"] != "")
            rows["forecaster"] = pd.Series(self.forecasters.take(files)).where(is_filled, "")
        rows = rows.assign(**{role: "" for role in ROLES if role not in rows})
        return rows, self.where.kept(layout, chunk, kept)

    def _melted(
        self, layout: Layout, chunk: pd.DataFrame, rows: pd.DataFrame, kept: np.ndarray
    ) -> pd.DataFrame:
        """A row for each filled cell of a wide table. A row with none stands in for itself."""
        if not self.options.only:
            refuse_unnamed(layout.header, chunk, rows)
        columns = layout.forecaster_columns(self.options)
        block = chunk.iloc[:, columns]
        # Mixed with floats, long ids would be rounded, and single precision would gain stray digits.
        block = block.to_numpy(None if block.dtypes.nunique() == 1 else object)
        if block.dtype == object:
            block = np.where(pd.isna(block), "", block)
        row, column = np.nonzero((block != "" if block.dtype == object else pd.notna(block)) & kept[:, None])
        said = self._text(block[row, column])
        filled = ~is_blank(said, self.options).to_numpy()
        row, column = row[filled], column[filled]
        names = pd.Series([layout.header[at] for at in columns], dtype="str")
        lengths = sum(texts.str.len().to_numpy() for _, texts in rows.select_dtypes("str").items())
        self._take(np.take(lengths, row).sum() + names.str.len().to_numpy().take(column).sum())
        answers = rows.take(row).assign(forecaster=names.array.take(column), probability=said.array[filled])
        return pd.concat([answers, rows[kept].drop(row, errors="ignore")]).sort_index(kind="stable")

    def _text(self, cells: Any) -> pd.Series:
        if (
            isinstance(cells.dtype, pd.StringDtype)
            or pd.api.types.infer_dtype(cells, skipna=False) == "string"
        ):
            self._take(sum(map(len, cells.tolist())) if cells.dtype == object else cells.str.len().sum())
            return in_one_spelling(pd.Series(pd.array(cells, dtype="str")).fillna(""))
        codes, texts = coded_text(cells)
        self._take(texts.str.len().to_numpy().take(codes).sum())
        return pd.Series(texts.array.take(codes))

    def _take(self, size: int) -> None:
        """Count text before it is spelled out on every row."""
        self._taken += size
        with _in_file(self.files[0] * (len(self.files) == 1)):
            fits_unpacked(self._taken, self._room)

    def _unread_times(self, layout: Layout, chunk: pd.DataFrame) -> list[int]:
        """The first few columns that are named or filled like times, if the table lacks a time."""
        if not layout.others or {"forecast_at", "resolved_at"} <= set(layout.roles):
            return []
        if id(layout) not in self._unread:
            starts = as_text(chunk.iloc[:20, layout.others].to_numpy(object).ravel())
            dated = starts.str.match(_DATE).groupby(np.resize(layout.others, len(starts))).any()
            self._unread[id(layout)] = [
                at for at in layout.others if dated[at] or _TIME.search(layout.header[at])
            ][:5]
        return self._unread[id(layout)]


@contextmanager
def _in_file(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise located(error, name) from error


def _together(
    chunks: Iterable[tuple[Layout, pd.DataFrame, int]],
) -> Iterator[tuple[Layout, pd.DataFrame, np.ndarray]]:
    """Join small chunks of one layout, since work on a chunk costs much the same however small it is."""

    def joined(kind: tuple) -> tuple[Layout, pd.DataFrame, np.ndarray]:
        layouts, frames, files = zip(*waiting.pop(kind), strict=True)
        frames = tuple(frame.set_axis(range(frame.shape[1]), axis=1) for frame in frames)
        return layouts[0], pd.concat(frames), np.repeat(files, [len(frame) for frame in frames])

    waiting: dict[tuple, list[tuple[Layout, pd.DataFrame, int]]] = {}
    cells = 0
    for layout, chunk, file in chunks:
        waiting.setdefault((id(layout), *chunk.dtypes.map(str)), []).append((layout, chunk, file))
        if (cells := cells + chunk.size) > CELLS_AT_ONCE / 2:
            yield from map(joined, list(waiting))
            cells = 0
    yield from map(joined, list(waiting))


def _times_as_text(cells: pd.Series) -> pd.Series:
    """In UTC. Arrow spells millions of times far faster than Python does."""
    if not pd.api.types.is_datetime64_any_dtype(cells):
        return cells
    return pd.Series(pa.array(cells).cast(pa.timestamp(cells.dt.unit)).cast(pa.string()), dtype="str")


def _combined(parts: list[pd.Series]) -> pd.Series:
    """One name for each combination, and none for a row that has no part."""
    if len(parts) == 1:
        return parts[0]
    first, *rest = (part.str.replace("|", "\\|") for part in parts)
    for part in rest:
        first = first + " | " + part
    return first.where(np.any([part != "" for part in parts], axis=0), "")
