"""The files that the commands write."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.files import require_folder, write_together
from crowdworth.panels.pooling import Pooled, Predicted
from crowdworth.panels.teams import Team
from crowdworth.report.as_json import pooled_json
from crowdworth.report.page import render

# How each file starts, in this release and earlier ones. One that starts otherwise is the user's.
_OPENINGS = {
    "pooled.csv": r"question,(option,)?probability,n_forecasters,n_effective(,lower,upper)?\n",
    "left-out.csv": r"line,question,forecaster,reason(,file)?\n",
    "forecasters.csv": r"forecaster,group,group_size,stability,weight,resolved,open,log_loss,note[,\n]",
    "model.json": r"\{format:crowdworth-model,",
    "summary.json": r"\{\s*format: crowdworth-summary,",
    "report.html": r"(?s)<!doctype html>.*<title>Crowd report: ",
    "team.csv": r"forecaster,size,log_loss,lower,upper,excess,excess_lower,excess_upper(,cost)?\n",
}
FILES = tuple(_OPENINGS)[:-1]
PREDICTED, TEAM = FILES[:2], ("team.csv",)
# A spreadsheet runs a cell that starts like a formula, unless it is a plain number.
_FORMULA = r"^(?![-+]?\d+(?:\.\d+)?$)([-=+@\t\r])"


def check_destination(out: Path, names: Iterable[str], sources: Sequence[Path] = ()) -> None:
    """Refuse a folder where these files cannot go, or would replace the input or a user's own."""
    require_folder(out)
    for path in (out / name for name in names):
        if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
            raise InputError(f"--out: writing {path} would replace the input. Choose another folder.")
        if path.is_symlink() or (path.exists() and not _is_ours(path)):
            raise InputError(
                f"--out: {path} is not as crowdworth wrote it. Move it, or choose another folder."
            )


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(re.match(_OPENINGS[path.name], file.read(2000).replace('"', "")))


def write_results(result: Predicted | Team, out: Path | str, source: str = "your table") -> list[Path]:
    """Write the files that the commands write, and return their paths.

    Parameters
    ----------
    result : Pooled, Predicted or Team
        What `pool_crowd`, `predict_crowd` or `choose_team` returned.
    out : path
        The folder. Earlier results there are replaced. Any other file in the way raises `InputError`.
    source : str
        What the report calls the input.
    """
    if isinstance(result, Team):
        texts = {"team.csv": _csv(result.members)}
    else:
        texts = {"pooled.csv": _csv(result.probabilities), "left-out.csv": _csv(result.panel.left_out)}
    if isinstance(result, Pooled):
        texts |= {"forecasters.csv": _csv(result.forecasters), "model.json": result.pool.to_json()}
        texts |= {"summary.json": pooled_json(result), "report.html": render(result, source)}
    check_destination(Path(out), texts)
    write_together(Path(out), texts)
    return [Path(out, name) for name in texts]


def _csv(table: pd.DataFrame) -> str:
    names = table.columns.intersection(["question", "option", "forecaster", "file"])
    inert = {name: table[name].astype("str").str.replace(_FORMULA, r"'\1", regex=True) for name in names}
    # A lone carriage return ends a row for readers, but the writer does not always quote it.
    has_return = any(column.str.contains("\r").any() for column in inert.values())
    text = table.assign(**inert).to_csv(
        index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    )
    # Without the mark, Excel would garble accents. Plain ASCII needs none, and suits more programs so.
    return text if text.isascii() else "\ufeff" + text
