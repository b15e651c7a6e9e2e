"""The files that `pool` and `predict` write."""

import csv
from pathlib import Path

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.files import require_folder, write_together
from crowdworth.panels.pooling import Pooled, Predicted

FILES = ("pooled.csv", "left-out.csv", "forecasters.csv", "model.json", "report.html")
# A spreadsheet runs a cell that starts like a formula, unless it is a plain number.
_FORMULA = r"^(?![-+]?\d+(?:\.\d+)?$)([-=+@\t\r])"


def check_destination(out: Path, source: Path) -> None:
    """Refuse, before any work, a folder that cannot be written or whose files would replace the input."""
    require_folder(out)
    for name in FILES:
        if (out / name).exists() and source.exists() and (out / name).samefile(source):
            raise InputError(f"--out: writing {out / name} would replace the input. Choose another folder.")


def write_results(result: Predicted, out: Path | str, source: str = "your table") -> list[Path]:
    """Write what `pool_crowd` or `predict_crowd` returned. The report calls the input `source`."""
    texts = {"pooled.csv": _csv(result.probabilities), "left-out.csv": _csv(result.panel.left_out)}
    if isinstance(result, Pooled):
        # Imported here because `predict` has no use for Matplotlib.
        from crowdworth.report.page import render

        texts["forecasters.csv"] = _csv(result.forecasters)
        texts |= {"model.json": result.pool.to_json(), "report.html": render(result, source)}
    write_together(Path(out), texts)
    return [Path(out, name) for name in texts]


def _csv(table: pd.DataFrame) -> str:
    names = table.columns.intersection(["question", "forecaster"])
    inert = {name: table[name].astype("str").str.replace(_FORMULA, r"'\1", regex=True) for name in names}
    # A lone carriage return ends a row for readers, but the writer does not always quote it.
    has_return = any(column.str.contains("\r").any() for column in inert.values())
    return table.assign(**inert).to_csv(
        index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    )
