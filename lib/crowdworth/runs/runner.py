"""Run phases into a folder: reuse what is finished, resume what is not, and never replace a result."""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from filelock import FileLock

from crowdworth.errors import CheckFailed
from crowdworth.files import require_folder, write_whole
from crowdworth.parallel import results_in_order
from crowdworth.progress import Progress
from crowdworth.runs.design import Design
from crowdworth.runs.lock import require_locked
from crowdworth.runs.lockable import distinct
from crowdworth.runs.provenance import versions
from crowdworth.runs.published import is_published
from crowdworth.runs.repetition import compute
from crowdworth.runs.workspace import UNFINISHED, Workspace


def run(
    designs: Sequence[Design],
    out: Path | str,
    *,
    jobs: int | None = None,
    lock: Path | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Run each design into `out/<phase>/`, and return the phases that were not already there.

    `jobs` processes (default: one for each core), or the Dask cluster at `scheduler`, share the work; neither
    changes a result. With `lock`, designs that differ from that file are refused. `progress(done, total)`
    is called as repetitions finish.
    """
    out, designs = Path(out).absolute(), distinct(designs)
    require_folder(out)
    locked = require_locked(lock, designs) if lock else None
    phases = [(design, Workspace(design.config, design.hashes(), out)) for design in designs]
    # Every refusal comes before anything is written.
    pending = [(design, workspace) for design, workspace in phases if not workspace.is_finished()]
    out.mkdir(parents=True, exist_ok=True)
    # A second run aimed at this folder waits here, and then finds the first one's results.
    with FileLock(out / ".lock"):
        plan = [
            (d, workspace, workspace.prepare()) for d, workspace in pending if not workspace.is_finished()
        ]
        tasks = [(workspace, at) for _, workspace, repetitions in plan for at in repetitions]
        with closing(results_in_order(compute, tasks, jobs, scheduler)) as results:
            finished = enumerate(results, 1)
            for design, workspace, repetitions in plan:
                for done, _ in islice(finished, len(repetitions)):
                    if progress:
                        progress(done, len(tasks))
                _finish(design, workspace, locked)
            next(finished, None)  # Lets the workers end in good order.
        for _, workspace in phases:
            workspace.discard()  # An earlier run may have died between publishing and tidying.
        with suppress(OSError):
            (out / UNFINISHED).rmdir()
    return [design.config.phase for design, _, _ in plan]


def _finish(design: Design, workspace: Workspace, locked: dict | None) -> None:
    hashes = {"before": workspace.hashes, "after": design.hashes()}
    provenance = {"hashes": hashes, "lock": locked, "versions": versions()}
    if changed := design.differences(hashes["before"], hashes["after"]):
        receipt = workspace.out / f"receipt-{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}-run-failed.json"
        failure = {"phase": design.config.phase, "changed_during_run": changed}
        write_whole(receipt, json.dumps(failure | provenance, indent=1) + "\n")
        workspace.discard()
        raise CheckFailed(
            f"Changed during the run: {', '.join(changed)}. Run it again; {receipt} has the hashes."
        )
    workspace.finish({"published": is_published(design.config)} | provenance)
