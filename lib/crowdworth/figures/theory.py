"""Figures that explain the model."""

from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from crowdworth.figures.style import INK, MUTED, canvas, label_ends, styled
from crowdworth.pools.catalogue import COLOURS
from crowdworth.study.formulas import effective_count
from crowdworth.study.simulator import Crowd


@styled
def effective_count_curves(overlaps: Sequence[float], largest: int, example: Crowd) -> Figure:
    """The effective count against crowd size, one line for each overlap."""
    figure = canvas(3.9)
    axes, sizes, ends = figure.subplots(), np.arange(1, largest + 1), []
    top = 1.15 * max(effective_count([largest], overlap) for overlap in overlaps)
    for overlap, colour in zip(
        overlaps, mpl.colormaps["cividis"](np.linspace(0.6, 0, len(overlaps))), strict=True
    ):
        counts = [effective_count([size], overlap) for size in sizes]
        axes.plot(sizes, counts, color=colour)
        ends.append((counts[-1], f"overlap {overlap:g}", colour))
    axes.plot(sizes, sizes, color=MUTED, linestyle=":")
    axes.annotate("no overlap", (0.93 * top, 0.93 * top), (8, 0), textcoords="offset points", color=MUTED)
    worth = effective_count(example.partition, example.overlap)
    axes.plot(example.size, worth, "o", color=INK)
    axes.annotate(
        f"{example.size} count as {worth:.2f}", (example.size, worth), (4, 7), textcoords="offset points"
    )
    axes.set(xlim=(0, largest), ylim=(0, top), xlabel="Forecasters", ylabel="Effective number of forecasts")
    label_ends(axes, ends)
    return figure


@styled
def wrong_way_plane(crowd: Crowd, forecasts: np.ndarray) -> Figure:
    """Questions by what the first group says and what the rest say, shaded where the sum misleads.

    The shading is exact when the rest all carry one weight, as they do in a crowd of two groups.
    """
    first = max(1, min(crowd.partition[0], crowd.size - 1))
    others = slice(min(first, crowd.size - 1), None)
    x, y = forecasts[:, :first].mean(axis=1), forecasts[:, others].mean(axis=1)
    wrong = forecasts.sum(axis=1) * crowd.posterior(forecasts) < 0
    reach = max(1.05 * np.quantile(np.abs([x, y]), 0.995), 0.1)
    edge = np.array([-reach, 0, reach])
    summed = -edge * first / len(crowd.weights[others])
    exact = -edge * crowd.weights[:first].sum() / crowd.weights[others].sum()

    figure = canvas(4.9)
    axes = figure.subplots()
    axes.fill_between(edge, summed, exact, color=COLOURS["independent"], alpha=0.12, linewidth=0)
    axes.scatter(x[~wrong], y[~wrong], s=7, color="#b0b0b0", linewidth=0)
    label = f"The sum points the wrong way ({wrong.mean():.0%} of these questions)"
    axes.scatter(x[wrong], y[wrong], s=9, color=COLOURS["independent"], linewidth=0, label=label)
    axes.plot(edge, summed, color=COLOURS["independent"], label="The sum, at any discount, says 50%")
    axes.plot(edge, exact, color=COLOURS["oracle"], linestyle="--", label="The oracle says 50%")
    rest = "the lone forecaster" if crowd.size - first == 1 else "the others (mean)"
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    axes.set(xlabel=f"Mean log odds of the group of {first}", ylabel=f"Log odds of {rest}")
    figure.legend(loc="outside upper left", markerscale=2)
    return figure


@styled
def correlation_maps(matrices: Mapping[str, np.ndarray]) -> Figure:
    """Correlation matrices side by side, on one scale."""
    figure = canvas(3.5)
    panels = figure.subplots(1, len(matrices), squeeze=False)[0]
    for axes, (title, matrix) in zip(panels, matrices.items(), strict=True):
        count = len(matrix)
        image = axes.imshow(
            matrix, cmap="RdBu_r", vmin=-1, vmax=1, extent=(0.5, count + 0.5, count + 0.5, 0.5)
        )
        axes.set(title=title, xlabel="Forecaster")
        axes.spines[:].set_visible(False)
        if count <= 12:
            axes.set(xticks=range(1, count + 1), yticks=range(1, count + 1))
            for (row, column), value in np.ndenumerate(matrix):
                text = f"{value:z.2f}".replace("0.", ".").replace("1.00", "1").replace("-", "−")
                colour = "white" if abs(value) > 0.6 else INK
                axes.text(column + 1, row + 1, text, ha="center", va="center", size=6.5, color=colour)
    figure.colorbar(image, ax=panels, shrink=0.75, label="Correlation", ticks=[-1, 0, 1])
    return figure
