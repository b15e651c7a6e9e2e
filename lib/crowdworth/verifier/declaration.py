"""What a manifest's config declares, once it is known to be valid."""

import re
from dataclasses import dataclass
from typing import Any

from .findings import LedgerError, is_number, show

METHODS = (
    "prior",
    "individual",
    "arithmetic_mean",
    "independent",
    "scalar",
    "exchangeable_formula",
    "inferred_groups",
    "oracle",
)
METRICS = ("log_loss", "brier")


@dataclass(frozen=True)
class Cell:
    name: str
    partition: tuple[int, ...]
    overlap: float
    strength: float

    @property
    def size(self) -> int:
        return sum(self.partition)

    @property
    def groups(self) -> list[int]:
        return [group for group, size in enumerate(self.partition) for _ in range(size)]


@dataclass(frozen=True)
class Design:
    phase: str
    stage: int
    seed: int
    bootstrap_seed: int
    train: int
    test: int
    repetitions: int
    level: float
    gates: tuple[tuple[str, float], ...]
    conditions: tuple[Cell, ...]

    @property
    def learner(self) -> str:
        return "inferred_groups" if self.stage == 3 else "scalar"

    def questions(self, split: str) -> int:
        return self.train if split == "train" else self.test

    def methods(self, cell: Cell) -> list[str]:
        scored = {
            "individual": self.stage < 3,
            "exchangeable_formula": self.stage == 2 and len(cell.partition) > 1,
            "inferred_groups": self.stage == 3,
        }
        return [method for method in METHODS if scored.get(method, True)]

    def all_methods(self) -> set[str]:
        return {method for cell in self.conditions for method in self.methods(cell)}


def require(holds: Any, name: str, value: Any, wanted: str) -> None:
    if not holds:
        raise LedgerError(f"{name} is {show(value)}, but must be {wanted}")


def require_keys(name: str, value: Any, keys: Any) -> None:
    require(isinstance(value, dict), name, value, "an object")
    if odd := sorted(set(value) ^ set(keys)):
        raise LedgerError(
            f"{name} {'has the unknown' if odd[0] in value else 'lacks the'} key {show(odd[0])}"
        )


def _whole(name: str, value: Any, low: int, high: float = float("inf")) -> int:
    require(
        type(value) is int and low <= value <= high, name, value, f"a whole number from {low} to {high:,}"
    )
    return value


def _cell(raw: Any) -> Cell:
    require_keys("a condition", raw, Cell.__annotations__)
    name, partition = raw["name"], raw["partition"]
    require(isinstance(name, str) and name, "a condition's name", name, "text")
    require(isinstance(partition, list) and partition, "a partition", partition, "a list of sizes")
    sizes = tuple(_whole("a group's size", size, 1, 1000) for size in partition)
    _whole("a crowd's size", sum(sizes), 1, 1000)
    for key, high in (("overlap", 1), ("strength", 100)):
        require(is_number(raw[key]) and 0 <= raw[key] <= high, key, raw[key], f"from 0 to {high}")
    return Cell(name, sizes, float(raw["overlap"]), float(raw["strength"]))


def _gate(raw: Any) -> tuple[str, float]:
    require_keys("a gate", raw, ("against", "below"))
    require(raw["against"] in METHODS, "a gate's against", raw["against"], "a method")
    require(is_number(raw["below"]), "a gate's below", raw["below"], "a number")
    return raw["against"], float(raw["below"])


def read_design(config: Any) -> Design:
    """Raise LedgerError for a config that no run accepts, before it can cost time or memory."""
    require_keys("config", config, Design.__annotations__)
    phase, level = config["phase"], config["level"]
    require(isinstance(phase, str) and re.fullmatch(r"[\w.-]+", phase), "phase", phase, "a plain name")
    require(is_number(level) and 0 < level < 1, "level", level, "between 0 and 1")
    for key in ("gates", "conditions"):
        require(isinstance(config[key], list), key, config[key], "a list")
    _whole("the number of cells", len(config["conditions"]), 1, 2000)
    design = Design(
        phase=phase,
        stage=_whole("stage", config["stage"], 1, 3),
        seed=_whole("seed", config["seed"], 0),
        bootstrap_seed=_whole("bootstrap_seed", config["bootstrap_seed"], 0),
        train=_whole("train", config["train"], 3, 1_000_000),
        test=_whole("test", config["test"], 1, 1_000_000),
        repetitions=_whole("repetitions", config["repetitions"], 1, 10_000),
        level=level,
        gates=tuple(map(_gate, config["gates"])),
        conditions=tuple(map(_cell, config["conditions"])),
    )
    names = [cell.name for cell in design.conditions]
    require(len(set(names)) == len(names), "the list of cells", names, "free of repeats")
    rivals = design.all_methods() - {design.learner}
    for against, _ in design.gates:
        require(against in rivals, "a gate's against", against, "another method of this stage")
    forecasts = [cell.size * (design.train + design.test) for cell in design.conditions]
    _whole("the number of fits", len(names) * design.repetitions, 1, 100_000)
    _whole("the number of forecasts in one fit", max(forecasts), 1, 8_000_000)
    _whole("the number of forecasts", sum(forecasts) * design.repetitions, 1, 5_000_000_000)
    return design
