"""What a notebook calls to hand its numbers, figures, tables and status to the book.

Numbers travel inside the notebook, where nbval checks them. Files are written only during a build,
into the folder that the build names, so they never swell the committed notebooks.
"""

import json
import os
import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import myst_nb
import numpy as np
import pandas as pd
from IPython import display as ipython
from matplotlib.figure import Figure

from crowdworth.book.exports import (
    ALT_TEXT_FIELD,
    EXPORTS_VARIABLE,
    FINDING_FIELD,
    STATUS_FILE,
    STUDY,
    figure_id,
)
from crowdworth.book.markdown import DEFAULT_DIGITS, markdown_table

FIGURE_DPI = 150
SIGNIFICANT_DIGITS = 9
DECIMAL_PLACES = 12
# With no date and no random ids, equal figures give equal files. Publishers ask for TrueType (42) fonts.
_VECTOR_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_VECTOR_SETTINGS: Any = {"svg.hashsalt": "crowdworth", "pdf.fonttype": 42}


def glue_values(**values: float | str | np.generic) -> None:
    """Keep numbers or strings for the `glue:text` role, without displaying them."""
    for key, value in values.items():
        plain = value.item() if isinstance(value, np.generic) else value
        if not isinstance(plain, int | float | str):
            raise TypeError(f"{key} must be a number or a string, not {type(value).__name__}")
        myst_nb.glue(key, _without_noise(plain) if isinstance(plain, float) else plain, display=False)


def show(alt: str) -> None:
    """Like `plt.show`, but with a description for those who cannot see the figure."""
    _display("figure", plt.gcf(), alt)


def glue_figure(key: str, figure: Figure, alt: str, finding: str | None = None) -> None:
    """Display and close `figure`, and export it as `glued/KEY.png` with `alt` stored inside the file.

    `finding` is the part of the alt text that is true only of the published results.
    """
    png = _display(key, figure, alt, finding)
    if path := _export_path(key, ".png"):
        path.write_bytes(png)


def glue_table(
    key: str, frame: pd.DataFrame, digits: int | Mapping[str, int] = DEFAULT_DIGITS, display: bool = True
) -> None:
    """Display `frame` rounded to `digits` decimals, and export it as `glued/KEY.md`."""
    table = markdown_table(frame, digits)
    if display:
        ipython.display(ipython.Markdown(table))
    if path := _export_path(key, ".md"):
        path.write_text(table + "\n", encoding="utf-8")


def glue_text(key: str, text: str) -> None:
    """Print `text`, and export it as `glued/KEY.txt`."""
    print(text)
    if path := _export_path(key, ".txt"):
        path.write_text(text + "\n", encoding="utf-8")


def glue_download(key: str, frame: pd.DataFrame) -> None:
    """Export `frame` at full precision as `glued/KEY.csv`."""
    if path := _export_path(key, ".csv"):
        frame.to_csv(path, index=False, lineterminator="\n")


def glue_run_status(published: bool, reason: str, *results: str) -> None:
    """Say whether `results`, or else the study's, are as published. If not, their pages show `reason`."""
    if not published:
        print(f"Not the published run: {reason}")
    if folder := os.environ.get(EXPORTS_VARIABLE):
        with Path(folder, STATUS_FILE).open("a", encoding="utf-8") as reports:
            for name in results or [STUDY]:
                print(json.dumps([name, None if published else reason]), file=reports)


def _display(name: str, figure: Figure, alt: str, finding: str | None = None) -> bytes:
    png = BytesIO()
    metadata = {ALT_TEXT_FIELD: alt, FINDING_FIELD: finding, "Software": None}
    figure.savefig(
        png, format="png", dpi=FIGURE_DPI, bbox_inches="tight", facecolor="white", metadata=metadata
    )
    _export_vectors(f"{name}-{figure_id(png.getvalue())}", figure)
    plt.close(figure)
    ipython.display(ipython.Image(png.getvalue(), alt=f"{alt} {finding}" if finding else alt))
    return png.getvalue()


def _export_vectors(key: str, figure: Figure) -> None:
    # The PNG has settled the layout, which is the slow part of saving.
    figure.set_layout_engine("none")
    for kind, metadata in _VECTOR_METADATA.items():
        if path := _export_path(key, f".{kind}"):
            with plt.rc_context(_VECTOR_SETTINGS):
                figure.savefig(
                    path, dpi=FIGURE_DPI, bbox_inches="tight", facecolor="white", metadata=metadata
                )


def _without_noise(value: float) -> float:
    """Drop the last bits, which differ between machines. Adding zero turns -0.0 into 0.0."""
    return round(float(f"{value:.{SIGNIFICANT_DIGITS}g}"), DECIMAL_PLACES) + 0.0


def _export_path(key: str, suffix: str) -> Path | None:
    """Where to write an export, or None outside a build."""
    if not re.fullmatch(r"\w[\w.-]*", key):
        raise ValueError(f"{key!r} names a file, so it may hold only letters, digits, '_', '.' and '-'")
    folder = os.environ.get(EXPORTS_VARIABLE)
    return Path(folder, key + suffix) if folder else None
