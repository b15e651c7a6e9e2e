"""A config together with the files behind it: what a lock binds, and what a run records."""

import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Generic, TypeVar

from crowdworth.errors import InputError
from crowdworth.robustness.plan import Experiment
from crowdworth.study.config import Config
from crowdworth.study.runs.config_file import load_any_stage
from crowdworth.study.runs.provenance import STUDY_SOURCES, source_hashes, stage4_sources, text_hash

Settings = TypeVar("Settings", Config, Experiment)


@dataclass(frozen=True)
class Design(Generic[Settings]):
    path: Path
    config: Settings

    @staticmethod
    def load(path: Path | str, seed: int | None = None) -> "Design":
        """The design in a YAML file; `seed` replaces its seed."""
        config: Any = load_any_stage(path, seed)
        return Design(Path(path), config)

    @property
    def protocol(self) -> Path | None:
        return self.path.parent / self.config.protocol if self.config.protocol else None

    def hashes(self) -> dict:
        """The hashes of this moment. A file that is not there has none."""
        files = {"config_file": self.path, "protocol": self.protocol}
        on_disk = {name: text_hash(path) if path and path.is_file() else None for name, path in files.items()}
        sources = source_hashes(stage4_sources() if self.config.stage == 4 else STUDY_SOURCES)
        return {"config": self.config.digest(), **on_disk, "sources": sources}

    def differences(self, old: dict, new: dict) -> list[str]:
        """Name what differs between two of this design's `hashes`."""
        sources = old["sources"] | new["sources"]
        changed = {
            f"config {self.path.name}": old["config_file"] != new["config_file"],
            f"settings of {self.config.phase}": old["config"] != new["config"],
            f"protocol {self.config.protocol or 'none'}": old["protocol"] != new["protocol"],
            **{f"source {name}": old["sources"].get(name) != new["sources"].get(name) for name in sources},
        }
        return [name for name, differs in changed.items() if differs]


def result_key(hashes: dict) -> str:
    """Two runs with one key give the same results."""
    return sha256(json.dumps([hashes["config"], hashes["sources"]], sort_keys=True).encode()).hexdigest()


def distinct(designs: list[Design]) -> list[Design]:
    """The designs with repeats dropped. Two that differ may not share a phase's name."""
    by_folder: dict[str, Design] = {}
    for design in designs:
        # Folder names ignore letter case on macOS and Windows.
        first = by_folder.setdefault(design.config.phase.lower(), design)
        if first.config.digest() != design.config.digest():
            raise InputError(
                f"{design.path}: phase: {first.path} is also named {design.config.phase}; rename one"
            )
    return list(by_folder.values())
