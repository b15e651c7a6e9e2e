"""Open a file, or a data frame, as a header and chunks of rows. A file's kind is told from its contents."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import narwhals as nw
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from narwhals.typing import IntoFrame

from crowdworth.errors import InputError
from crowdworth.tables.header import CELLS_AT_ONCE, Table, in_slices
from crowdworth.tables.refusals import quoted
from crowdworth.tables.settings import (
    MOST_BYTES,
    MOST_CELLS,
    MOST_ROWS,
    ReadingOptions,
    at_most,
    fits_unpacked,
    unpacked_limit,
)
from crowdworth.tables.text import open_text
from crowdworth.tables.workbook import open_workbook

_GZIP, _ZIP, _PARQUET, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl", ".ndjson"}
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, RuntimeError)


def open_table(source: Path | IntoFrame, options: ReadingOptions) -> Table:
    if isinstance(source, pd.DataFrame):
        return _frame(source)
    if not isinstance(source, Path):
        return _frame(_from_arrow(nw.from_native(source).lazy().collect().to_arrow()))
    try:
        at_most(source.stat().st_size, MOST_BYTES, "bytes")
        with source.open("rb") as file:
            data = _bounded(file, MOST_BYTES)
        limit = unpacked_limit(len(data))
        if data.startswith(_GZIP):
            data = _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)), limit)
        if data.startswith(_ZIP):
            data = _unzipped(data, limit)
        if data.startswith(_ZIP) and _unzipped(data, limit) is not data:
            raise InputError("This is a zip within a zip. Unpack it.")
    except zipfile.BadZipFile as error:
        raise InputError(f"This is not a whole zip or workbook ({error}). Save it again.") from error
    except _DAMAGED as error:
        raise InputError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    if data.startswith(_OLD_EXCEL):
        raise InputError("This is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    if data.startswith(_PARQUET):
        return _parquet(data, limit)
    return (open_workbook if data.startswith(_ZIP) else open_text)(data, options)


def _bounded(file: IO[bytes] | gzip.GzipFile, limit: int) -> bytes:
    data = file.read(limit + 1)
    fits_unpacked(len(data), limit)
    return data


def _unzipped(data: bytes, limit: int) -> bytes:
    """The one table in a zip. A workbook is a zip too, and stays as it is."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    fits_unpacked(sum(part.file_size for part in archive.infolist()), limit)
    if {"xl/workbook.xml", "[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return data
    files = [PurePosixPath(part.filename) for part in archive.infolist() if not part.is_dir()]
    files = [path for path in files if not path.name.startswith(".")]
    tables = [path for path in files if path.suffix.lower() in _TABLE_SUFFIXES] or files
    if len(tables) != 1:
        raise InputError(
            f"This zip should hold one table, and holds {quoted(map(str, tables), 10) or 'nothing'}. Unpack "
            "it, and name the files."
        )
    with archive.open(next(name for name in archive.namelist() if PurePosixPath(name) == tables[0])) as file:
        return _bounded(file, limit)


def _frame(frame: pd.DataFrame) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    elif frame.index.names == [None] and not frame.index.equals(pd.RangeIndex(len(frame))):
        frame = frame.reset_index(names="", allow_duplicates=True)
    return Table(list(frame.columns), _numbered(in_slices(frame)))


def _numbered(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Lines as a spreadsheet would number them, with the header first."""
    line = 2
    for chunk in chunks:
        yield chunk.set_axis(pd.RangeIndex(line, line + len(chunk)))
        line += len(chunk)


def _from_arrow(table: Any) -> pd.DataFrame:
    # As floats, long ids beside a null would be rounded into one another.
    plain = pa.table(list(map(_plain, table.columns)), table.schema.names)
    return plain.to_pandas(integer_object_nulls=True, use_threads=False)


def _plain(column: Any) -> Any:
    if pa.types.is_time(column.type):  # Python's times of day cannot hold nanoseconds.
        return column.cast(pa.string())
    # A batch comes with its file's whole dictionary, which is worth keeping only if its entries are long.
    is_coded = isinstance(column, pa.DictionaryArray) and pa.types.is_string(column.type.value_type)
    is_short = is_coded and (pc.max(pc.binary_length(column.dictionary)).as_py() or 0) < 100
    return column.dictionary_decode() if is_short else column


def _parquet(data: bytes, limit: int) -> Table:
    import pyarrow.parquet as pq

    def chunks() -> Iterator[pd.DataFrame]:
        try:
            step = max(1, CELLS_AT_ONCE // max(len(names), 1))
            yield from map(_from_arrow, file.iter_batches(step, columns=names, use_threads=False))
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"This Parquet file is damaged ({error}). Export it again.") from error

    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        fields = [field for field in metadata.schema.to_arrow_schema() if not pa.types.is_nested(field.type)]
        names = [field.name for field in fields]
        # Text stays in its dictionary, so that a value repeated a million times is held once.
        file = pq.ParquetFile(pa.BufferReader(data), metadata=metadata, read_dictionary=names)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"This Parquet file is damaged or cut off ({error}). Export it again.") from error
    at_most(metadata.num_rows, MOST_ROWS, "rows")
    at_most(metadata.num_rows * len(names), MOST_CELLS, "cells")
    fixed = sum(field.type.byte_width for field in fields if pa.types.is_fixed_size_binary(field.type))
    stored = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    fits_unpacked(max(stored, fixed * metadata.num_rows), limit)
    return Table(names, _numbered(chunks()))
