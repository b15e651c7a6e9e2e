"""Stage 4, as its YAML file declares it."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

import numpy as np
from pydantic import Field, StrictInt, StrictStr, model_validator

from crowdworth.runs.config import Name, Partition, Section, Seed
from crowdworth.runs.config_file import read_settings
from crowdworth.study.simulator import Crowd

# The exact posterior solves one system for each test question, which bounds a crowd's size.
MOST_FORECASTERS = 200
Share = Annotated[float, Field(strict=True, ge=0, lt=1)]
Fraction = Annotated[float, Field(strict=True, gt=0, lt=1)]
Positive = Annotated[float, Field(strict=True, gt=0, le=10)]
Shift = Annotated[float, Field(strict=True, ge=-10, le=10)]
Count = Annotated[StrictInt, Field(ge=0, le=MOST_FORECASTERS)]
History = Annotated[StrictInt, Field(ge=20, le=10_000)]


class World(Section):
    """The defaults are the study's assumptions. A list repeats to cover the groups, or the forecasters."""

    name: Name
    title: StrictStr
    breaks: StrictStr
    groups: Partition
    overlap: tuple[Share, ...] = Field(min_length=1)
    strength: tuple[Positive, ...] = Field(min_length=1)
    confidence: tuple[Positive, ...] = Field(default=(1.0,), min_length=1)
    bias: tuple[Shift, ...] = Field(default=(0.0,), min_length=1)
    prior: Fraction = 0.5
    gaps: Share = 0.0
    newcomers: tuple[Count, ...] = ()
    shared: Share = 0.0
    window: Annotated[StrictInt, Field(ge=1)] | None = None
    second_sources: Count = 0
    rounding: Annotated[StrictInt, Field(ge=1)] | None = None
    event_size: StrictInt = Field(default=1, ge=1)
    event_overlap: Share = 0.0
    copies: Count = 0
    guessers: Count = 0
    tail_degrees: Annotated[float, Field(strict=True, gt=2)] | None = None
    earlier_groups: Partition | None = None

    @property
    def size(self) -> int:
        """How many forecasters have a signal of their own."""
        return sum(self.groups)

    @property
    def crowd(self) -> Crowd:
        """The study's kind of crowd, which the other keys then disturb."""
        overlap = tuple(np.resize(self.overlap, len(self.groups)))
        return Crowd(self.groups, overlap, tuple(np.resize(self.strength, self.size)))

    @property
    def has_count(self) -> bool:
        """Whether 1ᵀR⁻¹1 is the effective count: equal skill, and one Gaussian R that the history shows."""
        return len(set(self.strength)) == 1 and not (
            self.newcomers or self.earlier_groups or self.tail_degrees
        )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.size > MOST_FORECASTERS:
            raise ValueError(f"groups: at most {MOST_FORECASTERS} forecasters are allowed")
        if self.earlier_groups and sum(self.earlier_groups) != self.size:
            raise ValueError(f"earlier_groups: should add up to {self.size}, as groups does")
        if not set(self.newcomers) < set(range(self.size)):
            raise ValueError(f"newcomers: should be some, not all, of the columns 0 to {self.size - 1}")
        if self.window and (len(self.overlap) > 1 or self.earlier_groups):
            raise ValueError("window: it replaces the groups, so give one overlap and no earlier_groups")
        return self


class Margins(Section):
    """Where each gate's interval must end, and the least regret that enters a ratio."""

    control: float = Field(strict=True)
    behind: float = Field(strict=True)
    ratio: Positive
    floor: Positive


class Coverage(Section):
    """The check of the effective count's interval."""

    worlds: tuple[Name, ...] = Field(min_length=1)
    train: History
    intervals: StrictInt = Field(ge=1, le=10_000)
    resamples: StrictInt = Field(ge=2, le=10_000)
    level: Fraction


Kind = TypeVar("Kind", bound=World)


class Contest(Section, Generic[Kind]):
    """Pools compared in a control and in other worlds, with three gates."""

    phase: Name
    protocol: StrictStr | None = None
    stage: Literal[4]
    seed: Seed
    pilot_seed: Seed
    bootstrap_seed: Seed
    test: StrictInt = Field(ge=1, le=5_000)
    repetitions: StrictInt = Field(ge=2, le=10_000)
    level: Fraction
    margins: Margins
    control: Kind
    worlds: tuple[Kind, ...] = Field(min_length=1)

    @property
    def cells(self) -> dict[str, Kind]:
        """Every world by name, the control first."""
        return {world.name: world for world in (self.control, *self.worlds)}

    def digest(self) -> str:
        """A hash of what decides results, so wording and layout in the file do not count."""
        wording = {"title": True, "breaks": True}
        ignored: Any = {"protocol": True, "control": wording, "worlds": {"__all__": wording}}
        return sha256(json.dumps(self.model_dump(exclude=ignored), sort_keys=True).encode()).hexdigest()

    @model_validator(mode="before")
    @classmethod
    def _worlds_start_from_the_control(cls, settings: dict) -> dict:
        control, worlds = settings.get("control"), settings.get("worlds")
        if not (isinstance(control, dict) and isinstance(worlds, list)):
            return settings
        usual = {key: value for key, value in control.items() if key not in ("name", "title", "breaks")}
        return settings | {"worlds": [usual | own if isinstance(own, dict) else own for own in worlds]}

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len(self.cells) <= len(self.worlds):
            raise ValueError("worlds: each name is allowed once")
        return self


class AssumptionsPlan(Contest[World]):
    histories: tuple[History, ...] = Field(min_length=1)
    control_repetitions: dict[History, Annotated[StrictInt, Field(ge=2, le=10_000)]] = Field(default={})
    coverage: Coverage

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.histories)) < len(self.histories):
            raise ValueError("histories: each length is allowed once")
        if not set(self.control_repetitions) <= set(self.histories):
            raise ValueError("control_repetitions: each key should be one of the histories")
        countable = [name for name, world in self.cells.items() if world.has_count]
        for name in self.coverage.worlds:
            if name not in countable:
                raise ValueError(f"coverage.worlds: {name!r} is not one of {', '.join(countable)}")
        return self


def declares_stage4(path: Path) -> bool:
    """A study's config with a mistyped stage does not, so that the message names that mistake."""
    settings = read_settings(path)
    return settings.get("stage") == 4 and bool({"control", "worlds"} & set(settings))
