"""What each part of `CrowdPool` earns: `python benchmarks/parts.py [PART ...]`.

Each part is removed in turn, and every kind of test is run again. A part that earns next to nothing on all of
them should be deleted. The real crowds take part if `crowdworth fetch` has downloaded them.
"""

import sys
import warnings
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdworth import CrowdPool, broken_worlds, read_panel
from crowdworth.datasets.cache import data_folder
from crowdworth.datasets.loaders import load
from crowdworth.datasets.registry import DATA_SETS, FILES
from crowdworth.panels.folds import Folds
from crowdworth.parallel import results_in_order
from crowdworth.pools.crowd.change import Comparison
from crowdworth.robustness import spells, worlds
from crowdworth.robustness.frozen import DriftTrial
from crowdworth.shipped import CONFIGS
from crowdworth.study.scores import expected_regret

CROWD = "crowdworth.pools.crowd."
# For each part, what to replace so as to remove it.
PARTS = {
    "nothing": {},
    "copies": {"voices.COPY_CORRELATION": 2},
    "meaning of zero": {"voices.meaning_of_zero": lambda *_: 0.001},
    "events": {"record.Record.with_events_discounted": lambda record: record},
    "repeats": {"record.Record.with_repeats_joined": lambda record, log_odds: record},
    "open questions": {"pairwise.OPEN_QUESTIONS_UNTIL": 1e-9},
    "model of errors": {"model.model_log_odds": lambda *_: -1e6},
    "normality": {"errors._normality": lambda *_: 0},
    "certainty penalty": {"priors.CERTAINTY_PENALTY": 0},
    "overlaps": {"errors.with_overlaps": lambda tree, *_: tree},
    "outlier bound": {"priors.OUTLIER_BOUND": np.inf},
    "leaving out": {"errors.Evidence.left_out": lambda evidence, record: evidence.score},
    "personal terms": {"priors.PERSONAL_WIDTHS": ()},
    "who answered": {"model.share_of_correction": lambda counts, usual: 1.0 * (counts > 0)},
    "skill weights": {"model.skill_weights": lambda record, changed: np.ones(len(changed))},
    "scan": {"change._MOST_SCANS": 0},
    "gradual change": {"change.GRADUAL_SHIFT": 0},
    "open questions' test": {"model.compare": lambda *_: Comparison(0.0, 0.0, [])},
}
REPETITIONS = 3
QUESTIONS = 200


def removed(part: str) -> ExitStack:
    patches = ExitStack()
    for name, stand_in in PARTS[part].items():
        patches.enter_context(patch(CROWD + name, stand_in))
    return patches


def regret(pool: CrowdPool, world: worlds.World, now: worlds.Questions) -> float:
    return expected_regret(pool.decision_function(now.forecasts), worlds.posterior(world, now.signals))


def in_the_worlds(resolved: int) -> float:
    regrets = []
    for repetition in range(REPETITIONS):
        for world in broken_worlds().values():
            rng = np.random.default_rng([resolved, repetition])
            past, now = worlds.history(world, resolved, rng), worlds.future(world, QUESTIONS, rng)
            pool = CrowdPool().fit(past.forecasts, past.outcomes, past.events, unresolved=now.forecasts)
            regrets.append(regret(pool, world, now))
    return float(np.mean(regrets))


def under_drift() -> float:
    plan, regrets = DriftTrial.load(CONFIGS / "stage4/drift-v2.yml").config, []
    for since in plan.since:
        for world in plan.cells.values():
            rng = np.random.default_rng(since)
            X, y, crowd = spells.record(world, plan.before, since, plan.spell, rng)
            now = spells.questions(crowd, QUESTIONS, rng)
            pool = CrowdPool().fit(X, y, times=np.arange(len(y)), unresolved=now.forecasts)
            regrets.append(regret(pool, crowd, now))
    return float(np.mean(regrets))


def when_the_record_misleads() -> float:
    """Repeated questions, a forecaster with hindsight, a bias that has gone, and few answers."""
    world, regrets = broken_worlds()["The study's world"], []
    for repetition in range(REPETITIONS):
        rng = np.random.default_rng(repetition)
        (_, X, y, _), now = worlds.history(world, 300, rng), worlds.future(world, QUESTIONS, rng)
        repeats = np.arange(300) // 15
        peeking = np.column_stack([expit(3 * (2 * y - 1)), X[:, 1:]])
        jittered = expit(logit(X[repeats]) + rng.normal(0, 0.1, X.shape))
        for record in [(jittered, y[repeats]), (peeking, y), (expit(logit(X) + 1), y)]:
            regrets.append(regret(CrowdPool().fit(*record), world, now))
        now.signals[:, 1:] = now.forecasts[:, 1:] = np.nan
        regrets.append(regret(CrowdPool().fit(X[:30], y[:30]), world, now))
    return float(np.mean(regrets))


def real_panels() -> list:
    return [read_panel(load(name)) for name in DATA_SETS]


def on_real_crowds() -> float:
    """The mean of the backtests' log losses."""
    if not all((data_folder() / file.name).is_file() for file in FILES):
        return np.nan
    losses = []
    for folds in map(Folds.of, real_panels()):
        held_out = folds.gathered(fold.guarded.log_odds for fold in folds.each)
        losses.append(folds.losses(held_out[:, None])[0].mean())
    return float(np.mean(losses))


def without(part: str) -> dict[str, float]:
    with removed(part), warnings.catch_warnings(action="ignore"):
        return {
            **{f"worlds, {resolved}": in_the_worlds(resolved) for resolved in (25, 100, 400)},
            "drift": under_drift(),
            "misleading": when_the_record_misleads(),
            "real": on_real_crowds(),
        }


def main() -> None:
    parts = ["nothing", *sys.argv[1:]] if sys.argv[1:] else list(PARTS)
    table = 1000 * pd.DataFrame(results_in_order(without, [(part,) for part in parts]), parts)
    print("Thousandths of a nat: the whole pool's regret or loss, and what removing each part adds.")
    print(pd.concat([table[:1], table[1:] - table.iloc[0]]).round(1).to_string())


if __name__ == "__main__":
    main()
