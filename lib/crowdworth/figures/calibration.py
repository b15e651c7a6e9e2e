"""Do things happen as often as a pool says?"""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.special import expit
from scipy.stats import beta

from crowdworth.figures.style import FAINT, canvas, styled
from crowdworth.pools.catalogue import COLOURS, LABELS


@styled
def calibration(predictions: Mapping[str, np.ndarray], outcomes: np.ndarray, bins: int = 10) -> Figure:
    """One panel for each method's log odds, with 95% Jeffreys intervals for each bin's frequency."""
    figure = canvas(2.9)
    panels = figure.subplots(1, len(predictions), sharey=True, squeeze=False)[0]
    for axes, (method, log_odds) in zip(panels, predictions.items(), strict=True):
        probability = expit(np.asarray(log_odds))
        which = np.minimum((probability * bins).astype(int), bins - 1)
        count = np.bincount(which)
        said, yes = (np.bincount(which, weights)[count > 0] for weights in (probability, outcomes))
        count = count[count > 0]
        axes.plot([0, 1], [0, 1], color=FAINT, linewidth=3)
        axes.vlines(
            said / count, *beta.interval(0.95, yes + 0.5, count - yes + 0.5), COLOURS[method], linewidth=1
        )
        axes.plot(said / count, yes / count, "o-", color=COLOURS[method], linewidth=1.2)
        axes.set_title(LABELS[method], color=COLOURS[method])
        axes.set(aspect="equal", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], xlabel="The pool said")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    panels[0].set_ylabel("It happened")
    return figure
