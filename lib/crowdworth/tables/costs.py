"""What each forecaster costs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.formats import open_table
from crowdworth.tables.header import key_of
from crowdworth.tables.refusals import quoted
from crowdworth.tables.settings import ReadingOptions
from crowdworth.tables.values import as_text, numbers


def read_costs(source: Any, forecasters: pd.Index) -> pd.Series:
    """From a mapping or a table, which may list others too."""
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["forecaster", "cost"], dtype=object)
    try:
        return _costs(Path(source) if isinstance(source, str) else source, forecasters)
    except InputError as error:
        raise InputError(f"--costs: {error}") from error


def _costs(source: Any, forecasters: pd.Index) -> pd.Series:
    table = open_table(source, ReadingOptions(only=["cost"]))
    keys = [key_of(str(name)) for name in table.header]
    if not {"forecaster", "cost"} <= set(keys):
        raise InputError(f"it needs the columns 'forecaster' and 'cost', and has {quoted(table.header)}.")
    cells = pd.concat(
        [
            pd.DataFrame(columns=range(len(keys))),
            *(part.set_axis(range(len(keys)), axis=1) for part in table.chunks),
        ]
    )
    names, texts = (as_text(cells[keys.index(key)]) for key in ("forecaster", "cost"))
    texts = texts.set_axis(names)[names.isin(forecasters).to_numpy()]
    if len(absent := forecasters.difference(texts.index)):
        raise InputError(f"there is no cost for {quoted(absent)}. Give everyone one, even if it is 0.")
    # 1,200 could be either of two numbers.
    costs = numbers(texts.str.strip("$€£¥ ")).mask(
        texts.str.contains(r"[1-9]\d*,\d{3}\b") | texts.str.contains("%")
    )
    if (wrong := ~np.isfinite(costs) | (costs < 0)).any():
        found = ", ".join(f"{text!r:.40} for {name!r:.60}" for name, text in texts[wrong].head(10).items())
        raise InputError(f"each should be a plain number from 0, such as 1200 or 0.5, but there is {found}.")
    each = costs.groupby(level=0)
    if len(twice := each.nunique().loc[lambda count: count > 1]):
        raise InputError(f"there are two costs for {quoted(twice.index)}. Keep one.")
    return each.first()
