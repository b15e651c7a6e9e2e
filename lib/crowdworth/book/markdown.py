"""Data frames as Markdown tables, which Jupyter and the book both render."""

import re
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

DEFAULT_DIGITS = 5
MINUS = "−"


def markdown_table(frame: pd.DataFrame, digits: int | Mapping[str, int] = DEFAULT_DIGITS) -> str:
    """Format `frame` without its index. `digits` gives the decimals of all floats, or of each column."""
    decimals = digits if isinstance(digits, Mapping) else dict.fromkeys(frame.columns, digits)
    if unknown := [name for name in decimals if name not in frame.columns]:
        raise ValueError(f"digits names columns that the table lacks: {unknown}")
    rows = [
        [_cell(value, decimals.get(name, DEFAULT_DIGITS)) for name, value in zip(frame, row, strict=True)]
        for row in frame.itertuples(index=False)
    ]
    return tabulate(
        rows,
        headers=[_text(name) for name in frame],
        tablefmt="pipe",
        colalign=[
            "right" if any(map(_is_number, column.dropna())) else "left" for _, column in frame.items()
        ],
        disable_numparse=True,
    )


def as_plain_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A user's own text with its punctuation as character references, so none of it is read as markup."""
    return frame.map(_inert)


def _inert(value: Any) -> Any:
    return (
        re.sub(r"[^\w\s.,-]|_", lambda mark: f"&#{ord(mark[0])};", value) if isinstance(value, str) else value
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _cell(value: Any, decimals: int) -> str:
    if pd.isna(value) is True:
        return "n/a"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not _is_number(value):
        return _text(value)
    # "z" drops the sign of a value that rounds to zero, which may differ between machines.
    return format(value, "," if isinstance(value, Integral) else f"z,.{decimals}f").replace("-", MINUS)


def _text(value: Any) -> str:
    return str(value).replace("|", r"\|").replace("\n", " ")
