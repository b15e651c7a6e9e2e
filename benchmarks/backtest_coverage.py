"""How often the backtest's 95% intervals hold the true difference: `python benchmarks/backtest_coverage.py`.

The truth is the expected difference between the pools, as the backtest fitted them, on fresh questions.
Fitted extremizing stands in for CrowdPool, since it too learns from the outcomes, and is far quicker.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdworth.panels.intervals import paired_intervals, why_no_interval
from crowdworth.panels.splits import split
from crowdworth.pools.events import event_numbers
from crowdworth.pools.rules import FittedExtremizing, GeometricOdds, MeanPool, NeymanRoughgarden
from crowdworth.study.scores import SCORES

RATES, SIZES = (0.01, 0.03, 0.1, 0.5), (50, 200, 2000)
# What each crowd multiplies the true log odds by, and adds to them.
CROWDS = {"calibrated": (1, 0), "timid": (0.5, 0), "bold": (1.8, 0), "biased": (1, 1)}
# The questions in an event, which share an outcome, and whether there are times.
DESIGNS = {"plain": (1, False), "events": (4, False), "times": (1, True), "both": (4, True)}
RULES = (MeanPool, GeometricOdds, NeymanRoughgarden)
FRESH = 20_000


def draw(rng, count, rate, crowd, related=1):
    """Five forecasts of each question, its true chance and its outcome."""
    event = np.arange(count) // related
    outcomes = (rng.random(count) < rate).astype(int)[event]
    truth = logit(rate) + 1.5 * (rng.normal(size=count)[event] + 1.5 * (outcomes - 0.5))
    slope, bias = CROWDS[crowd]
    return expit(slope * (truth[:, None] + rng.normal(0, 0.7, (count, 5))) + bias), expit(truth), outcomes


def trials(rng, rate, count, crowd, design, repeats):
    related, timed = DESIGNS[design]
    asked = pd.Series(pd.date_range("2020", periods=count) if timed else [pd.NaT] * count)
    questions = pd.DataFrame({"event": np.arange(count) // related, "forecast_at": asked})
    splits = split(questions.assign(resolved_at=asked + pd.Timedelta(days=related)))
    tested = np.any([test for _, test in splits.pairs], axis=0)
    events = event_numbers(questions["event"][tested], tested.sum())
    fresh, chances, _ = draw(rng, FRESH, rate, crowd)

    def by_rule(rule, forecasts):
        return rule().fit(forecasts[:2], [0, 1]).decision_function(forecasts)

    def expected(log_odds):
        return np.array(
            [np.mean(chances * f(log_odds, 1) + (1 - chances) * f(log_odds, 0)) for f in SCORES.values()]
        )

    of_rules, centre = (
        np.array([expected(by_rule(rule, fresh)) for rule in RULES]),
        by_rule(GeometricOdds, fresh),
    )
    for _ in range(repeats):
        forecasts, _, outcomes = draw(rng, count, rate, crowd, related)
        cell = {"rate": rate, "questions": count, "crowd": crowd, "design": design}
        if why_no_interval(outcomes[tested], events):
            yield cell | {"declined": 1}
            continue
        learned, of_learner, covered = np.zeros(count), np.zeros(len(SCORES)), {}
        for train, test in splits.pairs:
            pool = FittedExtremizing().fit(forecasts[train], outcomes[train])
            learned[test] = pool.decision_function(forecasts[test])
            of_learner += expected(pool.multiplier_ * centre + pool.intercept_) * test.sum() / tested.sum()
        log_odds = np.column_stack([learned, *(by_rule(rule, forecasts) for rule in RULES)])[tested]
        for (metric, score), truth in zip(SCORES.items(), (of_rules - of_learner).T, strict=True):
            units, asked = splits.units[tested], np.arange(tested.sum())
            rows = pd.DataFrame({"outcome": outcomes[tested], "event": events, "unit": units, "asked": asked})
            _, lower, upper = paired_intervals(score, log_odds, rows.astype(int))
            covered[metric] = np.mean((lower[1:] <= truth) & (truth <= upper[1:]))
        yield cell | covered | {"declined": 0}


if __name__ == "__main__":
    rng, repeats = np.random.default_rng(0), int(sys.argv[1]) if sys.argv[1:] else 25
    cells = product(RATES, SIZES, CROWDS, DESIGNS)
    results = pd.DataFrame([row for cell in cells for row in trials(rng, *cell, repeats)])
    for by in ("questions", "crowd", "design"):
        print(results.pivot_table([*SCORES, "declined"], "rate", by).round(3).to_string(), end="\n\n")
