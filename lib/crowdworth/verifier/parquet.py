"""Reads Parquet a few rows at a time, wherever its row groups end."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .findings import LedgerError


def require_columns(stored: list[str], expected: Iterable[str]) -> None:
    if odd := sorted(set(stored) ^ set(expected)):
        raise LedgerError(f"{'has the unknown' if odd[0] in stored else 'lacks the'} column {odd[0]!r}")
    if len(set(stored)) < len(stored):
        raise LedgerError("repeats a column")


def batches(path: Path, columns: Iterable[str], rows: int, batch_size: int) -> Iterator[pa.RecordBatch]:
    with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        require_columns(file.schema_arrow.names, columns)
        if file.metadata.num_rows != rows:
            raise LedgerError(f"has {file.metadata.num_rows:,} rows, but the config declares {rows:,}")
        yield from file.iter_batches(batch_size, use_threads=False)


def records(path: Path, columns: Iterable[str], rows: int, batch_size: int) -> Iterator[dict[str, Any]]:
    for batch in batches(path, columns, rows, batch_size):
        yield from batch.to_pylist()


class RowReader:
    """Hands out a file's rows in runs of a chosen length."""

    def __init__(self, source: Iterator[pa.RecordBatch]) -> None:
        self._source = source
        self._rest = next(source)

    def take(self, count: int) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Yield the next `count` rows in pieces, each with its offset in the run."""
        offset = 0
        while offset < count:
            if not len(self._rest):
                self._rest = next(self._source)
            piece = self._rest.slice(0, count - offset)
            self._rest = self._rest.slice(len(piece))
            yield offset, piece
            offset += len(piece)
