"""The file format of a saved `CrowdPool`, as the manual documents it. No other module knows its keys."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationError,
    model_validator,
)

from crowdworth.errors import InputError
from crowdworth.pools.crowd.calibration import Calibration
from crowdworth.pools.crowd.change import Change
from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.errors import Errors
from crowdworth.pools.crowd.features import DEVIATIONS, TERMS
from crowdworth.pools.crowd.migrations import VERSION, upgraded
from crowdworth.pools.crowd.model import Model
from crowdworth.pools.crowd.overlaps import Overlaps
from crowdworth.pools.crowd.profile import CROWD_STATISTICS, Profile
from crowdworth.pools.crowd.shrinkage import Posterior
from crowdworth.pools.crowd.tree import Tree
from crowdworth.pools.crowd.voices import Voices

Label = StrictBool | StrictInt | StrictFloat | StrictStr
Index = Annotated[int, Field(ge=0, lt=2**31)]


class _Section(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    @classmethod
    def _with(cls, **values: Any) -> Self:
        """Arrays become lists."""
        return cls(
            **{
                key: value.tolist() if isinstance(value, np.ndarray) else value
                for key, value in values.items()
            }
        )

    def arrays(self) -> dict[str, Any]:
        return {key: np.array(value) if isinstance(value, list) else value for key, value in self}


class SavedForecasters(_Section):
    name: list[Label] | None
    voice: list[Index] = Field(min_length=1)


class SavedVoices(_Section):
    weight: list[PositiveFloat]
    newcomer: list[bool]
    known: list[bool]
    informed: list[bool]
    spread: list[PositiveFloat]
    skill: list[float]
    skill_variance: list[NonNegativeFloat]
    bias: list[float]
    bias_variance: list[NonNegativeFloat]


class SavedTree(_Section):
    parent: list[Index]
    level: list[Annotated[float, Field(lt=1)]] = Field(min_length=1)
    source: list[Index]

    def tree(self) -> Tree:
        return Tree(np.array(self.parent, int), np.array(self.level), np.array(self.source, int))

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        sources = len(self.level)
        _require(len(self.parent) == sources - 1, "a parent for each source but the last")
        _require(all(at < above < sources for at, above in enumerate(self.parent)), "parents after children")
        _require(all(at < sources for at in self.source), "a level for each source")
        _require((self.tree().shared >= 0).all(), "levels that never fall from the root down")
        return self


class SavedCalibration(_Section):
    shared: list[float]
    covariance: list[list[float]]
    personal: list[float]
    personal_variance: list[NonNegativeFloat]
    model_chance: NonNegativeFloat


class SavedProfile(_Section):
    settled: list[bool]
    centre: float
    watched: list[Index]
    partners: list[Index]
    mean: list[list[float]]
    spread: list[list[PositiveFloat]]
    count: list[list[NonNegativeFloat]]
    dispersion: list[list[PositiveFloat]]

    def profile(self) -> Profile:
        positions: dict[str, Any] = {
            key: np.array(getattr(self, key), int) for key in ("watched", "partners")
        }
        return Profile(**self.arrays() | positions)

    def fits(self, voices: int) -> bool:
        shapes = {np.shape(part) for part in (self.mean, self.spread, self.count, self.dispersion)}
        return (
            shapes == {(1 + len(self.watched), len(CROWD_STATISTICS))}
            and len(self.settled) == voices > max(self.watched, default=0)
            and len(self.partners) == len(self.watched) > max(self.partners, default=-1)
        )


class SavedChange(_Section):
    voice: Index | None
    time: float | None
    trait: str
    size: float

    @classmethod
    def of(cls, change: Change) -> Self:
        return cls._with(**change._asdict() | {"time": change.time if change.time < np.inf else None})

    def change(self) -> Change:
        return Change(self.voice, np.inf if self.time is None else self.time, self.trait, self.size)


class SavedPool(_Section):
    format: Literal["crowdworth-model"]
    version: Literal[3]
    classes: tuple[Label, Label]
    floor: Annotated[float, Field(gt=0, lt=0.5)] | None
    pair: tuple[str, str]
    questions: NonNegativeInt
    sample_size: NonNegativeFloat
    measured: NonNegativeFloat
    base_rate: float
    common_variances: tuple[NonNegativeFloat, NonNegativeFloat]
    usual_count: Annotated[float, Field(gt=0.99)]
    fallback_weight: Annotated[float, Field(ge=0, le=1)]
    options: list[str]
    forecasters: SavedForecasters
    voices: SavedVoices
    evidence_tree: SavedTree
    count_tree: SavedTree
    correlations: list[list[float]] | None
    calibration: SavedCalibration
    profile: SavedProfile | None
    changes: list[SavedChange]

    @classmethod
    def of(cls, model: Model, classes: np.ndarray, names: np.ndarray | None) -> Self:
        plain = None if names is None else [n.item() if isinstance(n, np.generic) else n for n in names]
        if plain and not all(isinstance(name, str | int | float) for name in plain):
            raise InputError("To save a pool, name its forecasters with text or numbers.")
        errors = model.errors
        evidence_tree, count_tree = (
            SavedTree._with(parent=tree.parent, level=tree.level, source=tree.source)
            for tree in (errors.tree, model.count.tree)
        )
        return cls._with(
            format="crowdworth-model",
            version=VERSION,
            classes=classes,
            floor=model.voices.floor,
            pair=model.pair,
            questions=model.questions,
            sample_size=model.sample_size,
            measured=errors.measured,
            base_rate=errors.base_rate,
            common_variances=(errors.skill.common_variance, errors.bias.common_variance),
            usual_count=model.usual_count,
            fallback_weight=model.fallback_weight,
            options=model.names,
            forecasters=SavedForecasters._with(name=plain, voice=model.voices.labels),
            voices=SavedVoices._with(
                weight=model.voice_weights,
                newcomer=model.newcomers,
                known=errors.known,
                informed=np.isin(np.arange(model.voices.count), model.count.informed),
                spread=errors.spread,
                skill=errors.skill.mean,
                skill_variance=errors.skill.own_variance,
                bias=errors.bias.mean,
                bias_variance=errors.bias.own_variance,
            ),
            evidence_tree=evidence_tree,
            count_tree=count_tree,
            correlations=errors.correlations.matrix if isinstance(errors.correlations, Overlaps) else None,
            calibration=SavedCalibration._with(**vars(model.calibration)),
            profile=model.profile and SavedProfile._with(**vars(model.profile)),
            changes=[SavedChange.of(change) for change in model.changes],
        )

    def model(self) -> Model:
        voices, tree = self.voices.arrays(), self.evidence_tree.tree()
        errors = Errors(
            tree=tree,
            correlations=Overlaps(np.array(self.correlations)) if self.correlations else tree,
            measured=self.measured,
            known=voices["known"],
            spread=voices["spread"],
            skill=Posterior(voices["skill"], voices["skill_variance"], self.common_variances[0]),
            bias=Posterior(voices["bias"], voices["bias_variance"], self.common_variances[1]),
            base_rate=self.base_rate,
        )
        return Model(
            voices=Voices(np.array(self.forecasters.voice), self.floor),
            newcomers=voices["newcomer"],
            pair=self.pair,
            changes=[change.change() for change in self.changes],
            profile=self.profile.profile() if self.profile else None,
            errors=errors,
            count=Count(np.flatnonzero(voices["informed"]), self.count_tree.tree()),
            usual_count=self.usual_count,
            names=self.options,
            calibration=Calibration(**self.calibration.arrays()),
            voice_weights=voices["weight"],
            fallback_weight=self.fallback_weight,
            questions=self.questions,
            sample_size=self.sample_size,
        )

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        names, voices = self.forecasters.name, len(self.voices.weight)
        _require(
            names is None or len(set(names)) == len(names) == len(self.forecasters.voice), "each name once"
        )
        _require({len(column) for _, column in self.voices} == {voices}, "lists of one length in voices")
        _require(set(self.forecasters.voice) == set(range(voices)), "a forecaster for each voice")
        _require(len(self.evidence_tree.source) == voices, "every voice in evidence_tree")
        _require(len(self.count_tree.source) == sum(self.voices.informed), "the informed in count_tree")
        shared, personal = len(TERMS) + len(self.options), len(DEVIATIONS) * voices
        shapes = [np.shape(part) for _, part in self.calibration]
        _require(shapes == [(shared,), (shared, shared), (personal,), (personal,), ()], "every coefficient")
        _require(self.profile is None or self.profile.fits(voices), "a profile of these voices")
        _require(all((change.voice or 0) < voices for change in self.changes), "changes in known voices")
        if self.correlations:
            square = np.shape(self.correlations) == (voices, voices)
            _require(
                square and np.linalg.eigvalsh(self.correlations)[0] > 0, "a correlation matrix of the voices"
            )
        return self


def read_saved(path: Path) -> SavedPool:
    """A saved pool of this or any earlier version."""
    try:
        document: Any = json.loads(path.read_bytes())
        if document["format"] == "crowdworth-model" and document["version"] > VERSION:
            raise InputError(
                f"{path} is a version {document['version']} model; upgrade crowdworth to read it."
            )
        return SavedPool.model_validate(upgraded(document))
    except InputError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise InputError(f"{path} is not a whole saved CrowdPool ({cause}).") from error
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        raise InputError(
            f"{path} is not a whole saved CrowdPool ({type(error).__name__}: {error})."
        ) from error


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"expected {what}")
