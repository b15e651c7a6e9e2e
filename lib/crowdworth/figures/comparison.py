"""The figure for an experiment of a reader's own."""

from io import BytesIO
from itertools import cycle
from math import ceil
from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from crowdworth.figures.style import WIDTH, styled
from crowdworth.pools.catalogue import METHODS

_COLUMNS = 2
_TITLE_CHARACTERS = 72
_OUR_COLOURS = {method.label: method.colour for method in METHODS.values() if method.pool}
_SPARE_COLOURS = ("#D55E00", "#56B4E9", "#222222", "#CC79A7", "#999999")


class _NotebookFigure(Figure):
    """Jupyter shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := BytesIO(), format="png")
        return png.getvalue()


@styled
def plot_comparison(table: pd.DataFrame) -> Figure:
    """Draw the `table` from `compare`: regret against training size, with a panel for each crowd.

    It needs Matplotlib. A notebook shows the figure that is returned, and its `savefig` writes a file.
    """
    crowds = table.groupby("crowd", sort=False)
    columns = min(_COLUMNS, crowds.ngroups)
    rows = ceil(crowds.ngroups / columns)
    spare = cycle(_SPARE_COLOURS)
    colours = {pool: _OUR_COLOURS.get(pool) or next(spare) for pool in table["pool"].unique()}

    figure = _NotebookFigure(figsize=(WIDTH, 0.8 + 2.7 * rows), layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes in panels[crowds.ngroups :]:
        axes.remove()
    lines = {}
    for axes, (crowd, cells) in zip(panels, crowds, strict=False):
        for pool, line in cells.sort_values("train").groupby("pool"):
            reach = [line["regret"] - line["lower"], line["upper"] - line["regret"]]
            lines[pool] = axes.errorbar(line["train"], line["regret"], reach, marker="o", color=colours[pool])
        sizes = cells["train"].unique()
        axes.set(xscale="log", yscale="log", xlabel="Resolved questions")
        axes.set_title(fill(str(crowd), _TITLE_CHARACTERS // columns), parse_math=False)
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.xaxis.set_minor_locator(NullLocator())
    figure.supylabel("Regret in nats, with 95% intervals", fontsize="medium")
    figure.legend([lines[pool] for pool in colours], list(colours), loc="outside upper center", ncols=3)
    return figure
