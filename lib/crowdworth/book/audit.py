"""Locks and the verifier's receipts, for a notebook."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crowdworth import verifier
from crowdworth.book.glue import glue_run_status
from crowdworth.errors import CheckFailed
from crowdworth.pools.catalogue import LABELS
from crowdworth.runs.lock import Lock
from crowdworth.runs.lockable import Lockable
from crowdworth.runs.results import Results
from crowdworth.shipped import CONFIGS

POOL_RESULTS = "pools"


def lock_history(name: str) -> pd.DataFrame:
    """The entries of a lock in `configs/`."""
    return pd.DataFrame(
        {"Date": entry.date[:10], "Reason": entry.reason, "To rerun": ", ".join(entry.rerun) or "nothing"}
        for entry in Lock.read(CONFIGS / name).entries
    )


def lock_status(name: str, lockables: Sequence[Lockable]) -> str:
    changed = Lock.read(CONFIGS / name).differences(lockables)
    return f"Changed since it was locked: {', '.join(changed)}." if changed else "This copy matches the lock."


def glue_frozen_status(name: str, trial: Lockable, results: str) -> None:
    """Tell the book whether a trial's settings (as `results`) and the pools (as "pools") are as locked."""
    entry, phase = Lock.read(CONFIGS / name).entries[-1], trial.config.phase
    glue_run_status(entry.has_settings_of(trial), f"The settings of {phase} differ from its lock.", results)
    glue_run_status(bool(entry.predictions), f"{name} holds no reference predictions.", POOL_RESULTS)
    moved = ", ".join(LABELS.get(who, f"the {who}") for who in entry.moved(trial.predictions()))
    glue_run_status(not moved, f"Predictions differ from the frozen ones: {moved}.", POOL_RESULTS)


def verified(results: Results, receipts: Path) -> pd.DataFrame:
    """What the verifier checked in each phase. A failure raises, and so stops the build."""
    receipt = verifier.verify([phase.folder for phase in results.phases], receipt_folder=receipts)
    if not receipt.passed:
        raise CheckFailed(receipt.summary())
    return pd.DataFrame(receipt.phases).sort_values("stage", kind="stable")
