"""Text files, with their encodings, separators and quotation marks."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from crowdworth.errors import InputError
from crowdworth.tables.header import Header, Row, Table, find_header, header_cells, in_chunks, in_slices
from crowdworth.tables.layout import Layout
from crowdworth.tables.records import open_records
from crowdworth.tables.settings import (
    MOST_BYTES,
    MOST_CELLS,
    MOST_ROWS,
    ReadingOptions,
    at_most,
)

_SEPARATORS = ",;\t|"
_BULK = 200_000  # bytes
_LONGEST_LINE = 10_000_000
_JSON = re.compile(r'\s*(\[\s*[\[\]{]|\{\s*")')


def open_text(data: bytes, options: ReadingOptions) -> Table:
    text, encoding = _decoded(data, options.encoding)
    at_most(text.count("\n"), MOST_ROWS, "lines")
    if _JSON.match(text):
        return replace(open_records(text), encoding=encoding)
    return replace(_separated(text.encode(), options), encoding=encoding)


def _decoded(data: bytes, encoding: str | None) -> tuple[str, str]:
    from bs4.dammit import UnicodeDammit

    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(f"--encoding: it cannot be read as {encoding} ({error}).") from error
    # A byte-order mark, then these in order. Detectors that go by likelihood garble some valid UTF-8.
    found = UnicodeDammit(data or b" ", user_encodings=["utf-8", "windows-1252"])
    text, encoding = found.unicode_markup or " ", str(found.original_encoding)
    if (
        not encoding.startswith(("utf-", "windows-1252"))
        or found.contains_replacement_characters
        or "\0" in text
    ):
        raise InputError(
            "This is not text, Excel or Parquet. Save it as CSV in UTF-8, or name its encoding with "
            "--encoding."
        )
    return text.removeprefix("\ufeff"), encoding


def _separated(utf8: bytes, options: ReadingOptions) -> Table:
    # The module's own limit would take a long cell for an unclosed quotation.
    csv.field_size_limit(MOST_BYTES)
    candidates: dict[str, Header] = {}
    for separator in _SEPARATORS:
        if header := find_header(_rows(utf8, separator, strict=False), options):
            candidates[separator] = header
            if header.is_sure:
                break
    separator = max(candidates, key=candidates.__getitem__, default=",")
    quoting: Any = csv.QUOTE_MINIMAL
    if separator == "\t" and b'"' in utf8:
        # Many programs write tab-separated text with no quoting, so a quotation mark is just a character.
        try:
            deque(_rows(utf8, separator, strict=True), maxlen=0)
        except InputError:
            quoting = csv.QUOTE_NONE
    rows = _rows(utf8, separator, strict=True, quoting=quoting)
    cells = header_cells(rows, candidates.get(separator))
    checked = _in_line(rows, cells, options, utf8.endswith((b"\n", b"\r")))
    in_bulk = (
        _in_bulk(utf8, separator, candidates[separator].line, cells) if quoting == csv.QUOTE_MINIMAL else None
    )
    return Table(cells, in_bulk or in_chunks(checked, len(cells)))


def _in_bulk(utf8: bytes, separator: str, line: int, header: Sequence[str]) -> Iterator[pd.DataFrame] | None:
    """The rows under `line`, by Arrow, if each is one whole line. It cannot say where a fault is."""
    has_spaced_quotes = b'"' in utf8 and f'{separator} "'.encode() in utf8
    if len(utf8) < _BULK or len(header) > 100 or has_spaced_quotes or "\n" in "".join(header):
        return None
    names = list(map(str, range(len(header))))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(utf8),
            arrow_csv.ReadOptions(skip_rows=line, column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if line + table.num_rows != utf8.count(b"\n") + (not utf8.endswith(b"\n")):
        return None
    at_most(table.num_rows * len(header), MOST_CELLS, "cells")
    return in_slices(table.to_pandas().set_axis(range(line + 1, line + 1 + table.num_rows)))


def _rows(utf8: bytes, separator: str, **dialect: Any) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        file = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
        while batch := file.readlines(4096):
            at_most(len(batch[-1]), _LONGEST_LINE, "characters in a line")
            yield from batch

    reader, last = csv.reader(lines(), delimiter=separator, skipinitialspace=True, **dialect), 0
    try:
        for cells in reader:
            yield last + 1, cells
            last = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {last + 1}: a quotation mark is not closed properly ({error}).") from error


def _in_line(
    rows: Iterator[Row], header: Sequence[str], options: ReadingOptions, ended: bool
) -> Iterator[Row]:
    """The same rows, and then a refusal if one lacks cells, unless the file drops empty ones by habit."""
    layout, width = cache(lambda: Layout.of(header, options)), len(header)
    cells, whole, padded, short = header, 1, False, []
    for row in rows:
        yield row
        line, cells = row
        if len(cells) >= width:
            whole, padded = whole + 1, padded or not cells[-1]
        elif len(cells) > layout().first_forecast and any(cells[1:]):
            short.append(row)
    if not ended and whole > 1 and 1 < len(cells) < width and short in ([], [row]):
        raise InputError(
            f"line {line}, starting {cells[0]!r:.60}: the file stops in the middle of this row, so it "
            "may be cut off. Export it again, or complete the row."
        )
    if not short or whole <= 2:
        return
    # Where a forecaster comes last, no stray date or outcome would give a shift away.
    risky = padded or (layout().is_wide and width - 1 in layout().others)
    if len(short) == 1 or (risky and 10 * len(short) < whole):
        line, cells = short[0]
        raise InputError(
            f"line {line}, starting {cells[0]!r:.60}: it has {len(cells)} cells where other rows have "
            f"{width}, so its values may be in the wrong columns. Add a separator for each empty cell."
        )
