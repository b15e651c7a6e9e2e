"""One repetition: draw questions, fit on the training ones, and predict the test ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from crowdworth.study.formulas import group_weight, mean_probability, summed
from crowdworth.study.learners import GroupsFit, fit_discount, fit_groups, weighted_sum
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Stream, derive_seed, draw

BOOTSTRAP_SEED = 95174999


@dataclass(frozen=True)
class Experiment:
    """One phase of the study. The names of the phase and of its cells feed the seeds."""

    phase: str
    stage: int  # 1, 2 or 3
    seed: int
    cells: Mapping[str, Crowd]  # by condition
    train: int
    test: int
    repetitions: int
    level: float = 0.95
    bootstrap_seed: int = BOOTSTRAP_SEED
    # A baseline and a limit: the interval for the learner's loss minus the baseline's must end below it.
    gates: Sequence[tuple[str, float]] = ()

    @property
    def learner(self) -> str:
        """The method under test."""
        return "inferred_groups" if self.stage == 3 else "scalar"

    def methods(self, crowd: Crowd) -> list[str]:
        """The methods scored in a cell."""
        if self.stage == 3:
            return ["prior", "arithmetic_mean", "independent", "scalar", "inferred_groups", "oracle"]
        formula = ["exchangeable_formula"] if self.stage == 2 and len(crowd.partition) > 1 else []
        return ["prior", "individual", "arithmetic_mean", "independent", "scalar", *formula, "oracle"]

    def baselines(self, crowd: Crowd) -> list[str]:
        """The methods that the learner is compared with."""
        return [method for method in self.methods(crowd) if method != self.learner]

    def stream(self, condition: str, repetition: int, split: str) -> Stream:
        """Stage 3 gives each cell its own stream. In stages 1 and 2 the cells of a phase share one."""
        if self.stage == 3:
            return Stream(derive_seed(self.seed, self.phase, condition, repetition, split), split)
        return Stream(self.seed, f"{self.phase}:{split}-{repetition}")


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
    discount: float
    groups: GroupsFit | None
    predictions: dict[str, np.ndarray]  # test log odds, by method


def trials(experiment: Experiment, repetition: int) -> Iterator[Trial]:
    """Every condition's trial in one repetition."""
    crowds = experiment.cells.values()
    widest = max(len(crowd.partition) for crowd in crowds), max(crowd.size for crowd in crowds)
    draw_once = lru_cache(maxsize=2)(draw)

    def sample(condition: str, split: str, questions: int) -> Sample:
        crowd = experiment.cells[condition]
        stream = experiment.stream(condition, repetition, split)
        if experiment.stage == 3:
            return Sample(stream, *crowd.simulate(stream, questions))
        draws = draw_once(stream, questions, *widest)
        return Sample(stream, crowd.forecasts(draws), draws.outcomes)

    for condition, crowd in experiment.cells.items():
        train = sample(condition, "train", experiment.train)
        test = sample(condition, "test", experiment.test)
        methods = experiment.methods(crowd)
        fitted = fit_and_predict(crowd, methods, train.forecasts, train.outcomes, test.forecasts)
        yield Trial(condition, repetition, crowd, train, test, *fitted)


def fit_and_predict(
    crowd: Crowd, methods: list[str], train: np.ndarray, outcomes: np.ndarray, test: np.ndarray
) -> tuple[float, GroupsFit | None, dict[str, np.ndarray]]:
    """Both learners' fits, and each method's log odds on `test`. Test outcomes never come here."""
    discount = fit_discount(train, outcomes)
    fit = fit_groups(train, outcomes) if "inferred_groups" in methods else None
    rules: dict[str, Callable[[], np.ndarray]] = {
        "prior": lambda: np.zeros(len(test)),
        "individual": lambda: test[:, 0],
        "arithmetic_mean": lambda: mean_probability(test),
        "independent": lambda: summed(test),
        "scalar": lambda: discount * summed(test),
        "exchangeable_formula": lambda: summed(test) * group_weight(crowd.size, np.mean(crowd.overlap)),
        "oracle": lambda: crowd.posterior(test),
    }
    if fit is not None:
        rules["inferred_groups"] = lambda: fit.multiplier * weighted_sum(test, fit.groups, fit.overlap)
    return discount, fit, {method: rules[method]() for method in methods}
