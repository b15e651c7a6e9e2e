"""Put a pool of your own beside the study's learners, and into the worlds that break their assumptions."""

import pkgutil
import runpy
from collections.abc import Mapping

import numpy as np
import pandas as pd

from crowdworth.errors import CheckFailed, InputError
from crowdworth.pools.base import Pool
from crowdworth.pools.catalogue import LABELS, POOLS
from crowdworth.robustness import stage4
from crowdworth.robustness.plan import Experiment
from crowdworth.scoring import bootstrap_means, log_loss, percentile_interval
from crowdworth.shipped import CONFIGS
from crowdworth.study.runs.results import Cell
from crowdworth.study.streams import derive_seed


def load_pools(places: Mapping[str, str]) -> dict[str, Pool]:
    """The classes at `FILE.py:Class`, in `configs/`, or at `module:Class`; and any added to the catalogue."""
    frozen = {*stage4.COMPARED, "scalar"}
    added = {LABELS[name]: pool() for name, pool in POOLS.items() if name not in frozen}
    return added | {label: _pool_at(place)() for label, place in places.items()}


def in_the_study(pools: Mapping[str, Pool], cell: Cell) -> pd.DataFrame:
    """Each pool beside the study's methods, on a finished cell's very questions.

    A row has the `method`, its `log_loss` and `regret`, and its `excess` over the study's learner, with
    that difference's paired interval from `lower` to `upper`.
    """
    config, summaries = cell.config, cell.table("summaries")
    losses = pd.DataFrame(
        {LABELS[name]: summaries[f"log_loss_{name}"] for name in config.methods(cell.crowd)}
    )
    _require_new(pools, losses.columns)
    for repetition in losses.index:
        train, (test, outcomes) = cell.sample(repetition, "train"), cell.sample(repetition, "test")
        for label, pool in pools.items():
            pooled = stage4.unfitted(pool, log_odds=True).fit(*train).decision_function(test)
            if not np.isfinite(pooled).all():
                raise CheckFailed(f"{label} gave no finite forecast in repetition {repetition}.")
            losses.loc[repetition, label] = log_loss(pooled, outcomes).mean()
    excess = losses.sub(losses[LABELS[config.learner]], axis=0)
    seed = derive_seed(config.bootstrap_seed, config.phase, cell.condition, "paired-bootstrap")
    lower, upper = percentile_interval(bootstrap_means(excess, seed), config.level)
    means = {"log_loss": losses.mean(), "regret": losses.mean() - losses[LABELS["oracle"]].mean()}
    table = pd.DataFrame(means | {"excess": excess.mean(), "lower": lower, "upper": upper})
    return table.sort_values("log_loss", kind="stable").reset_index(names="method")


def in_the_worlds(pools: Mapping[str, Pool], plan: Experiment, train: int, repetitions: int) -> pd.DataFrame:
    """Each pool's mean regret in each world, beside the study's learner's and `CrowdPool`'s.

    The questions are those of the plan's first repetitions.
    """
    ours = {LABELS[name]: POOLS[name]() for name in stage4.COMPARED[:2]}
    _require_new(pools, pd.Index(ours))
    shorter = plan.model_copy(update={"histories": (train,), "repetitions": repetitions})
    regrets = stage4.regrets(shorter, pools={**pools, **ours})
    table = regrets.pivot_table("regret", "world", "method", sort=False).rename_axis(columns=None)
    return table.rename(index={name: world.title for name, world in plan.cells.items()})


def _require_new(pools: Mapping[str, Pool], taken: pd.Index) -> None:
    for label, pool in pools.items():
        if label in taken:
            raise InputError(f"{label!r} is already in the comparison. Give your pool another name.")
        if not isinstance(pool, Pool):
            raise InputError(
                f"{label!r} should be an instance of a subclass of crowdworth.Pool, not {pool!r}."
            )


def _pool_at(place: str) -> type[Pool]:
    file, _, name = place.rpartition(":")
    try:
        return (
            runpy.run_path(str(CONFIGS / file))[name] if file.endswith(".py") else pkgutil.resolve_name(place)
        )
    except (OSError, ImportError, LookupError, AttributeError, ValueError) as error:
        raise InputError(
            f"No class at {place!r} ({error!r}). Write FILE.py:Class, or module:Class."
        ) from error
