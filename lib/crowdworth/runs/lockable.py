"""A thing that can be locked: settings, the files behind them, and the code that turns them into results."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from crowdworth.errors import InputError
from crowdworth.runs.provenance import source_hashes, text_hash

# By who predicts, and then by case.
Predictions = dict[str, dict[str, list[float]]]


class Settings(Protocol):
    @property
    def phase(self) -> str: ...
    @property
    def protocol(self) -> str | None: ...
    @property
    def cells(self) -> Mapping[str, Any]: ...
    def digest(self) -> str: ...


Declared = TypeVar("Declared", bound=Settings)


@dataclass(frozen=True)
class Lockable(ABC, Generic[Declared]):
    path: Path
    config: Declared

    @abstractmethod
    def sources(self) -> tuple[str, ...]:
        """The files in the package that compute its results."""

    def predictions(self) -> Predictions:
        """What that code does on fixed cases. If there are any, a lock goes by them, not by the sources."""
        return {}

    @property
    def protocol(self) -> Path | None:
        return self.path.parent / self.config.protocol if self.config.protocol else None

    def hashes(self) -> dict:
        """The hashes of this moment. A file that is not there has none."""
        files = {"config_file": self.path, "protocol": self.protocol}
        on_disk = {name: text_hash(path) if path and path.is_file() else None for name, path in files.items()}
        return {"config": self.config.digest(), **on_disk, "sources": source_hashes(self.sources())}

    def differences(self, old: dict, new: dict) -> list[str]:
        """Name what differs between two of its `hashes`."""
        sources = old["sources"] | new["sources"]
        changed = {
            f"config {self.path.name}": old["config_file"] != new["config_file"],
            f"settings of {self.config.phase}": old["config"] != new["config"],
            f"protocol {self.config.protocol or 'none'}": old["protocol"] != new["protocol"],
            **{f"source {name}": old["sources"].get(name) != new["sources"].get(name) for name in sources},
        }
        return [name for name, differs in changed.items() if differs]


Kind = TypeVar("Kind", bound=Lockable)


def distinct(lockables: Iterable[Kind]) -> list[Kind]:
    """The same with repeats dropped. Two that differ may not share a phase's name."""
    by_folder: dict[str, Kind] = {}
    for each in lockables:
        # Folder names ignore letter case on macOS and Windows.
        first = by_folder.setdefault(each.config.phase.lower(), each)
        if first.config.digest() != each.config.digest():
            raise InputError(
                f"{each.path}: phase: {first.path} is also named {each.config.phase}; rename one"
            )
    return list(by_folder.values())
