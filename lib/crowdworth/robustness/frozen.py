"""Our own experiments as things that can be locked."""

from pathlib import Path
from typing import Self

from crowdworth.robustness.drift_plan import DriftPlan
from crowdworth.robustness.plan import AssumptionsPlan, World, declares_stage4
from crowdworth.runs import provenance
from crowdworth.runs.config_file import load_as, read_settings
from crowdworth.runs.design import Design
from crowdworth.runs.lockable import Declared, Lockable, Predictions
from crowdworth.shipped import CONFIGS


class PoolTrial(Lockable[Declared]):
    """An experiment on the pools. It is frozen by what they predict, so their code may be rewritten."""

    def sources(self) -> tuple[str, ...]:
        package = provenance.PACKAGE
        folders = ("study", "pools", "robustness")
        found = [path for folder in folders for path in (package / folder).rglob("*.py")]
        names = [path.relative_to(package).as_posix() for path in found]
        # A hidden file or folder is an editor's copy.
        return tuple(sorted(name for name in names if "/." not in name))

    def predictions(self) -> Predictions:
        # Imported here so that freezing the study does not load scikit-learn.
        from crowdworth.robustness.reference import reference_predictions

        return reference_predictions()


class Stage4(PoolTrial[AssumptionsPlan]):
    @classmethod
    def load(cls, path: Path | str, seed: int | None = None) -> Self:
        """The plan in a YAML file; `seed` replaces its seed."""
        return cls(Path(path), load_as(AssumptionsPlan, path, seed))


class DriftTrial(PoolTrial[DriftPlan]):
    @classmethod
    def load(cls, path: Path | str, seed: int | None = None) -> Self:
        return cls(Path(path), load_as(DriftPlan, path, seed))

    def predictions(self) -> Predictions:
        from crowdworth.robustness.drift import dated_predictions

        return super().predictions() | dated_predictions()


def broken_worlds(config: Path | str = "stage4/assumptions-v3.yml") -> dict[str, World]:
    """The worlds of "When the assumptions fail" by title, for `compare`. The first breaks nothing.

    `config` is the plan that declares them: a file in the package's `configs/`, or an absolute path.
    """
    return {world.title: world for world in Stage4.load(CONFIGS / config).config.cells.values()}


def load_lockable(path: Path) -> Lockable:
    """Whichever kind of plan the file declares."""
    if not declares_stage4(path):
        return Design.load(path)
    return DriftTrial.load(path) if {"before", "since"} & set(read_settings(path)) else Stage4.load(path)
