"""The study's results for a notebook: computed once, and kept under the hash of what decides them."""

import fnmatch
import os
from pathlib import Path
from typing import Any

from crowdworth.book.exports import STUDY
from crowdworth.book.glue import glue_run_status, glue_values
from crowdworth.errors import InputError
from crowdworth.runs import runner
from crowdworth.runs.design import Design, result_key
from crowdworth.runs.published import published_digests
from crowdworth.runs.results import Cell, Phase, Results, partition_label
from crowdworth.shipped import CONFIGS

# The published phases behind each part of the study.
PARTS = {
    "stage1": "production-primary-*",
    "stage2": "exploratory-stress-*",
    "stage3": "source-inference-primary-*",
    "grid": "source-inference-sensitivity-*",
}


def results_folder() -> Path:
    return Path(os.environ.get("CROWDWORTH_RESULTS") or CONFIGS.parent / "results")


def load_designs(*patterns: str, seed: int | None = None) -> list[Design]:
    """The designs in `configs/` that match. `seed` replaces theirs."""
    designs = []
    for pattern in patterns:
        paths = sorted(CONFIGS.glob(pattern))
        if not paths:
            raise InputError(f"No file in configs/ matches {pattern}")
        designs += [Design.load(path, seed) for path in paths]
    return designs


def run_phases(*patterns: str, seed: int | None = None, part: str | None = None) -> Results:
    """Run those designs, or find them already run, and tell the book if any is not as published.

    `part` names the one of `PARTS` that they stand for, so that passages can rest on it alone.
    """
    phases = []
    for design in load_designs(*patterns, seed=seed):
        out = results_folder() / result_key(design.hashes())[:16]
        runner.run([design], out)
        phases.append(Phase(out / design.config.phase))
    changed = {phase.config.phase for phase in phases if not phase.published}
    if part:
        changed |= {phase.config.phase for phase in phases} ^ set(
            fnmatch.filter(published_digests(), PARTS[part])
        )
    reason = f"The settings of {', '.join(sorted(changed))} differ from the study's."
    glue_run_status(not changed, reason, STUDY, *[part] if part else [])
    return Results(phases)


def glue_design(prefix: str, cell: Cell) -> None:
    """Keep a cell's settings for the prose, as `PREFIX_overlap` and so on."""
    design: dict[str, Any] = {
        "partition": partition_label(cell.crowd.partition),
        "size": cell.crowd.size,
        "overlap": cell.crowd.overlap,
        "strength": cell.crowd.strength,
        "train": cell.config.train,
        "test": cell.config.test,
        "repetitions": cell.config.repetitions,
        "level": cell.config.level,
        "questions": cell.test_questions,
    }
    glue_values(**{f"{prefix}_{name}": value for name, value in design.items()})


def glue_contrast(prefix: str, cell: Cell, method: str, against: str) -> None:
    """Keep a log-loss contrast for the prose, as `PREFIX`, `PREFIX_lower` and `PREFIX_upper`."""
    mean, lower, upper = cell.contrast(method, against)[["mean", "lower", "upper"]]
    glue_values(**{prefix: mean, f"{prefix}_lower": lower, f"{prefix}_upper": upper})
