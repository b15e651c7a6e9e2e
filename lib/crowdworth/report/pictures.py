"""The report's figures, as images that need no file of their own."""

import warnings
from base64 import b64encode
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from crowdworth.figures.calibration import calibration
from crowdworth.figures.crowd import backtest_chart, correlation_map
from crowdworth.figures.timeline import timeline
from crowdworth.panels.backtesting import Backtest
from crowdworth.panels.pooling import Pooled

# In inches: narrow enough that the labels can still be read on a phone.
_WIDTH = 4.8
# Real text leaves every script to the reader's fonts, and a fixed salt makes the bytes repeatable.
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "crowdworth",
    "svg.image_inline": True,
    "text.usetex": False,
}
_QUESTIONS_PER_BIN = 20


def pictures(pooled: Pooled) -> dict[str, str]:
    """A data URL for each of `map`, `time`, `calibration` and `backtest` that there is the data to draw."""
    figures = {}
    with mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        # Our font only measures the names.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        if (
            not pooled.pool.too_early_
            and np.isfinite(
                pooled.correlations.to_numpy(float)[np.triu_indices(len(pooled.correlations), 1)]
            ).any()
        ):
            groups = pooled.forecasters.set_index("forecaster")["group"]
            figures["map"] = correlation_map(pooled.correlations, groups, width=_WIDTH)
        if len(pooled.counts_over_time):
            figures["time"] = timeline(pooled.counts_over_time, pooled.weights_over_time, width=_WIDTH)
        if pooled.backtest:
            figures["calibration"] = _calibration(pooled.backtest)
            figures["backtest"] = backtest_chart(pooled.backtest, width=_WIDTH)
        return {name: _data_url(figure) for name, figure in figures.items()}


def _calibration(backtest: Backtest) -> Figure:
    shown = backtest.predictions.filter(["crowd_pool", "arithmetic_mean"])
    bins = min(max(len(shown) // _QUESTIONS_PER_BIN, 3), 10)
    log_odds = {method: shown[method].to_numpy() for method in shown}
    return calibration(log_odds, backtest.outcomes.to_numpy(), bins, width=_WIDTH)


def _data_url(figure: Figure) -> str:
    svg = BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
