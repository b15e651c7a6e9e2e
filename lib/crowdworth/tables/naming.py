"""Forecasters who are named by their files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from crowdworth.tables.refusals import TableError
from crowdworth.tables.values import one_spelling

_EXTENSIONS = re.compile(r"(?i)(\.(csv|tsv|txt|xlsx|parquet|jsonl?|ndjson|gz|zip))+$")


def forecasters_from(sources: Sequence[Any], kind: str | None) -> Any:
    """An array with each source's forecaster, by its "file" or its "folder"; or None."""
    if kind is None:
        return None
    if not all(isinstance(source, Path) for source in sources):
        raise TableError("--forecaster-from needs files. Give a data frame a forecaster column.")
    # Not `resolve`: a link goes by its own name.
    paths = [Path(os.path.normpath(source.absolute())) for source in sources]
    names = {
        "file": [_EXTENSIONS.sub("", path.name) for path in paths],
        "folder": [path.parent.name for path in paths],
    }
    (other,) = set(names) - {kind}
    if len(set(names[kind])) == 1 < len(set(names[other])):
        raise TableError(
            f"--forecaster-from {kind} gives every file the one forecaster {names[kind][0]!r}, so they "
            f"would pass for updates of each other. Use --forecaster-from {other}.",
            forecaster_from=other,
        )
    return pd.array(list(map(one_spelling, names[kind])), "str")
