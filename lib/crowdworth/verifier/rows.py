"""Checks one split's stored rows against the regenerated questions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .declaration import METHODS, Cell
from .findings import Checker, LedgerError
from .parquet import RowReader
from .questions import Draws

LABELS = ("condition", "repetition", "split", "stream_seed", "stream_split")
ROW_COLUMNS = (*LABELS, "question", "outcome", "forecasts", *METHODS)


@dataclass(frozen=True)
class Sample:
    forecasts: np.ndarray
    outcomes: np.ndarray
    predictions: dict[str, np.ndarray]


def _numbers(name: str, column: pa.Array) -> np.ndarray:
    """Nulls become NaN, which agrees with nothing."""
    if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        raise LedgerError(f"column {name!r} holds {column.type}, not numbers")
    return column.to_numpy(zero_copy_only=False)


def _well_formed(
    check: Checker, piece: pa.RecordBatch, offset: int, constants: dict[str, Any], size: int
) -> bool:
    expectations = [(name, piece[name], value) for name, value in constants.items()]
    expectations.append(("length of forecasts", pc.list_value_length(piece["forecasts"]), size))
    for name, column, expected in expectations:
        if expected is None and column.null_count == len(column):
            continue
        if expected is None or pc.unique(column).to_pylist() != [expected]:
            row, stored = next((i, v) for i, v in enumerate(column.to_pylist()) if v != expected)
            return check.differs(name, stored, expected, row=offset + row)
    return True


def check_rows(
    check: Checker, reader: RowReader, cell: Cell, labels: tuple[Any, ...], methods: list[str], draws: Draws
) -> Sample | None:
    """Return the stored sample if it is the regenerated one. Its predictions are not yet checked."""
    count = len(draws.outcomes)
    constants = dict(zip(LABELS, labels, strict=True)) | {m: None for m in METHODS if m not in methods}
    columns = {name: np.empty(count) for name in ("question", "outcome", *methods)}
    forecasts = np.empty((count, cell.size))
    sound = True
    # A bad piece does not end the loop, so that the next split starts at its own first row.
    for offset, piece in reader.take(count):
        sound = sound and _well_formed(check, piece, offset, constants, cell.size)
        if sound:
            rows = slice(offset, offset + len(piece))
            forecasts[rows] = _numbers("forecasts", piece["forecasts"].flatten()).reshape(-1, cell.size)
            for name, column in columns.items():
                column[rows] = _numbers(name, piece[name])
    typical_forecast = 2 * cell.strength * (cell.strength + 1)
    if not (
        sound
        and check.column("question", columns.pop("question"), np.arange(count), 0)
        and check.column("outcome", columns.pop("outcome"), draws.outcomes, 0)
        and check.column("forecasts", forecasts, draws.forecasts(cell), typical_forecast)
    ):
        return None
    check.findings.counts["rows"] += count
    return Sample(forecasts, draws.outcomes, columns)
