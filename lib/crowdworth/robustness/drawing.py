"""The study's questions, from NumPy's generator."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from crowdworth.parallel import results_in_order
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Draws, derive_seed


def generator(seed: int, *address: int | str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, "checks", *address))


def questions(crowd: Crowd, count: int, source: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Forecasts and outcomes, as `Crowd.simulate` gives them."""
    outcomes = source.integers(2, size=count)
    noise = (source.standard_normal((count, width)) for width in (len(crowd.partition), crowd.size))
    return crowd.forecasts(Draws(outcomes, *noise)), outcomes


def gathered(function: Callable[..., pd.DataFrame], tasks: Sequence[tuple], jobs: int | None) -> pd.DataFrame:
    """The tables of all tasks, stacked. Each task has its own stream, so `jobs` changes nothing."""
    return pd.concat(results_in_order(function, tasks, jobs), ignore_index=True)
