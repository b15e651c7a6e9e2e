"""What every pool predicts on a few fixed worlds. A lock stores this, and so knows a pool by what it does.

Locks rely on these cases as they are: add one if a branch goes unreached, but never edit one.
"""

import warnings
from collections import defaultdict
from typing import Any

import numpy as np

from crowdworth.parallel import results_in_order
from crowdworth.pools.catalogue import POOLS
from crowdworth.pools.crowd import CrowdPool, LittleHistoryWarning
from crowdworth.robustness import worlds
from crowdworth.robustness.plan import World
from crowdworth.runs.lockable import Predictions
from crowdworth.study.streams import derive_seed

_SEED = 270102001
_TEST_QUESTIONS = 8
_RESAMPLES = 4
_DECIMALS = 9
_TIDY: dict[str, Any] = {"groups": (4, 3, 1, 1), "overlap": (0.7,), "strength": (0.5,)}
_UNEVEN = {"strength": (0.3, 0.7, 0.5, 0.9), "confidence": (1.8, 0.6, 1.1), "bias": (0.6, -0.2, 0.3)}
# The length of each case's history, and how its world differs from a tidy one.
CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "one-outcome": (10, {"prior": 0.001}),
    "tiny": (10, {"rounding": 2}),
    "short": (60, {}),
    "long": (2000, {"window": 4, "confidence": (1.2, 0.9)}),
    "gaps-and-newcomers": (200, {"gaps": 0.4, "newcomers": (0, 7), "shared": 0.2}),
    "sparse": (300, {"groups": (20, 10, 5, 1), "gaps": 0.94}),
    "events": (160, {"event_size": 4, "event_overlap": 0.8}),
    "copies-and-guessers": (300, {"overlap": (0.995, 0.6, 0, 0), "copies": 2, "guessers": 3}),
    "early-guessers": (46, {"strength": (1.2,), "guessers": 3}),
    "faint": (1200, {"groups": (8,) * 4, "overlap": (0.07, 0.08, 0.09), "strength": (0.1,), "guessers": 4}),
    "lumpy": (
        250,
        _UNEVEN | {"rounding": 10, "tail_degrees": 3.5, "shared": 0.4, "prior": 0.25, "gaps": 0.2},
    ),
}


def reference_predictions() -> Predictions:
    """Each pool's and the oracle's log odds on a few test questions, and what `CrowdPool` counts."""
    found: Predictions = defaultdict(dict)
    with warnings.catch_warnings():
        # Short and lopsided histories are here on purpose.
        warnings.simplefilter("ignore", LittleHistoryWarning)
        warnings.filterwarnings("ignore", "Only one sample available")
        predicted = results_in_order(_predict, [(case,) for case in CASES], jobs=1)
        for case, by_whom in zip(CASES, predicted, strict=True):
            for who, values in by_whom.items():
                found[who][case] = values.round(_DECIMALS).tolist()
    return dict(found)


def _predict(case: str) -> dict[str, np.ndarray]:
    train, changes = CASES[case]
    world = World(name=case, title=case, breaks="", **_TIDY | changes)
    rng = np.random.default_rng(derive_seed(_SEED, "reference", case))
    past = worlds.history(world, train, rng)
    test = worlds.future(world, _TEST_QUESTIONS, rng)
    fitted = {name: pool().fit(past.forecasts, past.outcomes, past.events) for name, pool in POOLS.items()}
    log_odds = {name: pool.decision_function(test.forecasts) for name, pool in fitted.items()}
    count = _count(fitted["crowd_pool"], past, test.forecasts)
    return log_odds | {"count": count, "oracle": worlds.posterior(world, test.signals)}


def _count(pool: CrowdPool, past: worlds.Questions, forecasts: np.ndarray) -> np.ndarray:
    halves = pool.resample(past.forecasts, past.outcomes, past.events, resamples=_RESAMPLES)
    overall = [pool.n_effective_, *halves.interval, pool.shared_overlap_, halves.stability.mean()]
    # A history too short for an interval gets NaN, which JSON cannot hold.
    return np.concatenate([np.nan_to_num(overall), pool.effective_counts(forecasts), pool.groups_])
