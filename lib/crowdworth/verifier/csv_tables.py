"""Checks the five CSV tables against the confirmed summaries."""

from pathlib import Path

import numpy as np

from .bootstrap import bootstrap_seed, resampled_means
from .cell_diagnostics import GROUP_FIELDS, SUM_FIELDS, Series, check_cell
from .declaration import METHODS, METRICS, Cell, Design
from .findings import Checker
from .table import Table

# For each rival of the learner: the log-loss interval's upper end, and the scale of its tolerance.
UpperEnds = dict[str, tuple[float, float]]


def _check_scores(table: Table, design: Design, cell: Cell, series: Series) -> None:
    for method in design.methods(cell):
        for repetition in range(design.repetitions):
            if found := table.claim(cell.name, str(repetition), method):
                check, stored = found
                for metric in METRICS:
                    check.value(metric, stored[metric], float(series[f"{metric}_{method}"][repetition]))
                    check.findings.counts["scores"] += 1


def _check_methods(table: Table, design: Design, cell: Cell, series: Series) -> None:
    for method in design.methods(cell):
        if found := table.claim(cell.name, method):
            check, stored = found
            for metric in METRICS:
                scores = series[f"{metric}_{method}"]
                spread = float(scores.std(ddof=1)) if len(scores) > 1 else None
                check.value(metric, stored[metric], float(scores.mean()))
                check.value(f"{metric}_sd", stored[f"{metric}_sd"], spread)
            regret = series[f"log_loss_{method}"] - series["log_loss_oracle"]
            check.value("regret", stored["regret"], float(regret.mean()))


def _check_contrasts(table: Table, design: Design, cell: Cell, series: Series) -> UpperEnds:
    pairs = [(design.learner, rival) for rival in design.methods(cell) if rival != design.learner]
    if design.stage == 3:
        pairs.append(("scalar", "oracle"))
    upper_ends = {}
    for metric in METRICS:
        differences = [series[f"{metric}_{method}"] - series[f"{metric}_{rival}"] for method, rival in pairs]
        means = resampled_means(bootstrap_seed(design, cell, metric), differences)
        for (method, rival), paired, resampled in zip(pairs, differences, means, strict=True):
            primary = metric == "log_loss" and rival in ("arithmetic_mean", "independent")
            level = design.level if design.stage > 1 or primary else 0.95
            lower, upper = np.quantile(resampled, [(1 - level) / 2, (1 + level) / 2]).tolist()
            # Scaling by the differences leaves no room to nudge an exact zero past a gate.
            scale = float(np.abs(paired).max())
            if metric == "log_loss" and method == design.learner:
                upper_ends[rival] = upper, scale
            if found := table.claim(cell.name, metric, method, rival):
                check, stored = found
                check.value("level", stored["level"], level)
                for name, value in (("mean", float(paired.mean())), ("lower", lower), ("upper", upper)):
                    check.value(name, stored[name], value, scale)
                check.findings.counts["intervals"] += 1
    return upper_ends


def _check_gates(table: Table, design: Design, cell: Cell, upper_ends: UpperEnds) -> None:
    for rival, below in design.gates:
        if rival in upper_ends and (found := table.claim(cell.name, design.learner, rival)):
            check, stored = found
            upper, scale = upper_ends[rival]
            check.value("below", stored["below"], below, abs(below))
            # The stored end, once confirmed, decides: the last bit can fall on either side.
            if check.value("upper", stored["upper"], upper, scale):
                upper = stored["upper"]
            if stored["passed"] is not (upper < below):
                check.differs("passed", stored["passed"], upper < below)
            check.findings.counts["gates"] += 1


def check_analysis(check: Checker, folder: Path, design: Design, by_cell: dict[str, Series]) -> None:
    def table(name: str, keys: tuple[str, ...], fields: tuple[str, ...], rows_per_cell: int) -> Table:
        return Table(check, folder / f"{name}.csv", keys, fields, rows_per_cell * len(design.conditions))

    scores = table("scores", ("repetition", "method"), METRICS, len(METHODS) * design.repetitions)
    methods = table("methods", ("method",), (*METRICS, "log_loss_sd", "brier_sd", "regret"), len(METHODS))
    interval_fields = ("level", "mean", "lower", "upper")
    contrasts = table("contrasts", ("metric", "method", "against"), interval_fields, 2 * len(METHODS))
    gates = table("gates", ("method", "against"), ("upper", "below", "passed"), len(design.gates))
    cells = table("cells", (), GROUP_FIELDS if design.stage == 3 else SUM_FIELDS, 1)
    for cell in design.conditions:
        series = by_cell[cell.name]
        _check_scores(scores, design, cell, series)
        _check_methods(methods, design, cell, series)
        _check_gates(gates, design, cell, _check_contrasts(contrasts, design, cell, series))
        if found := cells.claim(cell.name):
            check_cell(*found, series, design.stage)
    for finished in (scores, methods, contrasts, gates, cells):
        finished.report_unclaimed()
