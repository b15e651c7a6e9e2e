"""Checks a cell's row of diagnostics."""

from typing import Any

import numpy as np

from .findings import ROUNDING, TOLERANCE, Checker, is_number
from .summaries import SIGN_COUNTS

_MEANS = ("beta", "alpha", "overlap_estimate", "group_count", "pair_error")
SUM_FIELDS = ("beta", "sum_opposite", "sum_ties", "opposite_margin")
GROUP_FIELDS = (*_MEANS, "exact_recoveries", *SIGN_COUNTS, "repaired_share", "gap_closed", "gap_status")
Series = dict[str, np.ndarray]


def _status(regret: float) -> str:
    return "undefined" if regret <= 0 else "unstable" if regret < 0.001 else "stable"


def check_gap(check: Checker, stored: dict[str, Any], series: Series) -> None:
    scalar, groups, oracle = (series[f"log_loss_{name}"] for name in ("scalar", "inferred_groups", "oracle"))
    gap, left = float((scalar - oracle).mean()), float((groups - oracle).mean())
    noise = ROUNDING * float(max(scalar.max(), groups.max(), oracle.max()))
    # Equal losses leave no gap, however they are summed.
    doubt = 0 if np.array_equal(scalar, oracle) else noise
    closed = stored["gap_closed"]
    if stored["gap_status"] not in [_status(gap + shift) for shift in (-doubt, 0, doubt)]:
        check.differs("gap_status", stored["gap_status"], _status(gap))
    elif stored["gap_status"] == "undefined":
        check.value("gap_closed", closed, None)
    # Multiplied out, since dividing by a tiny gap would magnify rounding without limit.
    elif not (
        is_number(closed)
        and abs((1 - closed) * gap - left) <= (noise + TOLERANCE * abs(gap)) * (1 + abs(1 - closed))
    ):
        check.differs("gap_closed", closed, 1 - left / gap if gap else None)


def check_cell(check: Checker, stored: dict[str, Any], series: Series, stage: int) -> None:
    """In `series`, NaN stands for a value confirmed as not applicable."""
    expected: dict[str, Any]
    if stage == 3:
        expected = {name: int(series[name].sum()) for name in SIGN_COUNTS}
        expected |= {
            name: None if np.isnan(series[name][0]) else float(series[name].mean()) for name in _MEANS
        }
        recovered, opposite = series["exact_recovery"], expected["scalar_opposite"]
        expected["exact_recoveries"] = None if np.isnan(recovered[0]) else int(recovered.sum())
        expected["repaired_share"] = expected["repaired"] / opposite if opposite else None
        check_gap(check, stored, series)
    else:
        expected = {name: int(series[name].sum()) for name in ("sum_opposite", "sum_ties")}
        expected["beta"] = float(series["beta"].mean())
        margins = float(np.nansum(series["opposite_margin"] * series["sum_opposite"]))
        expected["opposite_margin"] = margins / expected["sum_opposite"] if expected["sum_opposite"] else None
    for name, value in expected.items():
        check.value(name, stored[name], value)
