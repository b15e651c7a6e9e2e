"""The file format of a saved `CrowdPool`, as the manual documents it. No other module knows its keys."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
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
from crowdworth.pools.crowd.blend import TERMS, Blend
from crowdworth.pools.crowd.copies import Voices
from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.evidence import Evidence
from crowdworth.pools.crowd.migrations import VERSION, upgraded
from crowdworth.pools.crowd.model import Model
from crowdworth.pools.crowd.overlaps import Overlaps
from crowdworth.pools.crowd.profile import Profile
from crowdworth.pools.crowd.readings import Readings
from crowdworth.pools.crowd.softmax import Softmax
from crowdworth.pools.crowd.traits import CROWD_TRAITS, VOICE_TRAITS, Change, Moments
from crowdworth.pools.crowd.tree import Tree

Label = StrictBool | StrictInt | StrictFloat | StrictStr
Index = Annotated[int, Field(ge=0, lt=2**31)]


class _Section(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Columns(_Section):
    """A table, stored as a list for each column."""

    @model_validator(mode="after")
    def _equally_long(self) -> Self:
        _require(len({len(column) for _, column in self if column is not None}) == 1, "lists of one length")
        return self


class SavedForecasters(_Columns):
    name: list[Label] | None
    voice: list[Index] = Field(min_length=1)
    share: list[PositiveFloat]
    zero: list[Annotated[float, Field(gt=0, lt=0.5)]] | None


class SavedVoices(_Columns):
    middle: list[float]
    spread: list[PositiveFloat]
    skill: list[float]
    record: list[PositiveFloat]
    newcomer: list[bool]
    informed: list[bool]
    stack: list[tuple[float, float, float]]


class SavedTree(_Section):
    level: list[Annotated[float, Field(lt=1)]] = Field(min_length=1)
    parent: list[Index]
    source: list[Index]

    @classmethod
    def of(cls, tree: Tree) -> Self:
        return cls(level=tree.level.tolist(), parent=tree.parent.tolist(), source=tree.source.tolist())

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


class SavedChange(_Section):
    voice: Index | None
    time: float | None
    trait: str
    size: float

    @classmethod
    def of(cls, change: Change) -> Self:
        time = change.time if change.time < np.inf else None
        return cls(voice=change.voice, time=time, trait=change.trait, size=change.size)

    def change(self) -> Change:
        return Change(self.voice, np.inf if self.time is None else self.time, self.trait, self.size)


class SavedProfile(_Section):
    centre: float
    reach: PositiveFloat
    settled: list[bool]
    crowd: list[list[float]]
    by_voice: list[list[list[float]]]
    wander: list[list[PositiveFloat]]
    bias: float
    unselected: float

    @classmethod
    def of(cls, profile: Profile) -> Self:
        return cls(
            centre=profile.centre,
            reach=profile.reach,
            settled=profile.settled.tolist(),
            crowd=profile.crowd.totals.tolist(),
            by_voice=profile.voices.totals.tolist(),
            wander=profile.wander.tolist(),
            bias=profile.bias,
            unselected=profile.unselected,
        )

    def profile(self) -> Profile:
        crowd, voices = Moments(np.array(self.crowd)), Moments(np.array(self.by_voice))
        return Profile(
            self.centre,
            self.reach,
            np.array(self.settled),
            crowd,
            voices,
            np.array(self.wander),
            self.bias,
            self.unselected,
        )

    def fits(self, voices: int) -> bool:
        shapes = [np.shape(part) for part in (self.settled, self.crowd, self.by_voice, self.wander)]
        return shapes == [
            (voices,),
            (3, len(CROWD_TRAITS)),
            (3, voices, len(VOICE_TRAITS)),
            (voices, len(VOICE_TRAITS)),
        ]


class SavedOptions(_Section):
    power: float
    against: float
    geometric: float
    levels: dict[str, float]


class SavedPool(_Section):
    format: Literal["crowdworth-model"]
    version: Literal[2]
    log_odds: bool
    classes: tuple[Label, Label]
    questions: NonNegativeInt
    sample_size: float
    measured: float
    base_rate: float
    freedom: Annotated[float, Field(gt=2)] | None
    blend: dict[str, float]
    usual_count: Annotated[float, Field(gt=0.99)]
    doubt: Annotated[float, Field(ge=0, le=1)]
    forecasters: SavedForecasters
    voices: SavedVoices
    evidence_tree: SavedTree
    count_tree: SavedTree
    correlations: list[list[float]] | None
    profile: SavedProfile | None
    changes: list[SavedChange]
    options: SavedOptions | None = None

    @classmethod
    def of(cls, model: Model, log_odds: bool, classes: np.ndarray, names: np.ndarray | None) -> Self:
        plain = None if names is None else [n.item() if isinstance(n, np.generic) else n for n in names]
        if plain and not all(isinstance(name, str | int | float) for name in plain):
            raise InputError("To save a pool, name its forecasters with text or numbers.")
        readings, evidence, voices = model.readings, model.readings.evidence, np.arange(model.voices.count)
        return cls(
            format="crowdworth-model",
            version=VERSION,
            log_odds=log_odds,
            classes=tuple(classes.tolist()),
            questions=model.questions,
            sample_size=model.sample_size,
            base_rate=evidence.base_rate,
            measured=model.measured,
            freedom=evidence.freedom,
            blend=model.blend.coefficients,
            usual_count=model.blend.count,
            doubt=model.blend.doubt,
            forecasters=SavedForecasters(
                name=plain,
                voice=model.voices.labels.tolist(),
                share=model.voices.shares.tolist(),
                zero=None if model.zeros is None else model.zeros.tolist(),
            ),
            voices=SavedVoices(
                middle=evidence.middle.tolist(),
                spread=evidence.spread.tolist(),
                skill=evidence.skill.tolist(),
                stack=model.blend.stack.T.tolist(),
                record=readings.record.tolist(),
                newcomer=np.isin(voices, readings.newcomers).tolist(),
                informed=np.isin(voices, model.count.informed).tolist(),
            ),
            evidence_tree=SavedTree.of(evidence.tree),
            count_tree=SavedTree.of(model.count.tree),
            correlations=overlaps.matrix.tolist()
            if isinstance(overlaps := evidence.correlations, Overlaps)
            else None,
            profile=SavedProfile.of(model.profile) if model.profile else None,
            changes=[SavedChange.of(change) for change in model.changes],
            options=SavedOptions(**vars(model.softmax)) if model.softmax else None,
        )

    def model(self) -> Model:
        voices = {name: np.array(column) for name, column in self.voices}
        tree, zeros = self.evidence_tree.tree(), self.forecasters.zero
        evidence = Evidence(
            tree=tree,
            correlations=Overlaps(np.array(self.correlations)) if self.correlations else tree,
            spread=voices["spread"],
            skill=voices["skill"],
            middle=voices["middle"],
            base_rate=self.base_rate,
            freedom=self.freedom,
        )
        return Model(
            voices=Voices(np.array(self.forecasters.voice), np.array(self.forecasters.share)),
            readings=Readings(evidence, voices["record"], np.flatnonzero(voices["newcomer"])),
            count=Count(np.flatnonzero(voices["informed"]), self.count_tree.tree()),
            blend=Blend(self.blend, voices["stack"].T.copy(), self.usual_count, self.doubt),
            zeros=None if zeros is None else np.array(zeros),
            profile=self.profile.profile() if self.profile else None,
            changes=[saved.change() for saved in self.changes],
            measured=self.measured,
            questions=self.questions,
            sample_size=self.sample_size,
            softmax=Softmax(**dict(self.options)) if self.options else None,
        )

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        names, voices = self.forecasters.name or [], len(self.voices.record)
        _require(len(set(names)) == len(names), "each name once")
        _require(set(self.forecasters.voice) == set(range(voices)), "a forecaster for each voice")
        _require(len(self.evidence_tree.source) == voices, "every voice in evidence_tree")
        _require(len(self.count_tree.source) == sum(self.voices.informed), "the informed in count_tree")
        _require(
            self.log_odds == (self.forecasters.zero is None), "zero just when forecasts are probabilities"
        )
        _require(self.profile is None or self.profile.fits(voices), "a profile of every voice")
        _require(all((change.voice or 0) < voices for change in self.changes), "changes in known voices")
        if self.correlations:
            square = np.shape(self.correlations) == (voices, voices)
            _require(
                square and np.linalg.eigvalsh(self.correlations)[0] > 0, "a correlation matrix of the voices"
            )
        _require(set(self.blend) == set(TERMS), f"a blend of {', '.join(TERMS)}")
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
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a whole saved CrowdPool ({type(error).__name__}: {error})."
        ) from error


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"expected {what}")
