"""Pooling by one of the backtest's other methods."""

from dataclasses import replace

import numpy as np

from crowdworth.errors import InputError
from crowdworth.panels.panel import Panel
from crowdworth.pools.catalogue import LABELS, POOLS
from crowdworth.pools.crowd import normalised
from crowdworth.tables.header import key_of

# These do not care who said what, so each question's forecasts can be packed together without the gaps.
_NAMELESS = {"arithmetic_mean", "median", "geometric_odds", "neyman_roughgarden", "extremized", "scalar"}
MOST_CELLS, MOST_COMPARED = 30_000_000, 3_000


def method_named(given: str) -> str:
    """By its name in the results or its label in the report, in any letter case."""
    for name in POOLS:
        if key_of(given) in (key_of(name), key_of(LABELS[name])):
            return name
    raise InputError(f"--method: there is no {given!r}. The methods are {', '.join(POOLS)}.")


def pooled_by(name: str, panel: Panel) -> np.ndarray:
    """Log odds for the open questions, from a fit to the resolved ones."""
    resolved = panel.resolved.sort_index()
    table = panel.sparse(resolved.index.append(panel.open.index))
    if name in _NAMELESS:
        places = np.arange(len(table.values)) - table.spread(table.starts[:-1])
        table = replace(table, columns=places, width=int(table.answered.max()))
    if table.height * table.width > MOST_CELLS or (name not in _NAMELESS and table.width > MOST_COMPARED):
        raise InputError(
            f"--method: {name} can take {MOST_COMPARED:,} forecasters, and {MOST_CELLS:,} questions × "
            "forecasters. Choose some with --only, or use another method."
        )
    past, current = np.split(table.dense(), [len(resolved)])
    try:
        rival = POOLS[name]().fit(past, resolved["outcome"].to_numpy(int), resolved["event"].to_numpy(object))
    except ValueError as error:
        raise InputError(f"--method: {name} cannot learn from this record. {error}") from error
    return normalised(rival.decision_function(current), panel.open) if len(current) else np.zeros(0)
