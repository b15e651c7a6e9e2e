"""Verifies folders of ledgers, in parallel."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from threading import Thread
from typing import Any

from joblib import Parallel, cpu_count, delayed

from .findings import Checker, Failure, Findings
from .folders import find_phases
from .phase import Phase
from .questions import Stream
from .receipt import Receipt
from .separation import claim_streams
from .work_unit import check_repetition

# Fewer rows than this are checked sooner than worker processes start.
_ROWS_WORTH_WORKERS = 20_000
Progress = Callable[[int, int], None]


def _open_phases(folders: list[Path], findings: Findings) -> list[Phase]:
    phases: dict[Path, Phase] = {}
    for folder in folders:
        check = Checker(findings, Failure(file=str(folder)))
        with check.reading():
            for path in find_phases(check, folder):
                if path.resolve() not in phases:
                    phases[path.resolve()] = Phase(path.absolute(), named_by_phase=path != folder)
    owners: dict[Stream, str] = {}
    for phase in phases.values():
        if phase.design:
            claim_streams(phase.check, phase.design, str(phase.folder), owners)
    return list(phases.values())


def _end_with(parent: int) -> None:
    """Stop this worker when the verifier is killed, which would otherwise leave it waiting for minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        Thread(target=watch, daemon=True).start()


def _check_repetitions(phases: list[Phase], jobs: int | None, progress: Progress | None) -> Iterator[Any]:
    tasks = [(phase.folder, phase.design, r) for phase in phases if phase.design for r in phase.repetitions]
    rows = sum(len(design.conditions) * (design.train + design.test) for _, design, _ in tasks)
    jobs = jobs or (cpu_count() if rows > _ROWS_WORTH_WORKERS else 1)
    workers = max(1, min(jobs, len(tasks)))
    parallel = Parallel(workers, return_as="generator", initializer=_end_with, initargs=(os.getpid(),))
    for done, result in enumerate(parallel(delayed(check_repetition)(*task) for task in tasks), 1):
        if progress:
            progress(done, len(tasks))
        yield result


def verify(
    folders: Sequence[Path],
    jobs: int | None = None,
    progress: Progress | None = None,
    receipt_folder: Path | None = None,
) -> Receipt:
    """Recompute the ledgers in `folders`, each one phase or a folder of phases, and write a receipt.

    A bad ledger gives a failed receipt, never an exception. `progress` is called with the repetitions done
    and their total. The receipt goes into `receipt_folder`, by default the first folder.
    """
    paths = [Path(folder) for folder in folders]
    if not paths:
        raise ValueError("Give at least one folder to verify.")
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}.")
    for path in paths:
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        if not path.is_dir():
            raise NotADirectoryError(f"{path} is not a folder.")
    outside_phases = Findings()
    phases = _open_phases(paths, outside_phases)
    results = _check_repetitions(phases, jobs, progress)
    for phase in phases:
        phase.conclude(results)
    # Reaching the end lets joblib finish, rather than cancel, its work.
    next(results, None)
    findings = [outside_phases, *(phase.findings for phase in phases)]
    receipt = Receipt(
        phases=[phase.report() for phase in phases],
        failures=[failure for found in findings for failure in found.failures],
        failure_count=sum(found.failure_count for found in findings),
    )
    receipt.write(Path(receipt_folder or paths[0]))
    return receipt
