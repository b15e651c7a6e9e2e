"""Figures for the worlds that break the study's assumptions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from crowdworth.figures.style import FAINT, MUTED, canvas, styled
from crowdworth.pools.catalogue import COLOURS, LABELS
from crowdworth.robustness.verdicts import OURS, STUDYS


def best_other_peers(summary: pd.DataFrame) -> pd.DataFrame:
    """Each cell's row of least regret, apart from CrowdPool's and the study's learner's."""
    others = summary[~summary["method"].isin([OURS, STUDYS])]
    return others.loc[others.groupby(["world", "train"], sort=False)["regret"].idxmin()]


@styled
def regret_by_world(summary: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    """Mean regrets with intervals: a row for each world in `titles`, and a panel for each history."""
    series = [
        (summary[summary["method"] == OURS], LABELS[OURS], COLOURS[OURS], "o"),
        (summary[summary["method"] == STUDYS], f"{LABELS[STUDYS]} (the study's)", COLOURS[STUDYS], "s"),
        (best_other_peers(summary), "Best other peer", MUTED, "^"),
    ]
    histories, places = summary["train"].unique(), np.arange(len(titles))
    figure = canvas(1.3 + 0.36 * len(titles))
    panels = figure.subplots(1, len(histories), sharex=True, sharey=True, squeeze=False)[0]
    for axes, train in zip(panels, histories, strict=True):
        for place in places[::2]:
            axes.axhspan(place - 0.5, place + 0.5, color=FAINT, alpha=0.35, linewidth=0)
        for offset, (table, label, colour, marker) in zip((-0.25, 0, 0.25), series, strict=True):
            rows = table[table["train"] == train].set_index("world").loc[list(titles)]
            axes.hlines(places + offset, rows["lower"], rows["upper"], color=colour, linewidth=1.3)
            axes.plot(rows["regret"], places + offset, marker, color=colour, label=label)
        axes.set(xscale="log", title=f"{train:,} resolved questions", xlabel="Regret (nats; less is better)")
        axes.set_yticks(places, list(titles.values()))
        axes.set_ylim(len(titles) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
