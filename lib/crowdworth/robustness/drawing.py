"""Seeds and tasks for our checks of the study."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from crowdworth.parallel import results_in_order
from crowdworth.study.streams import derive_seed


def generator(seed: int, *address: int | str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, "checks", *address))


def gathered(function: Callable[..., pd.DataFrame], tasks: Sequence[tuple], jobs: int | None) -> pd.DataFrame:
    """The tables of all tasks, stacked. Each task has its own stream, so `jobs` changes nothing."""
    return pd.concat(results_in_order(function, tasks, jobs), ignore_index=True)
