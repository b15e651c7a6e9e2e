"""Run stage 4. Every repetition has streams of its own, so the number of processes changes nothing."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from crowdworth.errors import CheckFailed
from crowdworth.parallel import results_in_order
from crowdworth.pools.catalogue import POOLS
from crowdworth.pools.crowd import CrowdPool, LittleHistoryWarning
from crowdworth.robustness import worlds
from crowdworth.robustness.plan import AssumptionsPlan, Contest, World
from crowdworth.study.scores import expected_regret
from crowdworth.study.streams import derive_seed

# The protocol fixes these, so they do not follow additions to the catalogue.
COMPARED = (
    "crowd_pool",
    "inferred_groups",
    "arithmetic_mean",
    "median",
    "geometric_odds",
    "neyman_roughgarden",
    "extremized",
    "ridge_stack",
    "shrunk_lda",
    "greedy",
)
_REPETITIONS_IN_A_TASK = 10


def regrets(config: AssumptionsPlan, jobs: int | None = None) -> pd.DataFrame:
    """A row for each `world`, `train`, `repetition` and `method`, with its `regret` in nats."""
    cells = [(world, train) for world in config.cells.values() for train in config.histories]
    return gather(partial(_score, methods=COMPARED), config, cells, config.repetitions, jobs)


def control_regrets(config: AssumptionsPlan, jobs: int | None = None) -> pd.DataFrame:
    """G1's longer run of the control, for its two methods. It starts with the repetitions of `regrets`."""
    score, counts = partial(_score, methods=COMPARED[:2]), config.control_repetitions
    return pd.concat(
        gather(score, config, [(config.control, train)], counts.get(train, config.repetitions), jobs)
        for train in config.histories
    )


def count_intervals(config: AssumptionsPlan, jobs: int | None = None) -> pd.DataFrame:
    """A row for each `world` and `repetition`: the count's `truth`, `estimate`, `lower` and `upper`."""
    cells = [(config.cells[name], config.coverage.train) for name in config.coverage.worlds]
    return gather(_count, config, cells, config.coverage.intervals, jobs)


def _score(
    config: AssumptionsPlan, world: World, train: int, repetition: int, methods: Sequence[str]
) -> list[dict]:
    address = (config.seed, config.phase, world.name, train, repetition)
    past = worlds.history(world, train, np.random.default_rng(derive_seed(*address, "train")))
    test = worlds.future(world, config.test, np.random.default_rng(derive_seed(*address, "test")))
    exact, rows = worlds.posterior(world, test.signals), []
    for name in methods:
        pooled = (
            POOLS[name]().fit(past.forecasts, past.outcomes, past.events).decision_function(test.forecasts)
        )
        if not np.isfinite(pooled).all():
            raise CheckFailed(f"{name} gave no finite forecast in {world.name}, repetition {repetition}.")
        rows.append({"method": name, "regret": expected_regret(pooled, exact)})
    return rows


def _count(config: AssumptionsPlan, world: World, train: int, repetition: int) -> list[dict]:
    rng = np.random.default_rng(
        derive_seed(config.seed, config.phase, world.name, train, repetition, "count")
    )
    _, forecasts, outcomes, events = worlds.history(world, train, rng)
    pool, plan = CrowdPool().fit(forecasts, outcomes, events), config.coverage
    lower, upper = pool.resample(
        forecasts, outcomes, events, resamples=plan.resamples, level=plan.level, seed=int(rng.integers(2**32))
    ).interval
    truth = worlds.effective_count(world)
    return [{"truth": truth, "estimate": pool.n_effective_, "lower": lower, "upper": upper}]


def gather(
    measure: Callable, config: Contest, cells: Sequence[tuple], repetitions: int, jobs: int | None
) -> pd.DataFrame:
    """The rows of `measure(config, world, train, repetition)`, for each (world, train) in `cells`."""
    batches = np.array_split(np.arange(repetitions), max(1, repetitions // _REPETITIONS_IN_A_TASK))
    tasks = [(measure, config, *cell, batch.tolist()) for cell in cells for batch in batches]
    return pd.DataFrame([row for rows in results_in_order(_batch, tasks, jobs) for row in rows])


def _batch(measure: Callable, config: Contest, world: World, train: int, batch: list[int]) -> list[dict]:
    with warnings.catch_warnings():
        # Short and lopsided histories are here on purpose.
        warnings.simplefilter("ignore", LittleHistoryWarning)
        warnings.filterwarnings("ignore", "Only one sample available")
        return [
            {"world": world.name, "train": train, "repetition": repetition} | row
            for repetition in batch
            for row in measure(config, world, train, repetition)
        ]
