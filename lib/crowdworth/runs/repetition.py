"""A worker's task: run one repetition, and store it in the workspace."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from crowdworth.errors import CheckFailed, InputError
from crowdworth.runs import ledger
from crowdworth.runs.provenance import LOADED_SOURCES
from crowdworth.runs.workspace import Workspace
from crowdworth.study.diagnostics import summarise
from crowdworth.study.experiment import trials


def compute(workspace: Workspace, repetition: int) -> None:
    """Running this twice, even at once, does no harm."""
    if workspace.hashes["sources"] != LOADED_SOURCES:
        raise CheckFailed(
            "The code that is running differs from the sources on disk. Restart Python or the workers."
        )
    if not workspace.root.is_dir():
        raise InputError(f"A worker cannot see {workspace.out}. All need it at that path, on a shared disk.")
    with TemporaryDirectory(dir=workspace.root) as name:
        scratch, summaries = Path(name), []
        with (
            ledger.rows_writer(scratch / "rows") as rows,
            pq.ParquetWriter(scratch / "fits", ledger.FITS) as fits,
        ):
            for trial in trials(workspace.config.experiment, repetition):
                rows.write_table(ledger.rows_table(trial))
                fits.write_table(ledger.fit_table(trial))
                summaries.append(summarise(trial))
        workspace.keep(repetition, [scratch / "rows", scratch / "fits"], summaries)
