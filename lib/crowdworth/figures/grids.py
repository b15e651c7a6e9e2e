"""Figures that compare many cells."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from crowdworth.figures.style import FAINT, INK, canvas, label_ends, styled
from crowdworth.pools.catalogue import COLOURS


@styled
def regret_map(bands: Mapping[str, pd.DataFrame]) -> Figure:
    """Regret by crowd and overlap: a band of panels for each table, a panel for each training size.

    Each table holds one method's rows of `Results.table("methods")`. Cells show thousandths of a nat.
    """
    bands = {title: _with_crowd_names(table) for title, table in bands.items() if len(table)}
    heights = [1.15 + 0.27 * table["crowd"].nunique() for table in bands.values()]
    figure = canvas(sum(heights))
    norm = PowerNorm(0.6, 0, max(0.001, *(table["regret"].max() for table in bands.values())))
    parts = figure.subfigures(len(bands), squeeze=False, height_ratios=heights)[:, 0]
    for part, (title, table) in zip(parts, bands.items(), strict=True):
        part.suptitle(title, x=0.01, ha="left", size="medium", weight="bold")
        panels = part.subplots(1, table["train"].nunique(), sharey=True, squeeze=False)[0]
        for axes, (train, rows) in zip(panels, table.groupby("train"), strict=True):
            grid = rows.pivot_table("regret", "crowd", "true_overlap").reindex(table["crowd"].unique())
            axes.imshow(grid.clip(lower=0), cmap="Purples", norm=norm, aspect="auto")
            for (row, column), regret in np.ndenumerate(grid.to_numpy()):
                text = "" if np.isnan(regret) else f"{1000 * regret:z.{0 if regret >= 0.00995 else 1}f}"
                colour = "white" if norm(max(regret, 0)) > 0.6 else INK
                axes.text(column, row, text.replace("-", "−"), ha="center", va="center", size=8, color=colour)
            axes.set_xticks(range(grid.shape[1]), [f"{overlap:g}" for overlap in grid.columns], size=8.5)
            axes.set_yticks(range(len(grid)), grid.index, size=9)
            axes.set(title=f"{train:,} questions", xlabel="Overlap")
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
    return figure


def _with_crowd_names(table: pd.DataFrame) -> pd.DataFrame:
    names = table["partition"].map(lambda label: label if "+" in label else f"n = {label}")
    if table["strength"].nunique() > 1:
        names += table["strength"].map(", a = {:g}".format)
    return table.assign(crowd=names).sort_values("strength", kind="stable")


@styled
def regret_by_training_size(contrasts: pd.DataFrame) -> Figure:
    """A method's loss minus the oracle's, with intervals: one line for each partition in `contrasts`."""
    figure = canvas(3.7)
    axes, ends = figure.subplots(), []
    axes.axhline(0, color=FAINT)
    for at, (partition, rows) in enumerate(contrasts.groupby("partition", sort=False)):
        colour, style = COLOURS[rows["method"].iloc[0]], ["o-", "s:", "^--"][at % 3]
        axes.fill_between(rows["train"], rows["lower"], rows["upper"], color=colour, alpha=0.15, linewidth=0)
        axes.plot(rows["train"], rows["mean"], style, color=colour)
        ends.append((rows["mean"].iloc[-1], partition, colour))
    sizes = contrasts["train"].unique()
    axes.set(xscale="log", xlabel="Training questions", ylabel="Regret (nats)")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    label_ends(axes, ends)
    return figure
