"""Refusing a table: where the fault is, and which options are likeliest to get past it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from crowdworth.errors import InputError


class TableError(InputError):
    """`fix` holds the options to change. Those that are mappings add to what was given."""

    def __init__(self, message: str, **fix: Any) -> None:
        super().__init__(message)
        self.fix = fix


class MisnamedError(TableError):
    """Columns are missing, and are probably there under other names."""


class RepeatedError(TableError):
    """Rows that should be one differ, so a column that tells them apart has probably gone unread."""


def located(error: InputError | str, place: str) -> TableError:
    """The same refusal, starting with its place."""
    kind = type(error) if isinstance(error, TableError) else TableError
    return kind(f"{place}: {error}" if place else str(error), **getattr(error, "fix", {}))


def refuse(rows: pd.DataFrame, wrong: Any, cause: str | TableError | Callable[[pd.Series], Any]) -> None:
    """If any row is wrong, raise an error that names the first one's file, line and question."""
    if np.any(wrong):
        row, count = rows.iloc[np.argmax(wrong)], np.count_nonzero(wrong)
        question = f", question {row['question']!r:.80}" if row["question"] else ""
        error = located(
            located(cause(row) if callable(cause) else cause, f"line {row['line']}{question}"), row["file"]
        )
        error.args = (f"{error} ({count:,} rows are like this.)" if count > 1 else str(error),)
        raise error


def line_of(other: pd.Series, row: pd.Series) -> str:
    """Another row's line, in a message about `row`."""
    return f"{other['line']}" + f" of {other['file']}" * (other["file"] != row["file"])


def listed(names: Iterable[Any], most: int = 5) -> str:
    """The first few names, for a sentence."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def quoted(names: Iterable[Any], most: int = 40) -> str:
    return listed((f"{name!r:.60}" for name in names), most)
