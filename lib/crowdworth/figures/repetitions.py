"""Figures about one cell's repetitions."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crowdworth.figures.style import FAINT, INK, MUTED, canvas, label_ends, styled
from crowdworth.pools.catalogue import COLOURS, LABELS, difference_label
from crowdworth.runs.results import Cell, partition_label


@styled
def losses_by_repetition(cell: Cell) -> Figure:
    """Log loss in each repetition. The plain sum gets its own panel, since it would flatten the rest."""
    figure, summaries = canvas(4.2), cell.table("summaries")
    panels = figure.subplots(2, sharex=True, height_ratios=[1, 2.6])
    for axes, methods in zip(panels, (["independent"], ["arithmetic_mean", "scalar", "oracle"]), strict=True):
        for method in methods:
            style = "_" if method == "oracle" else "o"
            size = 9 if method == "oracle" else 4.5
            axes.plot(
                summaries["repetition"],
                summaries[f"log_loss_{method}"],
                style,
                color=COLOURS[method],
                markersize=size,
            )
        axes.margins(y=0.15)
        label_ends(axes, [(cell.score(m), LABELS[m], COLOURS[m]) for m in methods], gap=0.09)
    panels[1].set_xlabel("Repetition")
    panels[1].xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.supylabel("Test log loss (nats)", size="medium")
    return figure


@styled
def gates(cell: Cell) -> Figure:
    """Each gate's repetitions, their mean with its interval, and the line to stay under."""
    declared = list(cell.table("gates").itertuples())
    figure = canvas(0.4 + 1.5 * len(declared))
    for at, gate in enumerate(declared):
        axes = figure.add_subplot(len(declared), 1, at + 1)
        contrast, colour = cell.contrast(gate.method, gate.against), COLOURS[gate.method]
        differences = cell.differences(gate.method, gate.against)
        axes.axvline(0, color=FAINT)
        axes.plot(
            differences,
            np.linspace(0.5, 0.9, len(differences)),
            "o",
            color=colour,
            alpha=0.4,
            markeredgewidth=0,
        )
        axes.plot(
            [contrast["lower"], contrast["upper"]],
            [0.22, 0.22],
            "|-",
            color=colour,
            markersize=10,
            markeredgewidth=1.8,
        )
        axes.plot(contrast["mean"], 0.22, "o", color=INK)
        axes.axvline(gate.below, color=INK, linestyle="--", linewidth=1.2)
        verdict = f"gate at {gate.below:g}: {'passed' if gate.passed else 'failed'}"
        axes.annotate(verdict, (gate.below, 0.85), (-6, 0), textcoords="offset points", ha="right")
        axes.set(
            ylim=(0, 1),
            yticks=[0.22, 0.7],
            yticklabels=[f"mean, {100 * contrast['level']:g}% interval", "repetitions"],
        )
        axes.set_title(difference_label(gate.method, gate.against))
        axes.spines["left"].set_visible(False)
        axes.tick_params(left=False)
    figure.supxlabel("Difference in test log loss (nats); left is better", size="medium")
    return figure


@styled
def small_sample_failures(*cells: Cell) -> Figure:
    """Each repetition's regret against its multiplier, with wrong partitions marked."""
    figure = canvas(3.6)
    panels = figure.subplots(1, len(cells), sharex=True, sharey=True, squeeze=False)[0]
    for axes, cell in zip(panels, cells, strict=True):
        fits = cell.table("summaries").assign(regret=cell.differences("inferred_groups", "oracle"))
        wrong = fits["exact_recovery"] == 0
        axes.axhline(0, color=FAINT)
        axes.plot(
            "alpha",
            "regret",
            "o",
            data=fits[~wrong],
            color=COLOURS["inferred_groups"],
            markersize=6,
            alpha=0.75,
        )
        axes.plot("alpha", "regret", "X", data=fits[wrong], color=INK, markersize=9)
        for at in {*fits.index[wrong][:1], fits["regret"].idxmax()}:
            cause = (
                "wrong groups"
                if wrong[at]
                else "right groups"
                if fits["exact_recovery"][at] == 1
                else "worst"
            )
            point = fits["alpha"][at], fits["regret"][at]
            axes.annotate(
                f"repetition {at}:\n{cause}",
                point,
                (8, 8),
                textcoords="offset points",
                va="center",
                color=MUTED,
            )
        crowd = f"{partition_label(cell.crowd.partition)}, overlap {cell.crowd.overlap:g}"
        axes.set(title=f"{crowd}, {cell.config.train:,} questions", xlabel="Fitted multiplier α")
        axes.margins(0.14)
    panels[0].set_ylabel("Regret (nats)")
    return figure
