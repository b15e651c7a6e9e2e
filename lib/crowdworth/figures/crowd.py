"""A real crowd: who errs together, which pool did best, and how a team grows."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from crowdworth.figures.names import name_labels
from crowdworth.figures.style import FAINT, INK, MUTED, canvas, styled
from crowdworth.pools.catalogue import COLOURS

# More names than this would overlap on the map.
MOST_NAMED = 24
_SHADES = LinearSegmentedColormap.from_list("errors", ["#B35806", "#ffffff", "#0B5A94"]).with_extremes(
    bad=FAINT
)


class Scored(Protocol):
    @property
    def scores(self) -> pd.DataFrame: ...


@styled
def correlation_map(correlations: pd.DataFrame, groups: pd.Series) -> Figure:
    """Error correlations, ordered by group, with each group outlined. `groups` is indexed by forecaster."""
    size = len(correlations)
    named = size <= MOST_NAMED
    figure = canvas(6 * (0.82 if named else 1.05), width=6)
    axes = figure.subplots()
    image = axes.imshow(correlations.to_numpy(float), _SHADES, vmin=-1, vmax=1, interpolation="none")
    axes.spines[:].set_visible(True)
    axes.spines[:].set_color(FAINT)
    axes.set(xticks=[], yticks=[], xlabel="The same forecasters, in the same order")
    if named:
        _name_rows(axes, name_labels(correlations.index), 9.5 if size <= 16 else 8.5)
    else:
        axes.set_ylabel(f"{size} forecasters, ordered by group")

    group = groups.loc[correlations.index].to_numpy()
    starts = np.flatnonzero(np.r_[True, group[1:] != group[:-1]])
    for start, members in zip(starts, np.diff(starts, append=size), strict=True):
        if members > 1:
            corner, line = (start - 0.5, start - 0.5), 1.6 if named else 0.8
            axes.add_artist(
                Rectangle(corner, members, members, fill=False, color=INK, lw=line, clip_on=False, zorder=3)
            )

    key = figure.colorbar(image, axes.inset_axes((0.1, 1.04, 0.8, 0.03)), location="top", ticks=[-1, 0, 1])
    key.set_ticklabels(["−1\nopposite", "0\nunrelated", "1\nalike"], fontsize=9.5)
    key.ax.spines[:].set_visible(False)
    return figure


@styled
def backtest_chart(backtest: Scored) -> Figure:
    """Each method's held-out log loss minus CrowdPool's, with its 95% paired interval if it has one."""
    rivals = backtest.scores.query("method != 'crowd_pool'").sort_values("log_loss_difference", kind="stable")
    gap, lower, upper = (rivals[f"log_loss_{part}"].to_numpy() for part in ("difference", "lower", "upper"))
    rows, colours = np.arange(len(rivals)), [COLOURS.get(method, MUTED) for method in rivals["method"]]
    figure = canvas(1.1 + 0.28 * len(rivals))
    axes = figure.subplots()
    axes.axvline(0, color=COLOURS["crowd_pool"], linewidth=1)
    axes.hlines(rows, lower, upper, colours)
    unjudged = np.isnan(lower)
    axes.scatter(gap, rows, 30, np.where(unjudged, "white", colours), edgecolors=colours, zorder=3)
    lower, upper = np.where(unjudged, gap, [lower, upper])

    # One collapsed method would squeeze the close contests into a dot, so it runs off the edge instead.
    ends = np.abs(np.r_[lower, upper])
    reach = 5 * np.median(ends[ends > 0]) if (ends > 0).any() else np.inf
    left, right = max(np.nanmin(np.r_[lower, 0]), -reach), min(np.nanmax(np.r_[upper, 0]), reach)
    margin = 0.06 * (right - left) or 0.01
    axes.set(xlim=(left - margin, right + margin), ylim=(len(rivals) - 0.4, -0.6))
    for row in rows[(gap > right) | (gap < left)]:
        text, x, side = (
            (f"{gap[row]:+.2f} →", right + margin, "right")
            if gap[row] > 0
            else (f"← −{-gap[row]:.2f}", left - margin, "left")
        )
        axes.text(x, row, text, ha=side, va="center", fontsize=9.5, backgroundcolor="white", zorder=4)

    _name_rows(axes, list(rivals["label"]))
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    reading = "too few rare outcomes to judge" if unjudged.all() else "right of 0: CrowdPool did better"
    axes.set_xlabel(f"Log loss minus CrowdPool's\n({reading})", fontsize=9.5)
    return figure


@styled
def team_curves(teams: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each table of a `Team`'s members. A column `rival` is drawn as the best by own score."""
    figure = canvas(3.3)
    for axes, (title, members) in zip(
        figure.subplots(1, len(teams), squeeze=False)[0], teams.items(), strict=True
    ):
        size, colour = members["size"], COLOURS["crowd_pool"]
        axes.axhline(0, color=MUTED, linewidth=1)
        axes.fill_between(
            size, members["excess_lower"], members["excess_upper"], color=colour, alpha=0.15, lw=0
        )
        lines = axes.plot(size, members["excess"], "o-", color=colour, label="The chosen team")
        if "rival" in members:
            lines += axes.plot(
                size, members["rival"], "s--", color="#D55E00", label="The best by their own scores"
            )
        axes.set(title=title, xlabel="Members")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.supylabel("Log loss above the whole crowd's", fontsize=10.5)
    if len(lines) > 1:
        figure.legend(handles=lines, loc="outside upper center", ncols=2)
    return figure


def _name_rows(axes: Axes, labels: list[str], size: float = 9.5) -> None:
    axes.set_yticks(range(len(labels)), labels, parse_math=False, fontsize=size)
    axes.tick_params(axis="y", length=0)
