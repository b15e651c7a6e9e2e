"""A fitted `CrowdPool` as versioned JSON."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationError,
    model_validator,
)

from crowdworth.errors import InputError
from crowdworth.pools.parts.model import Model
from crowdworth.pools.parts.readings import NAMES
from crowdworth.pools.parts.tree import Tree

Label = StrictBool | StrictInt | StrictFloat | StrictStr


class Saved(BaseModel):
    format: Literal["crowdworth-model"]
    version: Literal[1]
    log_odds: bool
    classes: tuple[Label, Label]
    forecasters: list[Label] | None
    model: Model

    @classmethod
    def of(cls, model: Model, log_odds: bool, classes: np.ndarray, names: np.ndarray | None) -> Self:
        plain = None if names is None else [n.item() if isinstance(n, np.generic) else n for n in names]
        if plain and not all(isinstance(name, str | int | float) for name in plain):
            raise InputError("To save a pool, name its forecasters with text or numbers.")
        no, yes = classes.tolist()
        return cls(
            format="crowdworth-model",
            version=1,
            log_odds=log_odds,
            classes=(no, yes),
            forecasters=plain,
            model=model,
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            if first["loc"] == ("version",) and isinstance(first["input"], int) and first["input"] > 1:
                raise InputError(
                    f"{path} is a version {first['input']} model; upgrade crowdworth to read it."
                ) from error
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise InputError(f"{path} is not a whole saved CrowdPool ({cause}).") from error

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        voices, readings, census = self.model.voices, self.model.readings, self.model.census
        evidence, count = readings.evidence, len(readings.record)
        by_voice = [evidence.spread, evidence.skill, evidence.middle, evidence.pull, evidence.tree.source]
        names = range(len(voices.labels)) if self.forecasters is None else self.forecasters
        if not (
            count > 0
            and np.array_equal(np.unique(voices.labels), np.arange(count))
            and len(voices.labels) == len(voices.shares) == len(names) == len(set(names))
            and all(len(values) == count for values in by_voice)
            and all((values > 0).all() for values in (voices.shares, readings.record, evidence.spread))
            and all(
                (np.diff(indices, append=count) > 0).all()
                for indices in (readings.newcomers, census.informed)
            )
            and len(census.informed) == len(census.tree.source)
            and len(self.model.blend) == len(NAMES) + 1
            and _is_whole(evidence.tree)
            and _is_whole(census.tree)
        ):
            raise ValueError("its parts do not fit together")
        return self


def _is_whole(tree: Tree) -> bool:
    sources = len(tree.level)
    return bool(
        len(tree.parent) == sources - 1
        and ((np.arange(sources - 1) < tree.parent) & (tree.parent < sources)).all()
        and (tree.source < sources).all()
        and (tree.shared >= 0).all()
        and (tree.level < 1).all()
    )
