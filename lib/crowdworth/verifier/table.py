"""A CSV table whose rows must each be claimed exactly once."""

import csv
from pathlib import Path
from typing import Any

from .findings import Checker, LedgerError
from .parquet import require_columns


def _parse(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return {"": None, "True": True, "False": False}.get(text, text)


class Table:
    def __init__(self, check: Checker, path: Path, keys: tuple[str, ...], fields: tuple[str, ...], rows: int):
        self._check, self._keys, self._fields = check.at(file=path.name), ("condition", *keys), fields
        self._rows: dict[tuple[str, ...], list[tuple[Any, ...]]] = {}
        self._readable = False
        with self._check.reading(), path.open(newline="", encoding="utf-8") as file:
            reader = csv.DictReader(file, strict=True)
            require_columns(list(reader.fieldnames or ()), (*self._keys, *fields))
            # Many rows repeat a label, and one copy of each keeps a large table small.
            labels: dict[str, str] = {}
            for number, row in enumerate(reader, 1):
                if None in row or None in row.values():
                    raise LedgerError(f"line {reader.line_num} is cut off or has too many fields")
                if number > rows + 10_000:
                    raise LedgerError("has far more rows than the config declares")
                key = tuple(labels.setdefault(row[name], row[name]) for name in self._keys)
                self._rows.setdefault(key, []).append(tuple(_parse(row[name]) for name in fields))
            self._readable = True

    def _at(self, key: tuple[str, ...]) -> Checker:
        named = dict(zip(self._keys, key, strict=True))
        cell, repetition = named.pop("condition"), named.pop("repetition", None)
        return self._check.at(cell=cell, repetition=repetition, row=" / ".join(named.values()) or None)

    def claim(self, *key: str) -> tuple[Checker, dict[str, Any]] | None:
        """Take the row with this key, with a checker that names it; report it if it is missing."""
        if not self._readable:
            return None
        if not self._rows.get(key):
            self._at(key).fail("the row is missing")
            return None
        return self._at(key), dict(zip(self._fields, self._rows[key].pop(0), strict=True))

    def report_unclaimed(self) -> None:
        for key, rows in self._rows.items():
            if rows and self._readable:
                self._at(key).fail("the row is doubled, or not declared")
