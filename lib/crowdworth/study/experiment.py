"""One repetition: draw questions, fit on the training ones, and predict the test ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from crowdworth.pools.formulas import group_weight, mean_probability, summed
from crowdworth.pools.groups import SourceGroups
from crowdworth.pools.scalar import ScalarDiscount
from crowdworth.study.config import Config
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Stream, derive_seed, draw


@dataclass(frozen=True)
class Sample:
    stream: Stream
    forecasts: np.ndarray
    outcomes: np.ndarray


@dataclass(frozen=True)
class Trial:
    """One condition in one repetition."""

    condition: str
    repetition: int
    crowd: Crowd
    train: Sample
    test: Sample
    scalar: ScalarDiscount
    groups: SourceGroups | None
    predictions: dict[str, np.ndarray]  # test log odds, by method


def stream_of(config: Config, condition: str, repetition: int, split: str) -> Stream:
    """Stage 3 gives each cell its own stream. In stages 1 and 2 the cells of a phase share one."""
    if config.stage == 3:
        return Stream(derive_seed(config.seed, config.phase, condition, repetition, split), split)
    return Stream(config.seed, f"{config.phase}:{split}-{repetition}")


def trials(config: Config, repetition: int) -> Iterator[Trial]:
    """Every condition's trial in one repetition."""
    crowds = config.cells.values()
    widest = max(len(crowd.partition) for crowd in crowds), max(crowd.size for crowd in crowds)
    draw_once = lru_cache(maxsize=2)(draw)

    def sample(condition: str, split: str, questions: int) -> Sample:
        crowd, stream = config.cells[condition], stream_of(config, condition, repetition, split)
        if config.stage == 3:
            return Sample(stream, *crowd.simulate(stream, questions))
        draws = draw_once(stream, questions, *widest)
        return Sample(stream, crowd.forecasts(draws), draws.outcomes)

    for condition, crowd in config.cells.items():
        train, test = sample(condition, "train", config.train), sample(condition, "test", config.test)
        fitted = fit_and_predict(
            crowd, config.methods(crowd), train.forecasts, train.outcomes, test.forecasts
        )
        yield Trial(condition, repetition, crowd, train, test, *fitted)


def fit_and_predict(
    crowd: Crowd, methods: list[str], train: np.ndarray, outcomes: np.ndarray, test: np.ndarray
) -> tuple[ScalarDiscount, SourceGroups | None, dict[str, np.ndarray]]:
    """The fitted learners, and each method's log odds on `test`. Test outcomes never come here."""
    scalar = ScalarDiscount(log_odds=True).fit(train, outcomes)
    groups = SourceGroups(log_odds=True).fit(train, outcomes) if "inferred_groups" in methods else None
    rules: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "prior": lambda forecasts: np.zeros(len(forecasts)),
        "individual": lambda forecasts: forecasts[:, 0],
        "arithmetic_mean": mean_probability,
        "independent": summed,
        "scalar": scalar.decision_function,
        "exchangeable_formula": lambda forecasts: summed(forecasts) * group_weight(crowd.size, crowd.overlap),
        "oracle": crowd.posterior,
    }
    if groups is not None:
        rules["inferred_groups"] = groups.decision_function
    return scalar, groups, {method: rules[method](test) for method in methods}
