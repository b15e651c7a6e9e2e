"""Locks and the verifier's receipts, for a notebook."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from crowdworth import verifier
from crowdworth.book.phases import load_designs
from crowdworth.errors import CheckFailed
from crowdworth.shipped import CONFIGS
from crowdworth.study.runs.lock import Lock
from crowdworth.study.runs.results import Results


def lock_history(name: str) -> pd.DataFrame:
    """The entries of a lock in `configs/`."""
    return pd.DataFrame(
        {"Date": entry.date[:10], "Reason": entry.reason, "To rerun": ", ".join(entry.rerun) or "nothing"}
        for entry in Lock.read(CONFIGS / name).entries
    )


def lock_status(name: str, patterns: Iterable[str]) -> str:
    changed = Lock.read(CONFIGS / name).differences(load_designs(*patterns))
    return f"Changed since it was locked: {', '.join(changed)}." if changed else "This copy matches the lock."


def verified(results: Results, receipts: Path) -> pd.DataFrame:
    """What the verifier checked in each phase. A failure raises, and so stops the build."""
    receipt = verifier.verify([phase.folder for phase in results.phases], receipt_folder=receipts)
    if not receipt.passed:
        raise CheckFailed(receipt.summary())
    return pd.DataFrame(receipt.phases).sort_values("stage", kind="stable")
