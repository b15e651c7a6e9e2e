"""Run stage 4. Every repetition has streams of its own, so the number of processes changes nothing."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone

from crowdworth.errors import CheckFailed
from crowdworth.parallel import results_in_order
from crowdworth.pools.base import Pool
from crowdworth.pools.catalogue import POOLS
from crowdworth.pools.crowd import CrowdPool, LittleHistoryWarning
from crowdworth.robustness import worlds
from crowdworth.robustness.plan import Contest, Experiment, World
from crowdworth.scoring import softplus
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


def regrets(
    config: Experiment, jobs: int | None = None, pools: Mapping[str, Pool] | None = None
) -> pd.DataFrame:
    """A row for each `world`, `train`, `repetition` and `method`, with its `regret` in nats.

    The methods are the protocol's, unless `pools` names others.
    """
    cells = [(world, train) for world in config.cells.values() for train in config.histories]
    return gather(partial(_score, pools=pools or _named(COMPARED)), config, cells, config.repetitions, jobs)


def control_regrets(config: Experiment, jobs: int | None = None) -> pd.DataFrame:
    """G1's longer run of the control, for its two methods. It starts with the repetitions of `regrets`."""
    score, counts = partial(_score, pools=_named(COMPARED[:2])), config.control_repetitions
    return pd.concat(
        gather(score, config, [(config.control, train)], counts.get(train, config.repetitions), jobs)
        for train in config.histories
    )


def count_intervals(config: Experiment, jobs: int | None = None) -> pd.DataFrame:
    """A row for each `world` and `repetition`: the count's `truth`, `estimate`, `lower` and `upper`."""
    cells = [(config.cells[name], config.coverage.train) for name in config.coverage.worlds]
    return gather(_count, config, cells, config.coverage.intervals, jobs)


def expected_regret(log_odds: np.ndarray, exact: np.ndarray) -> float:
    """Log loss above the exact posterior's, averaged over the outcome instead of drawing one."""
    return float(np.mean(softplus(log_odds) - softplus(exact) - expit(exact) * (log_odds - exact)))


def unfitted(pool: Pool, log_odds: bool = False) -> Pool:
    fresh = clone(pool)
    # Not `set_params`: a subclass's own constructor need not offer this one.
    fresh.log_odds = log_odds
    return fresh


def _named(methods: Sequence[str]) -> dict[str, Pool]:
    return {name: POOLS[name]() for name in methods}


def _score(
    config: Experiment, world: World, train: int, repetition: int, pools: Mapping[str, Pool]
) -> list[dict]:
    address = (config.seed, config.phase, world.name, train, repetition)
    past = worlds.history(world, train, np.random.default_rng(derive_seed(*address, "train")))
    test = worlds.future(world, config.test, np.random.default_rng(derive_seed(*address, "test")))
    exact, rows = worlds.posterior(world, test.signals), []
    for name, pool in pools.items():
        pooled = (
            unfitted(pool).fit(past.forecasts, past.outcomes, past.events).decision_function(test.forecasts)
        )
        if not np.isfinite(pooled).all():
            raise CheckFailed(f"{name} gave no finite forecast in {world.name}, repetition {repetition}.")
        rows.append({"method": name, "regret": expected_regret(pooled, exact)})
    return rows


def _count(config: Experiment, world: World, train: int, repetition: int) -> list[dict]:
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
