"""A phase's config together with the files behind it: what the runner runs, and what a run records."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Self

from crowdworth.runs.config import Config
from crowdworth.runs.config_file import load_config
from crowdworth.runs.lockable import Lockable
from crowdworth.runs.provenance import STUDY_SOURCES


class Design(Lockable[Config]):
    @classmethod
    def load(cls, path: Path | str, seed: int | None = None) -> Self:
        """The design in a YAML file; `seed` replaces its seed."""
        return cls(Path(path), load_config(path, seed))

    def sources(self) -> tuple[str, ...]:
        return STUDY_SOURCES


def result_key(hashes: dict) -> str:
    """Two runs with one key give the same results."""
    return sha256(json.dumps([hashes["config"], hashes["sources"]], sort_keys=True).encode()).hexdigest()
