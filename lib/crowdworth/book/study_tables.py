"""The study's results as tables for people to read."""

import json
from collections.abc import Iterable

import pandas as pd

from crowdworth.book.glue import glue_download, glue_table
from crowdworth.pools.catalogue import LABELS, difference_label
from crowdworth.runs.results import Cell, Results, partition_label
from crowdworth.study.scores import SCORES

_CELL = {"partition": "Crowd", "true_overlap": "ρ", "strength": "a", "train": "M"}
_DIAGNOSTICS = {
    "beta": "Mean β",
    "alpha": "Mean α",
    "overlap_estimate": "Mean estimated ρ",
    "group_count": "Mean groups",
    "exact_recoveries": "Exact recoveries",
    "pair_error": "Pair error",
    "sum_opposite": "Sum opposite",
    "sum_ties": "Sum ties",
    "opposite_margin": "Oracle's margin",
    "scalar_opposite": "Discount opposite",
    "scalar_ties": "Discount ties",
    "groups_opposite": "Groups opposite",
    "groups_ties": "Groups ties",
    "repaired": "Repaired",
    "repaired_share": "Share repaired",
    "gap_closed": "Gap closed",
    "gap_status": "Gap status",
}


def score_table(cell: Cell) -> pd.DataFrame:
    """Each method's mean scores, its regret, and the spread of its log loss between repetitions."""
    names = {
        "method": "Method",
        "log_loss": "Log loss",
        "brier": "Brier",
        "regret": "Regret",
        "log_loss_sd": "SD of log loss",
    }
    return cell.table("methods").replace({"method": LABELS})[list(names)].rename(columns=names)


def gate_table(cell: Cell, digits: int) -> pd.DataFrame:
    """Each gate's contrast, requirement and verdict."""
    rows = []
    for gate in cell.table("gates").itertuples():
        contrast = cell.contrast(gate.method, gate.against)
        rows.append(
            {
                "Difference in log loss": difference_label(gate.method, gate.against),
                "Mean": contrast["mean"],
                f"{100 * contrast['level']:g}% interval": _interval(contrast, digits),
                "Gate": f"upper end < {gate.below:g}",
                "Result": "passed" if gate.passed else "failed",
            }
        )
    return pd.DataFrame(rows or [{"Gate": "none declared"}])


def contrast_table(contrasts: Iterable[tuple[Cell, str, str]], digits: int) -> pd.DataFrame:
    """A row for each (cell, method, baseline): the difference in log loss, with its interval."""
    rows = []
    for cell, method, against in contrasts:
        contrast = cell.contrast(method, against)
        crowd = f"{partition_label(cell.crowd.partition)}, overlap {cell.crowd.overlap:g}"
        rows.append(
            {
                "Cell": f"{crowd}, {cell.config.train:,} questions",
                "Difference in log loss": difference_label(method, against),
                "Mean": _number(contrast["mean"], digits),
                f"{100 * contrast['level']:g}% interval": _interval(contrast, digits),
            }
        )
    return pd.DataFrame(rows)


def recovery_table(cell: Cell) -> pd.DataFrame:
    """How well a stage 3 cell's groups were found, and how often each learner opposed the oracle."""
    found = cell.diagnostics
    discount, groups = found["scalar_opposite"], found["groups_opposite"]
    figures = {
        "Fits that found the groups exactly": f"{found['exact_recoveries']:.0f} of {cell.config.repetitions}",
        "Mean estimated overlap": f"{found['overlap_estimate']:.5f}",
        "The discount's regret": f"{cell.score('scalar', 'regret'):.6f}",
        "Share of that which the groups remove": f"{found['gap_closed']:.2%}",
        "Questions on which the discount opposes the oracle": (
            f"{discount:,} ({discount / cell.test_questions:.2%})"
        ),
        "Of those, repaired by the groups": f"{found['repaired']:,} ({found['repaired_share']:.2%})",
        "Questions on which the groups oppose the oracle": f"{groups:,} ({groups / cell.test_questions:.4%})",
        "Exact ties": f"{found['scalar_ties'] + found['groups_ties']:,}",
    }
    values = ["n/a" if "nan" in text else text for text in figures.values()]
    return pd.DataFrame({"Figure": list(figures), "Value": values})


def gates_passed(passed: pd.Series) -> str:
    """How many, in words that can follow "they pass"."""
    if len(passed) == 2:
        return ["neither gate", "only one of the two gates", "both gates"][passed.sum()]
    return f"{passed.sum()} of {len(passed)} gates"


def glue_appendix(prefix: str, results: Results) -> None:
    """Export every cell's scores, contrasts and diagnostics as tables, and every fit as CSV."""
    methods, contrasts = results.table("methods"), results.table("contrasts")
    methods["column"] = methods["method"].map(LABELS)
    contrasts["column"] = [difference_label(*pair) for pair in contrasts[["method", "against"]].to_numpy()]
    contrasts["text"] = [
        f"{_number(row['mean'], 6)} {_interval(row, 6)}" for row in contrasts.to_dict("records")
    ]
    for metric in SCORES:
        glue_table(f"{prefix}_{metric}", _by_cell(methods, metric), display=False)
        of_metric = contrasts[contrasts["metric"] == metric]
        glue_table(f"{prefix}_{metric}_contrasts", _by_cell(of_metric, "text"), display=False)
    glue_table(f"{prefix}_spread", _by_cell(methods, "log_loss_sd"), display=False)
    diagnostics = _readable(results.table("cells")).rename(columns=_DIAGNOSTICS)
    digits = {name: {"Exact recoveries": 0, "Mean groups": 2}.get(name, 4) for name in diagnostics}
    glue_table(f"{prefix}_diagnostics", diagnostics, digits, display=False)
    glue_download(f"{prefix}_fits", _every_fit(results))
    glue_download(f"{prefix}_contrasts", results.table("contrasts"))


def _every_fit(results: Results) -> pd.DataFrame:
    states = results.table("fits").dropna(axis="columns", how="all")
    for name in states.columns.intersection(["correlations", "groups", "weights"]):
        states[name] = states[name].map(lambda values: json.dumps(values.tolist()), na_action="ignore")
    summaries, key = results.table("summaries"), ["phase", "condition", "repetition"]
    further = states.columns.difference([*summaries.columns, "overlap"])
    return summaries.merge(states[[*key, *further]], on=key)


def _by_cell(table: pd.DataFrame, value: str) -> pd.DataFrame:
    key = ["phase", "condition"]
    wide = table.pivot(index=key, columns="column", values=value)[table["column"].unique()]
    return _readable(table[[*key, *_CELL]].drop_duplicates().join(wide, on=key))


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    settings = {name: table[name].map("{:g}".format) for name in ("true_overlap", "strength")}
    return table.assign(**settings).drop(columns=["phase", "condition"]).rename(columns=_CELL)


def _number(value: float, digits: int) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def _interval(contrast: pd.Series | dict, digits: int) -> str:
    return f"[{_number(contrast['lower'], digits)},\u00a0{_number(contrast['upper'], digits)}]"
