"""Open a file, or a data frame, as a header and chunks of rows indexed by their line numbers."""

import csv
import gzip
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from narwhals.typing import IntoFrame

from crowdworth.errors import InputError
from crowdworth.tables.cells import shown_rows
from crowdworth.tables.layout import Layout, is_header
from crowdworth.tables.settings import MOST_BYTES, MOST_CELLS, MOST_ROWS, ReadingOptions, at_most

Row = tuple[int, Sequence[Any]]
Table = tuple[Sequence[Any], Iterator[pd.DataFrame]]

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_CELLS_AT_ONCE = 1_000_000
# As floats, long ids beside a null would be rounded into one another.
_FROM_ARROW = {"ignore_metadata": True, "integer_object_nulls": True}


def open_table(source: Path | IntoFrame, options: ReadingOptions) -> Table:
    """A file's kind is told from its contents, whatever its name ends in."""
    if isinstance(source, pd.DataFrame):
        return _frame(source)
    if not isinstance(source, Path):
        table = nw.from_native(source).lazy().collect().to_arrow()
        return _frame(table.to_pandas(**_FROM_ARROW))
    if source.is_file():
        at_most(source.stat().st_size, MOST_BYTES, "bytes")
    try:
        with source.open("rb") as file:
            data = _bounded(file)
        if data.startswith(b"\x1f\x8b"):
            data = _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    return {b"PAR1": _parquet, b"PK\x03\x04": _workbook}.get(data[:4], _text)(data, options)


def _bounded(file: io.BufferedIOBase) -> bytes:
    data = file.read(MOST_BYTES + 1)
    at_most(len(data), MOST_BYTES, "bytes")
    return data


def _frame(frame: pd.DataFrame) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    step = max(1, _CELLS_AT_ONCE // max(frame.shape[1], 1))
    return list(frame.columns), _numbered(frame.iloc[at : at + step] for at in range(0, len(frame), step))


def _numbered(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Lines as a spreadsheet would number them, with the header first."""
    line = 2
    for chunk in chunks:
        yield chunk.set_axis(pd.RangeIndex(line, line + len(chunk)))
        line += len(chunk)


def _parquet(data: bytes, options: ReadingOptions) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def chunks() -> Iterator[pd.DataFrame]:
        try:
            for batch in file.iter_batches(max(1, _CELLS_AT_ONCE // max(len(names), 1)), columns=names):
                yield batch.to_pandas(**_FROM_ARROW)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"This Parquet file is damaged ({error}). Export it again.") from error

    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        names = [
            field.name for field in metadata.schema.to_arrow_schema() if not pa.types.is_nested(field.type)
        ]
        # Text stays in its dictionary, so that a value repeated a million times is held once.
        file = pq.ParquetFile(pa.BufferReader(data), metadata=metadata, read_dictionary=names)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"This Parquet file is damaged or cut off ({error}). Export it again.") from error
    at_most(metadata.num_rows, MOST_ROWS, "rows")
    at_most(metadata.num_rows * len(names), MOST_CELLS, "cells")
    at_most(
        sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups)),
        MOST_BYTES,
        "bytes",
    )
    return names, _numbered(chunks())


def _workbook(data: bytes, options: ReadingOptions) -> Table:
    import openpyxl

    def rows(name: str) -> Iterator[Row]:
        try:
            yield from enumerate(shown_rows(book[name], never_calculated), 1)
        except (zipfile.BadZipFile, zlib.error, SyntaxError, ValueError) as error:
            raise InputError(f"The sheet {name!r} is damaged ({error}). Save it again.") from error

    try:
        parts = zipfile.ZipFile(io.BytesIO(data))
        at_most(sum(part.file_size for part in parts.infolist()), MOST_BYTES, "bytes")
        never_calculated = b'fullCalcOnLoad="1"' in parts.read("xl/workbook.xml")
        # Its warnings are about styles and extensions, which do not affect values.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, zlib.error, SyntaxError, KeyError, OSError) as error:
        raise InputError("This is not a whole .xlsx workbook. Save it as .xlsx or CSV.") from error
    names = [sheet.title for sheet in book.worksheets]
    if options.sheet is not None and options.sheet not in names:
        raise InputError(
            f"--sheet: there is no {options.sheet!r}. The sheets are {', '.join(map(repr, names))}."
        )
    tables = {name: _under_header(rows(name), options) for name in names if options.sheet in (None, name)}
    found = {name: table for name, table in tables.items() if table}
    if len(found) > 1:
        raise InputError(
            f"Several sheets hold a table: {', '.join(map(repr, found))}. Choose one with --sheet NAME."
        )
    if not found:
        raise _no_header(options)
    return found.popitem()[1]


def _text(data: bytes, options: ReadingOptions) -> Table:
    from bs4.dammit import UnicodeDammit

    if not data:
        raise InputError("It is empty. It needs a header, and forecasts under it.")
    at_most(data.count(b"\n"), MOST_ROWS, "lines")
    # A byte-order mark, then these in order. Detectors that go by likelihood garble some valid UTF-8.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    known = str(text.original_encoding).startswith(("utf-", "windows-1252"))
    if (
        not known
        or text.contains_replacement_characters
        or not text.unicode_markup
        or "\0" in text.unicode_markup
    ):
        raise InputError("This is not text, Excel or Parquet. Save it as CSV in UTF-8.")
    utf8 = text.unicode_markup.encode()
    del text

    def rows(separator: str, strict: bool) -> Iterator[Row]:
        lines = io.TextIOWrapper(io.BytesIO(utf8), "utf-8-sig", newline="")
        reader, last = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 0
        try:
            for cells in reader:
                yield last + 1, tuple(cells)  # The garbage collector soon stops tracking a tuple of text.
                last = reader.line_num
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"line {last + 1}: a quotation mark is not closed properly ({error})."
                ) from error

    for separator in _SEPARATORS:
        if found := _under_header(rows(separator, strict=False), options):
            checked = _in_line(rows(separator, strict=True), found[0], options, utf8.endswith((b"\n", b"\r")))
            return _under_header(checked, options) or ([], iter([]))
    raise _no_header(options)


def _in_line(
    rows: Iterator[Row], header: Sequence[str], options: ReadingOptions, ended: bool
) -> Iterator[Row]:
    """The same rows, and then a refusal if one lacks cells, unless the file drops empty ones by habit."""
    layout, width = Layout.of(header, options), len(header)
    first_forecast = layout.roles.get("probability", min(layout.others, default=width))
    whole, padded, short = 0, False, []
    for row in rows:
        yield row
        line, cells = row
        if len(cells) >= width:
            whole, padded = whole + 1, padded or not cells[-1]
        elif whole and len(cells) > first_forecast and any(cells[1:]):
            short.append(row)
    if not ended and whole > 1 and 1 < len(cells) < width and short in ([], [row]):
        raise InputError(
            f"line {line}, starting {cells[0]!r:.60}: the file stops in the middle of this row, so it "
            "may be cut off. Export it again, or complete the row."
        )
    # Where a forecaster comes last, no stray date or outcome would give a shift away.
    risky = padded or (layout.is_wide and width - 1 in layout.others)
    if short and whole > 2 and (len(short) == 1 or (risky and 10 * len(short) < whole)):
        line, cells = short[0]
        raise InputError(
            f"line {line}, starting {cells[0]!r:.60}: it has {len(cells)} cells where other rows have "
            f"{width}, so its values may be in the wrong columns. Add a separator for each empty cell."
        )


def _no_header(options: ReadingOptions) -> InputError:
    return InputError(
        f"None of the first {_ROWS_ABOVE_HEADER} lines is a header with a column "
        f"{options.columns.get('question', 'question')!r}. "
        "Name yours with --question NAME. Columns may be separated by commas, semicolons, tabs or |."
    )


def _under_header(rows: Iterator[Row], options: ReadingOptions) -> Table | None:
    for _, cells in islice(rows, _ROWS_ABOVE_HEADER):
        if is_header(cells, options):
            return cells, _chunks(rows, len(cells))
    return None


def _chunks(rows: Iterator[Row], width: int) -> Iterator[pd.DataFrame]:
    cells_seen = 0
    while batch := list(islice(rows, max(1, _CELLS_AT_ONCE // width))):
        at_most(cells_seen := cells_seen + len(batch) * width, MOST_CELLS, "cells")
        cells = [row if len(row) == width else _fitted(line, row, width) for line, row in batch]
        yield pd.DataFrame(np.array(cells, dtype=object), index=[line for line, _ in batch], dtype=object)


def _fitted(line: int, row: Sequence[Any], width: int) -> list[Any]:
    if any(cell is not None and str(cell).strip() for cell in row[width:]):
        raise InputError(
            f"line {line}, starting {row[0]!r:.60}: it has {len(row)} cells, and the header has {width}. "
            "Put quotation marks around any value that holds the separator, such as a decimal comma."
        )
    return [*row[:width], *[""] * (width - len(row))]
