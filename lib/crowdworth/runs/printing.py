"""A finished phase's answer, as plain text for a terminal."""

import pandas as pd

from crowdworth.runs.results import Phase

_HEADINGS = {
    "arithmetic_mean": "mean",
    "independent": "sum",
    "scalar": "discount",
    "inferred_groups": "groups",
    "oracle": "oracle",
}


def answer(phase: Phase) -> str:
    """A row of scores for each cell, and then a row for each gate."""
    config = phase.config
    title = f"Mean test log loss after {config.train:,} questions; repetitions: {config.repetitions:,}"
    parts = [title, _as_text(_scores(phase))]
    if config.gates:
        parts += [
            f"Gates: the {100 * config.level:g}% interval must end below the limit",
            _as_text(_gates(phase)),
        ]
    return "\n".join(parts)


def _scores(phase: Phase) -> pd.DataFrame:
    losses = phase.table("methods").pivot_table("log_loss", "condition", "method", sort=False)
    table = losses.filter(list(_HEADINGS)).rename(columns=_HEADINGS).map("{:.5f}".format)
    if phase.config.stage == 3:
        recoveries = phase.table("cells").set_index("condition")["exact_recoveries"].dropna()
        table["recovered"] = recoveries.map(lambda count: f"{count:.0f}/{phase.config.repetitions}")
    return table.reset_index()


def _gates(phase: Phase) -> pd.DataFrame:
    gates = phase.table("gates")
    return pd.DataFrame(
        {
            "condition": gates["condition"],
            "difference": gates["method"].replace(_HEADINGS) + " - " + gates["against"].replace(_HEADINGS),
            "upper end": gates["upper"].map("{:.6f}".format),
            "limit": gates["below"].map("{:g}".format),
            "result": gates["passed"].map({True: "passed", False: "FAILED"}),
        }
    )


def _as_text(table: pd.DataFrame) -> str:
    widths = [1 + len(heading) for heading in table]
    return table.to_string(index=False, na_rep="n/a", col_space=widths)
