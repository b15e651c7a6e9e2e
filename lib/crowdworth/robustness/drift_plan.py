"""The test of crowds that drift, as its YAML file declares it."""

from typing import Annotated, Any, Self

from pydantic import Field, StrictInt, ValidationError, model_validator

from crowdworth.robustness.plan import Contest, Count, History, Positive, Share, World


class Drift(World):
    """A world as it starts, and how it changes: each spell takes the next of `steps`, and wanders."""

    absent: tuple[Count, ...] = ()
    broken: tuple[Count, ...] = ()
    steps: tuple[dict[str, Any], ...] = ()
    wander: Annotated[Share, Field(le=0.5)] = 0.0

    def after(self, steps: int) -> Self:
        """The world once it has taken this many steps, or all that it has."""
        changed = {key: value for step in self.steps[:steps] for key, value in step.items()}
        return self.model_validate(self.model_dump() | changed | {"steps": ()})

    @model_validator(mode="after")
    def _stays_one_crowd(self) -> Self:
        if not {*self.absent, *self.broken} < set(range(self.size)):
            raise ValueError(f"absent, broken: should be some, not all, of the columns 0 to {self.size - 1}")
        if self.newcomers or self.earlier_groups or self.event_size > 1 or self.copies or self.guessers:
            raise ValueError("newcomers, earlier_groups, event_size, copies and guessers do not apply here")
        for step in range(len(self.steps)):
            try:
                size = self.after(step + 1).size
            except ValidationError as error:
                fault = error.errors()[0]
                where = ".".join(map(str, ("steps", step, *fault["loc"])))
                raise ValueError(f"{where}: {fault['msg']}") from error
            if size != self.size:
                raise ValueError(f"steps.{step}.groups: should add up to {self.size}, as at the start")
        return self


class DriftPlan(Contest[Drift]):
    before: History
    since: tuple[Annotated[StrictInt, Field(ge=0, le=10_000)], ...] = Field(min_length=1)
    spell: StrictInt = Field(ge=1)
    windows: tuple[History, ...]
    recovered: Positive

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(list(lengths) != sorted(set(lengths)) for lengths in (self.since, self.windows)):
            raise ValueError("since, windows: each should rise, with no repeats")
        return self
