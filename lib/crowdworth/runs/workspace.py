"""A phase in progress. It grows in a hidden folder, and one rename makes it the finished ledger."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.files import write_whole
from crowdworth.runs import ledger
from crowdworth.runs.config import Config
from crowdworth.runs.design import result_key
from crowdworth.runs.provenance import file_hash
from crowdworth.study.analysis import analyse

UNFINISHED = ".unfinished"


@dataclass(frozen=True)
class Workspace:
    config: Config
    hashes: dict  # the design's, from before the run
    out: Path

    @property
    def destination(self) -> Path:
        return self.out / self.config.phase

    @property
    def root(self) -> Path:
        return self.out / UNFINISHED / self.config.phase / result_key(self.hashes)[:16]

    @property
    def _ledger(self) -> Path:
        return self.root / "ledger"

    def _record(self, repetition: int) -> Path:
        return self.root / f"{repetition}.json"

    def is_finished(self) -> bool:
        """Whether the destination holds this very result. If it holds anything else, refuse."""
        folder = self.destination
        if not folder.exists():
            return False
        fix = "Choose another --out, or move or delete that folder."
        try:
            manifest = json.loads((folder / ledger.MANIFEST).read_bytes())
            key, files, config = manifest["key"], dict(manifest["files"]), dict(manifest["config"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} exists and is not a finished result. {fix}") from error
        if key != result_key(self.hashes):
            wanted = json.loads(json.dumps(self.config.resolved()))
            changed = [name for name in wanted if wanted[name] != config.get(name)]
            cause = f"a config with another {', '.join(changed)}" if changed else "other source code"
            raise InputError(f"{folder} holds results from {cause}. {fix}")
        if damaged := _damaged(folder, files):
            raise InputError(f"{folder / damaged} is missing or has changed since it was written. {fix}")
        return True

    def prepare(self) -> list[int]:
        """Make the folders, and return the repetitions that no earlier attempt finished."""
        self._ledger.mkdir(parents=True, exist_ok=True)
        return [at for at in range(self.config.repetitions) if not self._is_kept(at)]

    def _is_kept(self, repetition: int) -> bool:
        try:
            return not _damaged(self._ledger, json.loads(self._record(repetition).read_bytes())["files"])
        except (OSError, ValueError):
            return False

    def keep(self, repetition: int, parts: list[Path], summaries: list[dict]) -> None:
        """Move a repetition's files in. It counts as done only once its record follows them."""
        files = {}
        for part in parts:
            name = f"{part.name}/{ledger.part_name(repetition)}"
            files[name] = file_hash(part)
            (self._ledger / part.name).mkdir(exist_ok=True)
            part.replace(self._ledger / name)
        write_whole(self._record(repetition), json.dumps({"files": files, "summaries": summaries}))

    def finish(self, provenance: dict) -> None:
        """Analyse the repetitions, write the manifest, and publish the ledger under the phase's name."""
        records = [json.loads(self._record(at).read_bytes()) for at in range(self.config.repetitions)]
        files = {name: digest for record in records for name, digest in record["files"].items()}
        trials = [row for record in records for row in record["summaries"]]
        summaries = pd.DataFrame(trials)
        # A column that is not applicable anywhere would otherwise be stored without a type.
        summaries = summaries.astype(dict.fromkeys(summaries.columns[summaries.isna().all()], float))
        summaries.to_parquet(self._ledger / "summaries.parquet", index=False)
        files["summaries.parquet"] = file_hash(self._ledger / "summaries.parquet")
        for name, rows in analyse(self.config.experiment, trials).items():
            # A phase with no gates still has that table's headings.
            table = pd.DataFrame(rows, columns=ledger.GATE_COLUMNS if name == "gates" else None)
            table.to_csv(self._ledger / f"{name}.csv", index=False, lineterminator="\n")
            files[f"{name}.csv"] = file_hash(self._ledger / f"{name}.csv")
        header = {"format": ledger.FORMAT, "version": ledger.VERSION, "key": result_key(self.hashes)}
        manifest = header | provenance | {"config": self.config.resolved(), "files": files}
        (self._ledger / ledger.MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
        self._ledger.rename(self.destination)
        self.discard()

    def discard(self) -> None:
        """Delete this phase's unfinished work, also that of attempts with other settings."""
        shutil.rmtree(self.root.parent, ignore_errors=True)


def _damaged(folder: Path, files: dict[str, str]) -> str | None:
    """The first file that is missing, or does not have its recorded hash."""
    for name, digest in files.items():
        if not (folder / name).is_file() or file_hash(folder / name) != digest:
            return name
    return None
