"""Run the test of crowds that drift. In its tables, `train` counts the questions since the change."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from crowdworth.errors import CheckFailed
from crowdworth.pools.catalogue import POOLS
from crowdworth.pools.crowd import CrowdPool, LittleHistoryWarning
from crowdworth.robustness import spells, verdicts, worlds
from crowdworth.robustness.drift_plan import Drift, DriftPlan
from crowdworth.robustness.stage4 import gather
from crowdworth.runs.lockable import Predictions
from crowdworth.study.scores import expected_regret
from crowdworth.study.streams import derive_seed

UNDATED, MEAN = "undated", "arithmetic_mean"
LEARNERS = ("inferred_groups", "extremized", "ridge_stack", "shrunk_lda", "greedy")
# Locks rely on these cases as they are: add one if a branch goes unreached, but never edit one.
_TIDY: dict[str, Any] = {"groups": (4, 3, 1, 1), "overlap": (0.7,), "strength": (0.5,)}
_CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "steady": (100, {}),
    "regrouped": (100, {"steps": [{"groups": (1, 1, 2, 5)}]}),
    "just-leaning": (0, {"steps": [{"bias": (1.5,)}]}),
    "mixed": (200, {"absent": (0,), "steps": [{"absent": (4,), "broken": (8,)}], "wander": 0.2}),
}


def regrets(config: DriftPlan, jobs: int | None = None) -> pd.DataFrame:
    """As stage 4's. The `method` "greedy:100" learned from the last 100 questions, and "greedy" from all."""
    cells = [(world, since) for world in config.cells.values() for since in config.since]
    return gather(_score, config, cells, config.repetitions, jobs)


def gates(config: DriftPlan, regrets: pd.DataFrame) -> pd.DataFrame:
    """Stage 4's three, but G1 is the cost of dates, over all the control's records together."""
    in_control = regrets["world"] == config.control.name
    steady = regrets[in_control].assign(train=0, repetition=lambda rows: rows.groupby("method").cumcount())
    drifting = regrets[~in_control & (regrets["method"] != UNDATED)]
    return verdicts.gates(config, pd.concat([steady, drifting]), in_control_against=UNDATED)


def dated_predictions() -> Predictions:
    """For a lock: the reference cases have no dates, and so cannot tell how the pool follows change."""
    found: Predictions = {"dated pool": {}, "drift's oracle": {}}
    for case, (since, changes) in _CASES.items():
        world = Drift(name=case, title=case, breaks="", **_TIDY | changes)
        rng = np.random.default_rng(derive_seed(0, "reference", case))
        X, y, now = spells.record(world, 300, since, 25, rng)
        signals, current, _, _ = spells.questions(now, 60, rng)
        both = _as_the_command(X, y, np.arange(len(y)), current), worlds.posterior(now, signals)
        for by_case, log_odds in zip(found.values(), both, strict=True):
            by_case[case] = log_odds[:8].round(9).tolist()
    return found


def _as_the_command(
    X: np.ndarray, y: np.ndarray, times: np.ndarray | None, current: np.ndarray
) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=LittleHistoryWarning):
        return CrowdPool().fit(X, y, times=times, unresolved=current).guarded(current).log_odds


def _score(config: DriftPlan, world: Drift, since: int, repetition: int) -> list[dict]:
    rng = np.random.default_rng(derive_seed(config.seed, config.phase, world.name, since, repetition))
    X, y, now = spells.record(world, config.before, since, config.spell, rng)
    signals, current, _, _ = spells.questions(now, config.test, rng)
    dates = {verdicts.OURS: np.arange(len(y)), UNDATED: None}
    pooled = {name: _as_the_command(X, y, times, current) for name, times in dates.items()}
    pooled[MEAN] = POOLS[MEAN]().fit(X, y).decision_function(current)
    for suffix, last in {"": len(y), **{f":{window}": window for window in config.windows}}.items():
        for name in LEARNERS:
            pooled[name + suffix] = POOLS[name]().fit(X[-last:], y[-last:]).decision_function(current)
    if failed := [name for name, log_odds in pooled.items() if not np.isfinite(log_odds).all()]:
        raise CheckFailed(f"{failed[0]} gave no finite forecast in {world.name}, repetition {repetition}.")
    exact = worlds.posterior(now, signals)
    return [{"method": name, "regret": expected_regret(log_odds, exact)} for name, log_odds in pooled.items()]
