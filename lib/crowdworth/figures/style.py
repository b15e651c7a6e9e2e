"""One look for every figure."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")

INK, MUTED, FAINT = "#222222", "#707070", "#d9d9d9"
WIDTH = 7.2
_SETTINGS: Any = {
    "font.size": 10.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
}


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in the house style, leaving the caller's Matplotlib settings alone."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with mpl.rc_context(_SETTINGS):
            return draw(*args, **kwargs)

    return in_style


def use_style() -> None:
    """Make the house style Matplotlib's default, for figures that a notebook draws itself."""
    mpl.rcParams.update(_SETTINGS | {"figure.figsize": (WIDTH, 3.2), "figure.constrained_layout.use": True})


def canvas(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def label_ends(axes: Axes, labels: list[tuple[float, str, Any]], gap: float = 0.065) -> None:
    """Write each (y, text, colour) just right of the axes, nudged apart by `gap` of their height."""
    axes.autoscale_view()
    to_fraction = axes.transScale + axes.transLimits
    x, last = axes.get_xlim()[1], -np.inf
    for y, text, colour in sorted(labels, key=lambda label: label[0]):
        last = max(to_fraction.transform((x, y))[1], last + gap)
        axes.text(1.01, last, text, color=colour, va="center", parse_math=False, transform=axes.transAxes)
