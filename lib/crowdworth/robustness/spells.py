"""Draw a drifting crowd's record, as a run of spells in each of which it holds still."""

import numpy as np

from crowdworth.robustness import worlds
from crowdworth.robustness.drift_plan import Drift
from crowdworth.robustness.worlds import Questions


def path(world: Drift, spells: int, rng: np.random.Generator) -> list[Drift]:
    """The crowd in each of the first spells after the change begins."""
    walk = world.wander * rng.standard_normal((spells, 3, world.size)).cumsum(axis=0)
    return [_moved(world.after(spell + 1), *walked) for spell, walked in enumerate(walk)]


def questions(crowd: Drift, count: int, rng: np.random.Generator) -> Questions:
    """Questions from one spell. `worlds.posterior(crowd, signals)` is exact for them."""
    drawn, absent, broken = worlds.future(crowd, count, rng), list(crowd.absent), list(crowd.broken)
    if broken:
        # Forecasts of other questions look as usual, and say nothing about these.
        drawn.forecasts[:, broken] = worlds.future(crowd, count, rng).forecasts[:, broken]
    drawn.forecasts[:, absent] = drawn.signals[:, absent + broken] = np.nan
    return drawn


def record(
    world: Drift, before: int, since: int, spell: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, Drift]:
    """Forecasts and outcomes from `before` the change and `since`, and the crowd that answers next."""
    whole, rest = divmod(since, spell)
    crowds = [world, *path(world, whole + 1, rng)]
    lengths = [before, *[spell] * whole, rest]
    drawn = [questions(crowd, count, rng) for crowd, count in zip(crowds, lengths, strict=True) if count]
    return np.vstack([d.forecasts for d in drawn]), np.hstack([d.outcomes for d in drawn]), crowds[-1]


def _moved(crowd: Drift, skill: np.ndarray, boldness: np.ndarray, lean: np.ndarray) -> Drift:
    moved = {
        "strength": np.resize(crowd.strength, crowd.size) * np.exp(skill),
        "confidence": np.resize(crowd.confidence, crowd.size) * np.exp(boldness),
        "bias": np.resize(crowd.bias, crowd.size) + lean,
    }
    return crowd.model_copy(update={key: tuple(values.tolist()) for key, values in moved.items()})
