"""One phase of the study, as its YAML file declares it."""

import json
from functools import cached_property
from hashlib import sha256
from itertools import product
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, model_validator

from crowdworth.study.experiment import BOOTSTRAP_SEED, Experiment
from crowdworth.study.simulator import Crowd

Name = Annotated[StrictStr, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=120)]
Seed = Annotated[StrictInt, Field(ge=0)]
Partition = Annotated[tuple[Annotated[StrictInt, Field(ge=1)], ...], Field(min_length=1)]
Overlap = Annotated[float, Field(strict=True, ge=0, le=1)]
Strength = Annotated[float, Field(strict=True, ge=0, le=100)]

USUAL_STRENGTH = 0.5
# These keep a process under 1 GB of memory and a ledger under about 100 GB.
MOST_FORECASTERS = 1_000
MOST_QUESTIONS = 1_000_000
MOST_CONDITIONS = 2_000
MOST_FITS = 100_000
MOST_FORECASTS_IN_A_FIT = 8_000_000
MOST_FORECASTS = 5_000_000_000


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Condition(Section):
    """One cell. Its name feeds the seeds, and by default spells out the other three keys."""

    name: Name | None = None
    partition: Partition
    overlap: Overlap
    strength: Strength = USUAL_STRENGTH

    def label(self) -> str:
        rho, a = (repr(float(x)).removesuffix(".0") for x in (self.overlap, self.strength))
        if self.name:
            return self.name
        if len(self.partition) == 1:
            return f"exchangeable-n{self.partition[0]}-rho{rho}-a{a}"
        sizes = "-".join(map(str, self.partition))
        return f"groups-{sizes}-rho{rho}" + ("" if self.strength == USUAL_STRENGTH else f"-a{a}")


class Grid(Section):
    """Every combination of its three lists."""

    partitions: tuple[Partition, ...] = Field(min_length=1)
    overlaps: tuple[Overlap, ...] = Field(min_length=1)
    strengths: tuple[Strength, ...] = Field(default=(USUAL_STRENGTH,), min_length=1)

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        size = len(self.partitions) * len(self.overlaps) * len(self.strengths)
        _at_most(size, MOST_CONDITIONS, "partitions × overlaps × strengths")
        return self

    def conditions(self) -> list[Condition]:
        combinations = product(self.partitions, self.overlaps, self.strengths)
        return [Condition(partition=p, overlap=rho, strength=a) for p, rho, a in combinations]


class Gate(Section):
    """Passed when the interval of the learner's log loss minus that of `against` ends under `below`."""

    against: StrictStr
    below: float = Field(strict=True)


class Config(Section):
    phase: Name
    protocol: StrictStr | None = None
    stage: StrictInt = Field(ge=1, le=3)
    seed: Seed
    bootstrap_seed: Seed = BOOTSTRAP_SEED
    train: StrictInt = Field(ge=3, le=MOST_QUESTIONS)
    test: StrictInt = Field(ge=1, le=MOST_QUESTIONS)
    repetitions: StrictInt = Field(ge=1, le=10_000)
    level: float = Field(default=0.95, strict=True, gt=0, lt=1)
    conditions: tuple[Condition, ...] = ()
    grid: Grid | None = None
    gates: tuple[Gate, ...] = ()

    @cached_property
    def cells(self) -> dict[str, Crowd]:
        """Every condition's crowd, by name."""
        return {c.label(): Crowd(c.partition, c.overlap, c.strength) for c in self._every_condition()}

    @cached_property
    def experiment(self) -> Experiment:
        """What the study's library takes."""
        settings = self.model_dump(exclude={"grid", "conditions", "protocol", "gates"})
        return Experiment(**settings, cells=self.cells, gates=[(g.against, g.below) for g in self.gates])

    def resolved(self) -> dict:
        """Everything that decides results, as plain data, with the grid spelled out."""
        conditions = [{"name": name, **vars(crowd)} for name, crowd in self.cells.items()]
        return self.model_dump(exclude={"grid", "conditions", "protocol"}) | {"conditions": conditions}

    def digest(self) -> str:
        """A hash of `resolved`, so comments and layout in the file do not count."""
        return sha256(json.dumps(self.resolved(), sort_keys=True).encode()).hexdigest()

    def _every_condition(self) -> list[Condition]:
        return [*self.conditions, *(self.grid.conditions() if self.grid else [])]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [condition.label() for condition in self._every_condition()]
        if not names:
            raise ValueError("conditions: give at least one, under `conditions` or `grid`")
        _at_most(len(names), MOST_CONDITIONS, "conditions")
        largest = max(sum(condition.partition) for condition in self._every_condition())
        _at_most(largest, MOST_FORECASTERS, "partition: forecasters in a crowd")
        if len(self.cells) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"conditions: {twice} is declared twice; each name is allowed once")
        for gate, crowd in product(self.gates, self.cells.values()):
            others = self.experiment.baselines(crowd)
            if gate.against not in others:
                raise ValueError(f"gates.against: {gate.against!r} is not one of {', '.join(others)}")
        return self

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        sizes, questions = [crowd.size for crowd in self.cells.values()], self.train + self.test
        _at_most(len(sizes) * self.repetitions, MOST_FITS, "repetitions × conditions")
        _at_most(questions * max(sizes), MOST_FORECASTS_IN_A_FIT, "(train + test) × forecasters")
        everything = questions * sum(sizes) * self.repetitions
        _at_most(everything, MOST_FORECASTS, "(train + test) × forecasters × conditions × repetitions")
        return self


def _at_most(value: int, limit: int, what: str) -> None:
    if value > limit:
        raise ValueError(f"{what} is {value:,}, and at most {limit:,} is allowed")
