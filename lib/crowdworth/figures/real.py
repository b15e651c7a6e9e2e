"""Several real crowds side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crowdworth.figures.style import FAINT, INK, MUTED, canvas, styled
from crowdworth.pools.catalogue import COLOURS


@styled
def counts_chart(counts: pd.DataFrame) -> Figure:
    """Heads against independent forecasts, from `forecasters`, `count`, `lower` and `upper` by crowd."""
    figure = canvas(1.2 + 0.32 * len(counts))
    axes = figure.subplots()
    rows, colour = np.arange(len(counts)), COLOURS["crowd_pool"]
    axes.hlines(rows, 1, counts["forecasters"], FAINT, linewidth=0.8)
    axes.hlines(rows, counts["lower"], counts["upper"], colour, linewidth=2.5)
    axes.plot(counts["count"], rows, "o", color=colour, ms=6, label="Independent forecasts, with interval")
    axes.plot(counts["forecasters"], rows, "o", color=MUTED, mfc="white", ms=6, label="Forecasters")
    ticks = [1, 2, 5, 10, 20, 50, 100]
    axes.set(xscale="log", xlabel="Number (log scale)", ylim=(len(counts) - 0.5, -0.5))
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_yticks(rows, counts.index)
    axes.minorticks_off()
    figure.legend(loc="outside upper right", ncols=2)
    return figure


@styled
def link_margins_chart(margins: Mapping[str, np.ndarray]) -> Figure:
    """For each crowd, the spread of its pairs' correlations minus the threshold for a link."""
    figure = canvas(1.2 + 0.32 * len(margins))
    axes = figure.subplots()
    colour = COLOURS["inferred_groups"]
    for row, values in enumerate(margins.values()):
        least, lower, median, upper, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
        axes.hlines(row, least, most, colour, linewidth=1)
        axes.hlines(row, lower, upper, colour, linewidth=8)
        axes.plot(median, row, "|", color="white", ms=8)
    axes.axvline(0, color=INK, linewidth=1)
    for x, text, side in ((-0.05, "← kept apart", "right"), (0.05, "linked →", "left")):
        axes.text(x, 1.02, text, ha=side, transform=axes.get_xaxis_transform())
    axes.set_yticks(range(len(margins)), list(margins))
    axes.set_ylim(len(margins) - 0.5, -0.5)
    axes.set_xlabel("A pair's correlation minus its threshold\n(range, middle half and median of the pairs)")
    return figure


@styled
def contests_chart(scores: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each crowd's backtest scores, on one scale. A hollow dot's interval includes zero."""
    figure = canvas(3.6)
    panels = figure.subplots(1, len(scores), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, table) in zip(panels, scores.items(), strict=True):
        rivals = table[table["method"] != "crowd_pool"]
        gap, lower, upper = (rivals[f"log_loss_{part}"] for part in ("difference", "lower", "upper"))
        rows, colours = np.arange(len(rivals)), [COLOURS[method] for method in rivals["method"]]
        fills = list(np.where((lower > 0) | (upper < 0), colours, "white"))
        axes.axvline(0, color=COLOURS["crowd_pool"], linewidth=1)
        axes.hlines(rows, lower, upper, colours)
        axes.scatter(gap, rows, 32, facecolors=fills, edgecolors=colours, linewidths=1.4, zorder=3)
        axes.set_yticks(rows, rivals["label"])
        axes.set(title=title, ylim=(len(rivals) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 4, 5, 10]))
        axes.tick_params(axis="y", length=0)
        axes.tick_params(axis="x", labelsize=9)
        axes.spines["left"].set_visible(False)
    figure.supxlabel("Log loss minus CrowdPool's (right of 0: CrowdPool did better)", fontsize=10.5)
    return figure
