"""A phase in progress. It grows in a hidden folder, and one rename makes it the finished ledger."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow.parquet as pq
from threadpoolctl import ThreadpoolController

from crowdworth.study import ledger
from crowdworth.study.analysis import analyse
from crowdworth.study.config import Config
from crowdworth.study.diagnostics import summarise
from crowdworth.study.experiment import trials
from crowdworth.study.provenance import file_hash

_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Workspace:
    config: Config
    key: str
    out: Path

    @property
    def destination(self) -> Path:
        return self.out / self.config.phase

    @property
    def _root(self) -> Path:
        return self.out / ".unfinished" / self.config.phase / self.key[:16]

    @property
    def _ledger(self) -> Path:
        return self._root / "ledger"

    def _receipt(self, repetition: int) -> Path:
        return self._root / f"{repetition}.json"

    def prepare(self) -> list[int]:
        """Make the folders, and return the repetitions that no earlier attempt finished."""
        for part in ("rows", "fits"):
            (self._ledger / part).mkdir(parents=True, exist_ok=True)
        return [at for at in range(self.config.repetitions) if not self._is_whole(at)]

    def _is_whole(self, repetition: int) -> bool:
        try:
            files = json.loads(self._receipt(repetition).read_bytes())["files"]
            return all(file_hash(self._ledger / name) == digest for name, digest in files.items())
        except (OSError, ValueError):
            return False

    def compute(self, repetition: int) -> None:
        """Run one repetition and store it. Running it twice, even at once, does no harm."""
        # One BLAS thread, because the order of a sum must not depend on the number of jobs.
        with _THREADS.limit(limits=1), TemporaryDirectory(dir=self._root) as name:
            scratch, summaries = Path(name), []
            with (
                ledger.rows_writer(scratch / "rows") as rows,
                pq.ParquetWriter(scratch / "fits", ledger.FITS) as fits,
            ):
                for trial in trials(self.config, repetition):
                    rows.write_table(ledger.rows_table(trial))
                    fits.write_table(ledger.fit_table(trial))
                    summaries.append(summarise(trial))
            files = {}
            for part in ("rows", "fits"):
                stored = f"{part}/{ledger.part_name(repetition)}"
                files[stored] = file_hash(scratch / part)
                (scratch / part).replace(self._ledger / stored)
            (scratch / "receipt").write_text(json.dumps({"files": files, "summaries": summaries}))
            (scratch / "receipt").replace(self._receipt(repetition))

    def finish(self, manifest: dict) -> None:
        """Analyse the repetitions, write the manifest, and publish the ledger under the phase's name."""
        files: dict[str, str] = {}
        rows = []
        for repetition in range(self.config.repetitions):
            receipt = json.loads(self._receipt(repetition).read_bytes())
            files |= receipt["files"]
            rows += receipt["summaries"]
        summaries = pd.DataFrame(rows)
        # A column that is not applicable anywhere would otherwise be stored without a type.
        summaries = summaries.astype(dict.fromkeys(summaries.columns[summaries.isna().all()], float))
        summaries.to_parquet(self._ledger / "summaries.parquet", index=False)
        files["summaries.parquet"] = file_hash(self._ledger / "summaries.parquet")
        for name, table in analyse(self.config, summaries).items():
            table.to_csv(self._ledger / f"{name}.csv", index=False, lineterminator="\n")
            files[f"{name}.csv"] = file_hash(self._ledger / f"{name}.csv")
        header = {"format": ledger.FORMAT, "version": ledger.VERSION, "key": self.key}
        contents = header | manifest | {"config": self.config.resolved(), "files": files}
        (self._ledger / ledger.MANIFEST).write_text(json.dumps(contents, indent=1) + "\n")
        self._ledger.rename(self.destination)
        shutil.rmtree(self._root.parent, ignore_errors=True)
