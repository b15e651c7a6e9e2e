"""An experiment in one call: pools against simulated crowds, at several lengths of history."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from crowdworth.errors import InputError
from crowdworth.parallel import results_in_order
from crowdworth.pools.base import Pool
from crowdworth.pools.catalogue import label_of, unfitted
from crowdworth.pools.crowd import LittleHistoryWarning
from crowdworth.progress import progress_bar
from crowdworth.robustness import worlds
from crowdworth.robustness.plan import World
from crowdworth.runs.results import partition_label
from crowdworth.study.diagnostics import wrong_pairs
from crowdworth.study.scores import expected_log_loss, expected_regret
from crowdworth.study.simulator import Crowd

LEVEL = 0.95


def compare(
    crowds: Crowd | Iterable[Crowd] | Mapping[str, Crowd],
    pools: Any,
    train: int | Iterable[int] = (50, 100, 200, 400),
    repetitions: int = 30,
    seed: int = 0,
    *,
    test: int = 2000,
    jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Fit each pool to each crowd's simulated history, and score it on new questions.

    Within a repetition every pool meets the same questions. A row does not depend on what else is compared.

    Parameters
    ----------
    crowds : Crowd, list or dict
        One crowd, several, or several by label. Those of `broken_worlds` may be among them.
    pools : Pool, list or dict
        One pool, several, or several by label. Each is a `Pool`, a scikit-learn classifier, or a name
        such as "median".
    train : int or list of int, default=(50, 100, 200, 400)
        The numbers of resolved questions to learn from.
    repetitions : int, default=30
        How often to start again with new questions; at least 2.
    seed : int, default=0
        Decides every draw.
    test : int, default=2000
        The number of new questions in each repetition.
    jobs : int, optional
        Processes to use; by default, one for each core. It never changes a result.
    progress : bool, default=True
        Whether to show a progress bar.

    Returns
    -------
    DataFrame
        A row for each `crowd`, `pool` and `train`. `loss` is the mean log loss in nats, and `regret` is that
        less the exact posterior's, with a 95% interval from `lower` to `upper`. Few repetitions can miss the
        rare bad fit, and the interval then lies too low. `groups_found` is the share of fits that group
        exactly those whose errors are related. It is NaN for a pool with no `groups_`, and in a broken world.
    """
    crowds = {label: _checked(crowd) for label, crowd in _by_label("crowds", crowds, _crowd_label).items()}
    pools = {label: unfitted(pool) for label, pool in _by_label("pools", pools, label_of).items()}
    sizes = list(dict.fromkeys(train if isinstance(train, Iterable) else [train]))
    for size in sizes or [0]:
        _require_whole("train", size, 1)
    _require_whole("repetitions", repetitions, 2)
    _require_whole("seed", seed, 0)
    _require_whole("test", test, 1)

    tasks = [
        (label, crowd, pools, sizes, test, (seed, repetition))
        for (label, crowd), repetition in product(crowds.items(), range(repetitions))
    ]
    rows = []
    with progress_bar("Comparing", progress) as report:
        for done, scored in enumerate(results_in_order(_repetition, tasks, jobs), 1):
            rows += scored
            report(done, len(tasks))
    return _summary(pd.DataFrame(rows), repetitions)


def _require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} takes whole numbers from {least}, not {value!r}.")


def _by_label(name: str, given: Any, label: Callable[[Any], str]) -> dict:
    if not isinstance(given, Mapping):
        alone = isinstance(given, str | World) or hasattr(given, "fit") or not isinstance(given, Iterable)
        items = [given] if alone else list(given)
        given = {label(item): item for item in items}
        if len(given) < len(items):
            raise InputError(f"Two of the {name} would have the same label. Pass a dict, to label them.")
    if not given:
        raise InputError(f"There are no {name} to compare.")
    return dict(given)


def _checked(crowd: Any) -> Crowd | World:
    if not isinstance(crowd, Crowd | World):
        raise InputError(f"Each crowd should be a Crowd, such as Crowd((9, 1), overlap=0.9), not {crowd!r}.")
    return crowd


def _crowd_label(given: Any) -> str:
    crowd = _checked(given)
    if isinstance(crowd, World):
        return crowd.title
    return f"{partition_label(crowd.partition)}, overlap {crowd.overlap}, strength {crowd.strength}"


def _repetition(
    label: str, crowd: Crowd | World, pools: dict[str, Pool], sizes: list[int], test: int, seed: tuple
) -> list[dict]:
    def generator(size: int) -> np.random.Generator:
        return np.random.default_rng([*seed, size])

    # A world may round to 0 or 1, so it gives probabilities. A crowd's log odds go in unclipped.
    histories: dict[int, tuple]
    if isinstance(crowd, World):
        signals, forecasts, _, _ = worlds.future(crowd, test, generator(0))
        exact = worlds.posterior(crowd, signals)
        histories = {size: worlds.history(crowd, size, generator(size))[1:] for size in sizes}
    else:
        forecasts, _ = crowd.simulate(generator(0), test)
        exact = crowd.posterior(forecasts)
        histories = {size: crowd.simulate(generator(size), size) for size in sizes}

    rows = []
    for (name, pool), size in product(pools.items(), sizes):
        with warnings.catch_warnings(action="ignore", category=LittleHistoryWarning):
            fitted = unfitted(pool, log_odds=isinstance(crowd, Crowd)).fit(*histories[size])
        pooled = np.asarray(fitted.decision_function(forecasts))
        if pooled.shape != exact.shape or not np.isfinite(pooled).all():
            raise InputError(f"{name} did not give one finite log odds for each question in {label}.")
        rows.append(
            {
                "crowd": label,
                "pool": name,
                "train": size,
                "loss": expected_log_loss(pooled, exact),
                "regret": expected_regret(pooled, exact),
                "groups_found": _found_groups(fitted, crowd),
            }
        )
    return rows


def _found_groups(fitted: Pool, crowd: Crowd | World) -> float:
    if isinstance(crowd, World) or not hasattr(fitted, "groups_"):
        return np.nan
    return float(wrong_pairs(np.asarray(fitted.groups_), crowd) == 0)


def _summary(fits: pd.DataFrame, repetitions: int) -> pd.DataFrame:
    cells = fits.groupby(["crowd", "pool", "train"], sort=False)
    table = cells.mean()
    # Regret is positive and skewed, so Student's interval is taken for the log of its mean.
    relative_error = (cells["regret"].sem() / table["regret"]).fillna(0)
    factor = np.exp(stdtrit(repetitions - 1, (1 + LEVEL) / 2) * relative_error)
    table = table.assign(lower=table["regret"] / factor, upper=table["regret"] * factor)
    return table[["loss", "regret", "lower", "upper", "groups_found"]].reset_index()
