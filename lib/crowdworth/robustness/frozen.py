"""Our own experiments as things that can be locked."""

from pathlib import Path
from typing import Self

from crowdworth.robustness.drift_plan import DriftPlan
from crowdworth.robustness.plan import Experiment, declares_stage4
from crowdworth.study.runs import provenance
from crowdworth.study.runs.config_file import load_as, read_settings
from crowdworth.study.runs.design import Design
from crowdworth.study.runs.lockable import Declared, Lockable, Predictions


class PoolTrial(Lockable[Declared]):
    """An experiment on the pools. It is frozen by what they predict, so their code may be rewritten."""

    def sources(self) -> tuple[str, ...]:
        package = provenance.PACKAGE
        found = [path for folder in ("pools", "robustness") for path in (package / folder).rglob("*.py")]
        names = [path.relative_to(package).as_posix() for path in found]
        # A hidden file or folder is an editor's copy.
        kept = [name for name in names if "/." not in name]
        return tuple(sorted([*kept, "scoring.py", "study/config.py", "study/streams.py"]))

    def predictions(self) -> Predictions:
        # Imported here so that freezing the study does not load scikit-learn.
        from crowdworth.robustness.reference import reference_predictions

        return reference_predictions()


class Stage4(PoolTrial[Experiment]):
    @classmethod
    def load(cls, path: Path | str, seed: int | None = None) -> Self:
        """The plan in a YAML file; `seed` replaces its seed."""
        return cls(Path(path), load_as(Experiment, path, seed))


class DriftTrial(PoolTrial[DriftPlan]):
    @classmethod
    def load(cls, path: Path | str, seed: int | None = None) -> Self:
        return cls(Path(path), load_as(DriftPlan, path, seed))

    def predictions(self) -> Predictions:
        from crowdworth.robustness.drift import dated_predictions

        return super().predictions() | dated_predictions()


def load_lockable(path: Path) -> Lockable:
    """Whichever kind of plan the file declares."""
    if not declares_stage4(path):
        return Design.load(path)
    return DriftTrial.load(path) if {"before", "since"} & set(read_settings(path)) else Stage4.load(path)
