"""A crowd's count and weights through time."""

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from crowdworth.figures.names import name_labels
from crowdworth.figures.style import FAINT, canvas, label_ends, styled
from crowdworth.pools.catalogue import COLOURS

# Okabe and Ito's darker colours, for the forecasters who are named. The rest are grey.
_NAMED = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00")
_MOST_DRAWN = 30


@styled
def timeline(counts: pd.Series, weights: pd.DataFrame) -> Figure:
    """Both are indexed by date. Those whose weight is ever largest are named."""
    figure = canvas(4.4)
    above, below = figure.subplots(2, sharex=True, height_ratios=[1, 2])
    above.plot(counts.index, counts, "o-", color=COLOURS["crowd_pool"], markersize=3)
    above.set(title="Independent opinions", ylim=(0, 1.15 * counts.max()))
    ranked = weights[weights.abs().max().nlargest(_MOST_DRAWN).index].dropna(axis="columns", how="all")
    below.plot(ranked.index, ranked, color=FAINT, linewidth=1)
    named = list(zip(ranked, name_labels(ranked.columns), _NAMED, strict=False))
    for name, _, colour in named:
        below.plot(ranked.index, ranked[name], color=colour)
    below.set_title("Weights")
    label_ends(
        below, [(ranked[name].dropna().iloc[-1], label, colour) for name, label, colour in named], 0.08
    )
    below.xaxis.set_major_locator(dates := AutoDateLocator(minticks=2, maxticks=7))
    below.xaxis.set_major_formatter(ConciseDateFormatter(dates))
    return figure
