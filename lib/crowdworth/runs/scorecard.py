"""Our value for each figure that the study printed, and whether the two agree to the printed digits."""

import re
from collections.abc import Callable
from fnmatch import fnmatch

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdworth.runs.published import published_digests, published_values
from crowdworth.runs.results import Cell, Results
from crowdworth.study.formulas import effective_count
from crowdworth.study.simulator import Crowd

PILOT = "source-inference-development-v1"
AGREES, DIFFERS, CHANGED = "agrees", "DIFFERS", "not the published run"

_NINE_AND_ONE = logit(np.array([0.6] * 9 + [0.1]))
_WORKED_EXAMPLES: dict[str, Callable[[], float]] = {
    "effective count, n=10, overlap 0.5": lambda: effective_count([10], 0.5),
    "independent pool of nine reports of 0.6 and one of 0.1": lambda: expit(_NINE_AND_ONE.sum()),
    "the same reports, each source counted once": lambda: expit(Crowd((9, 1), 1).posterior(_NINE_AND_ONE)),
}
_COUNTS = {
    "cells": "cells",
    "fits": "fits",
    "test questions": "test_questions",
    "training and test questions": "questions",
    "test predictions": "predictions",
}
_OPPOSITES = {
    "summed logits": "sum_opposite",
    "scalar": "scalar_opposite",
    "inferred_groups": "groups_opposite",
}
# A pattern for each kind of quantity; its groups become the function's further arguments.
_CELL_QUANTITIES: dict[str, Callable[..., float]] = {
    r"(log loss|brier): (\w+)": lambda cell, metric, method: cell.score(method, metric.replace(" ", "_")),
    r"(\w+) - (\w+): (mean|lower|upper)": lambda cell, a, b, part: cell.contrast(a, b)[part],
    r"(.+) opposite to oracle: count": lambda cell, who: cell.diagnostics[_OPPOSITES[who]],
    r"(.+) opposite to oracle: percent": lambda cell, who: (
        100 * cell.diagnostics[_OPPOSITES[who]] / cell.test_questions
    ),
    r"of those repaired: count": lambda cell: cell.diagnostics["repaired"],
    r"of those repaired: percent": lambda cell: 100 * cell.diagnostics["repaired_share"],
    r"gap closed: percent": lambda cell: 100 * cell.diagnostics["gap_closed"],
    r"exact recoveries": lambda cell: cell.diagnostics["exact_recoveries"],
    r"mean estimated overlap": lambda cell: cell.diagnostics["overlap_estimate"],
    r"exact zero ties": lambda cell: cell.diagnostics["scalar_ties"] + cell.diagnostics["groups_ties"],
    r"repetition (\d+) .*: alpha": lambda cell, at: cell.table("summaries")["alpha"][int(at)],
    r"repetition (\d+) .*: (\w+) - (\w+)": lambda cell, at, a, b: cell.differences(a, b)[int(at)],
}


class ReproductionError(Exception):
    """A published config gave a value other than the published one."""


def scorecard(results: Results) -> pd.DataFrame:
    """The published values with two more columns: `ours`, rounded alike, and `verdict`.

    A value is compared only if every phase behind it ran with its published config.
    """
    card = published_values()
    ours, verdicts = [], []
    for pattern, condition, quantity, published in card.itertuples(index=False):
        phases = [p for p in results.phases if fnmatch(p.config.phase, pattern) and p.config.phase != PILOT]
        needed = {name for name in published_digests() if fnmatch(name, pattern) and name != PILOT}
        comparable = {p.config.phase for p in phases} == needed and all(p.published for p in phases)
        try:
            value = _our_value(Results(phases), pattern, condition, quantity)
        except LookupError:
            if comparable:
                raise
            value = np.nan  # A changed config may lack the cell or the repetition.
        ours.append("n/a" if np.isnan(value) else f"{value:.{len(published.partition('.')[2])}f}")
        verdicts.append((AGREES if ours[-1] == published else DIFFERS) if comparable else CHANGED)
    return card.assign(ours=ours, verdict=verdicts)


def require_agreement(card: pd.DataFrame) -> None:
    """Raise if any compared value differs."""
    wrong = card[card["verdict"] == DIFFERS]
    if len(wrong):
        raise ReproductionError(f"{len(wrong)} published values were not reproduced:\n{wrong.to_string()}")


def _our_value(results: Results, pattern: str, condition: str, quantity: str) -> float:
    if not pattern:
        return _WORKED_EXAMPLES[quantity]()
    if condition:
        return _cell_value(results.phases[0].cell(condition), quantity)
    if quantity.startswith("zero-overlap cells"):
        return len(results.all_singletons())
    return results.counts()[_COUNTS[quantity]]


def _cell_value(cell: Cell, quantity: str) -> float:
    for pattern, compute in _CELL_QUANTITIES.items():
        if match := re.fullmatch(pattern, quantity):
            return compute(cell, *match.groups())
    raise KeyError(quantity)
