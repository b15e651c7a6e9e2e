"""JSON: a list of records, which are numbered from 1, or a record on each line."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.header import Table, in_slices
from crowdworth.tables.refusals import quoted
from crowdworth.tables.settings import MOST_CELLS, at_most

_NEEDS = "It should hold a list of records, or a record on each line."
_AT_ONCE = 5_000
# As where a model's answer was cut off inside an emoji.
_HALF_A_CHARACTER = re.compile(
    r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|(?<!\\u[dD][89abAB]..\\u[dD])[c-fC-F]..)"
)
_IS_LIST = re.compile(r"\s*\[")


def open_records(text: str) -> Table:
    frames, names, count = [], set[str](), 0
    for numbers, rows in _batches(_HALF_A_CHARACTER.sub("\ufffd", text)):
        if set(map(type, rows)) != {dict}:
            raise InputError(f"This JSON holds no table. {_NEEDS}")
        if {dict, list} & set(map(type, chain.from_iterable(map(dict.values, rows)))):
            if not count and len(rows) == 1 and not _IS_LIST.match(text):
                raise InputError(f"This JSON is one object, with the keys {quoted(rows[0])}. {_NEEDS}")
            rows = list(map(_flat, rows))
        names, count = names.union(*rows), count + len(rows)
        at_most(len(names) * count, MOST_CELLS // 5, "cells")
        frames.append(pd.DataFrame(rows, numbers, dtype=object).astype("str"))
    if not names:
        raise InputError(f"This JSON holds no table. {_NEEDS}")
    table = pd.concat(frames)
    return Table(list(table.columns), in_slices(table))


def _batches(text: str) -> Iterator[tuple[list[int], list[Any]]]:
    """Numbers and their records, some thousands at a time."""
    if _IS_LIST.match(text):
        records = _decoded(text, range(1, text.count("\n") + 2))
        numbers = list(range(1, len(records) + 1))
        yield from (
            (numbers[at : at + _AT_ONCE], records[at : at + _AT_ONCE])
            for at in range(0, len(records), _AT_ONCE)
        )
        return
    lines = (
        (number, line)
        for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1)
        if line.strip()
    )
    while batch := dict(islice(lines, _AT_ONCE)):
        records = _decoded("[" + ",\n".join(batch.values()) + "]", list(batch))
        if len(records) != len(batch):
            raise InputError(f"This JSON holds no table. {_NEEDS}")
        yield list(batch), records


def _decoded(text: str, lines: Sequence[int]) -> list[Any]:
    try:
        # Numbers stay as they were typed, so that long ids are not rounded into one another.
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {lines[error.lineno - 1]}: this JSON is no table, or is not whole. {_NEEDS}"
        ) from error
    except RecursionError as error:
        raise InputError(f"This JSON is nested too deeply. {_NEEDS}") from error


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A record within a record gives columns such as `user.id`, and a list is text."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        plain = {prefix + key: str(value) if isinstance(value, list) else value}
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else plain
    return flat
