"""Figures for our checks of the study's claims."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crowdworth.figures.style import INK, canvas, styled
from crowdworth.pools.catalogue import COLOURS, difference_label


@styled
def among_seeds(runs: pd.DataFrame) -> Figure:
    """For each contrast, a histogram of `mean` over the runs, with a line at the `study`'s value."""
    contrasts = runs.groupby(["stage", "method", "against"], sort=False)
    rows = -(-len(contrasts) // 2)
    figure = canvas(0.4 + 1.9 * rows)
    for at, ((stage, method, against), means) in enumerate(contrasts, 1):
        axes = figure.add_subplot(rows, 2, at)
        axes.hist(means["mean"], 24, color=COLOURS[method], alpha=0.65)
        axes.axvline(study := means["study"].iloc[0], color=INK)
        axes.annotate(
            "the study", (study, 1), (4, -10), xycoords=("data", "axes fraction"), textcoords="offset points"
        )
        axes.set_title(f"Stage {stage}\n{difference_label(method, against)}", size=9.5)
        axes.set(yticks=[], ymargin=0.25)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.spines["left"].set_visible(False)
    figure.supxlabel("An experiment's mean difference in log loss (nats)", size="medium")
    return figure


@styled
def links_by_history(errors: pd.DataFrame) -> Figure:
    """Missed links and recovery against history: a column for each size, a line for each overlap."""
    figure = canvas(4.6)
    panels = figure.subplots(2, errors["size"].nunique(), sharex=True, sharey=True, squeeze=False)
    colours = mpl.colormaps["cividis"](np.linspace(0.7, 0, errors["overlap"].nunique()))
    for column, (size, crowd) in zip(panels.T, errors.groupby("size"), strict=True):
        for at, (overlap, rows) in enumerate(crowd.groupby("overlap")):
            for axes, share in zip(column, ["missed", "recovered"], strict=True):
                style = ["^:", "s--", "o-"][at % 3]
                axes.plot(
                    rows["history"], rows[share], style, color=colours[at], label=f"overlap {overlap:g}"
                )
        column[0].set(title=f"{size} forecasters", xscale="log")
    ticks = errors["history"].unique()[::2]
    panels[0, 0].set_xticks(ticks, map(str, ticks))
    panels[0, 0].minorticks_off()
    panels[0, 0].yaxis.set_major_formatter(PercentFormatter(1))
    panels[0, 0].set_ylabel("True links missed")
    panels[1, 0].set_ylabel("Groups exactly right")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("Resolved questions", size="medium")
    return figure
