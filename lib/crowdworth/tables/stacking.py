"""From tables, long or wide, to one row of text for each forecast."""

import os
import re
from collections import Counter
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
from crowdworth.tables.refusals import TableError, located, quoted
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
    BLANKS,
    as_text,
    by_value,
    coded_text,
    in_one_spelling,
    loosely,
    one_spelling,
)

UNREAD = "unread: "  # starts the name of a column that may hold times, but has no role
PART = "part: "  # starts the name of one of the columns that make the question
UNREAD_OPTION = "unread option"
_OPTION = re.compile(r"(answer)?(option|choice)(id|name|label|text)?|answer|bin|bucket")
_TIME = re.compile(r"(?i)date|time|when|created|submitted|resolved|closed|[_ ](at|on)$")
_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/. ]\w+[-/. ]\d\d)"


class Stack:
    """Reads some tables, and remembers what it met in them."""

    def __init__(self, sources: Sequence[Any], options: ReadingOptions, of_outcomes: bool = False) -> None:
        self.sources, self.options, self.of_outcomes = sources, options, of_outcomes
        frame = "the outcomes" if of_outcomes else "table {}" * (len(sources) > 1)
        self.files = [
            str(each) if isinstance(each, Path) else frame.format(at) for at, each in enumerate(sources, 1)
        ]
        self.layouts: dict[tuple, Layout] = {}
        self.encodings: dict[str, list[str]] = {}
        self.heights: Counter[int] = Counter()  # by file, where rows are numbered
        self.passed_over = 0
        self.unwanted: dict[str, dict[str, None]] = {}  # some of the values in their columns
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
            self.start = self.start if parts else Start(layout, chunk)
            parts.append(self._long(layout, chunk, files))
            at_most(count := count + len(parts[-1]), MOST_ROWS, "forecasts")
        if not count:
            raise located(
                f"--where keeps no row: {self.passed_values}."
                if self.passed_over
                else "There are no forecasts under the header.",
                self.files[0] * (len(self.files) == 1),
            )
        rows = pd.concat(parts, ignore_index=True)
        return rows.fillna({name: "" for name in rows.columns if name.startswith((UNREAD, UNREAD_OPTION))})

    @property
    def passed_values(self) -> str:
        return "; ".join(
            f"{name} holds {quoted(values, 10)}" for name, values in self.unwanted.items() if values
        )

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

    def _long(self, layout: Layout, chunk: pd.DataFrame, files: np.ndarray) -> pd.DataFrame:
        columns = {PART + name: at for name, at in layout.question.items()} | layout.roles
        columns |= {UNREAD + layout.header[at]: at for at in self._unread_times(layout, chunk)}
        if (option := self.option_column(layout)) is not None:
            columns[UNREAD_OPTION] = option
        cells = {name: chunk.iloc[:, at] for name, at in columns.items()}
        cells |= {name: _times_as_text(cells[name]) for name in TIMES if name in cells}
        rows = pd.DataFrame({name: self._text(column) for name, column in cells.items()}, range(len(chunk)))
        kept = ~np.all([rows[name] == layout.header[at] for name, at in columns.items()] or False, axis=0)
        kept = np.broadcast_to(kept, len(rows)).copy()
        if not layout.question:
            kept &= (chunk.notna() & (chunk.astype(object) != "")).any(axis=1).to_numpy()
            rows[PART + "question"] = self._row_numbers(files, kept)
        kept &= self._is_wanted(layout, chunk, kept)
        parts = [name for name in rows.columns if name.startswith(PART)]
        rows = rows.assign(
            **dict.fromkeys(set(ROLES) - set(rows.columns), ""),
            file=pd.Categorical.from_codes(
                pd.factorize(np.array(self.files))[0][files], list(dict.fromkeys(self.files))
            ),
            line=chunk.index,
        ).assign(question=_combined([rows[name] for name in parts]))
        if self.options.forecaster_from and not self.of_outcomes:
            names = pd.array(
                [_forecaster(self.sources[at], self.options) for at in range(files[0], files[-1] + 1)], "str"
            )
            rows["forecaster"] = pd.Series(names.take(files - files[0])).where(
                rows["probability"] + rows["question"] != "", ""
            )
        rows = self._melted(layout, chunk, rows, kept) if layout.is_wide else rows[kept]
        return rows[(rows[list(ROLES)] != "").any(axis=1)]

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
        filled = ~by_value(said, lambda texts: texts.str.lower().isin(BLANKS)).to_numpy()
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

    def _row_numbers(self, files: np.ndarray, filled: np.ndarray) -> pd.Series:
        """From 1 in each file, passing over empty rows."""
        before = pd.Series(files).map(self.heights)
        self.heights.update(files[filled].tolist())
        return (before + pd.Series(filled).groupby(files).cumsum()).astype("str")

    def _is_wanted(self, layout: Layout, chunk: pd.DataFrame, kept: np.ndarray) -> np.ndarray:
        wanted = np.ones(len(chunk), bool)
        for name, at in layout.where.items():
            codes, texts = coded_text(chunk.iloc[:, at])
            given = as_text(np.array(self.options.where[name], object))
            matches = loosely(texts).isin(loosely(given)).to_numpy()
            self.unwanted.setdefault(name, {}).update(dict.fromkeys(texts[~matches & (texts != "")][:50]))
            wanted &= matches[codes]
        self.passed_over += int(np.count_nonzero(kept & ~wanted))
        return wanted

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

    def joined(kind: int) -> tuple[Layout, pd.DataFrame, np.ndarray]:
        layouts, frames, files = zip(*waiting.pop(kind), strict=True)
        frames = tuple(frame.set_axis(range(frame.shape[1]), axis=1) for frame in frames)
        return layouts[0], pd.concat(frames), np.repeat(files, [len(frame) for frame in frames])

    waiting: dict[int, list[tuple[Layout, pd.DataFrame, int]]] = {}
    cells = 0
    for layout, chunk, file in chunks:
        waiting.setdefault(hash((id(layout), *map(str, chunk.dtypes))), []).append((layout, chunk, file))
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


def _forecaster(source: Any, options: ReadingOptions) -> str:
    if not isinstance(source, Path):
        raise TableError("--forecaster-from needs files. Give a data frame a forecaster column.")
    if options.forecaster_from == "folder":
        return one_spelling(Path(os.path.abspath(source)).parent.name)  # noqa: PTH100 - links keep their names
    return one_spelling(re.sub(r"(?i)(\.(csv|tsv|txt|xlsx|parquet|jsonl?|ndjson|gz|zip))+$", "", source.name))
