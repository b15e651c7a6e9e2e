"""Finds the phases in a folder."""

from pathlib import Path

from .findings import Checker


def is_receipt(path: Path) -> bool:
    return path.match("receipt-*.json") and path.is_file()


def find_phases(check: Checker, folder: Path) -> list[Path]:
    """Return the folder if it is one phase, else its subfolders; report whatever else is there."""
    if (folder / "manifest.json").is_file() or (folder / "summaries.parquet").is_file():
        return [folder]
    phases = []
    for entry in sorted(folder.iterdir()):
        if entry.name == ".unfinished" and entry.is_dir():
            for left in sorted(entry.iterdir()):
                check.fail("is unfinished; run it again to resume", phase=left.name, file=str(left))
        elif entry.is_dir():
            phases.append(entry)
        elif entry.name != ".lock" and not is_receipt(entry):
            check.fail("does not belong in a folder of ledgers", file=str(entry))
    if not phases:
        check.fail("holds no finished ledger")
    return phases
