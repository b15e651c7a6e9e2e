"""How often the study's intervals hold the true difference: its expectation over training sets.

Every repetition has a fresh training set and a real fit. The fit's exact expected loss then stands in for its
test set, with normal noise of the variance that a test set of that size would add.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from crowdworth.robustness.drawing import gathered, generator
from crowdworth.runs.config import Config
from crowdworth.study.exact import loss_difference
from crowdworth.study.formulas import mean_probability
from crowdworth.study.learners import fit_discount, fit_groups
from crowdworth.study.scores import bootstrap_means, log_loss, percentile_interval
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import derive_seed

_FITS_IN_A_TASK = 1_000
_INTERVALS_AT_ONCE = 250
_REFERENCE_QUESTIONS = 200_000


def coverage(
    config: Config, repetitions: Sequence[int], intervals: int, seed: int, jobs: int | None = None
) -> pd.DataFrame:
    """For each primary contrast and number of `repetitions`: the `truth`, and the shares of intervals that
    `cover` it, or lie wholly `under` or `over` it. No two intervals of one row share a repetition.
    """
    crowd, needed = next(iter(config.cells.values())), intervals * max(repetitions)
    versus_mean = None if config.stage == 3 else _versus_mean(crowd, generator(seed, "reference"))
    tasks = [(config, crowd, versus_mean, seed, task) for task in range(-(-needed // _FITS_IN_A_TASK))]
    rows = []
    for against, fits in gathered(_repetitions, tasks, jobs).groupby("against", sort=False):
        truth = fits["expected"].mean()
        for count in repetitions:
            samples = fits["observed"].to_numpy()[: intervals * count].reshape(intervals, count)
            lower, upper = np.hstack(
                [
                    percentile_interval(
                        bootstrap_means(part.T, derive_seed(seed, "coverage", count, at)), config.level
                    )
                    for at, part in enumerate(np.array_split(samples, -(-intervals // _INTERVALS_AT_ONCE)))
                ]
            )
            under, over = np.mean(upper < truth), np.mean(lower > truth)
            about = {
                "stage": config.stage,
                "method": config.experiment.learner,
                "against": against,
                "repetitions": count,
            }
            rows.append(about | {"truth": truth, "cover": 1 - under - over, "under": under, "over": over})
    return pd.DataFrame(rows)


def _repetitions(
    config: Config, crowd: Crowd, versus_mean: CubicSpline | None, seed: int, task: int
) -> pd.DataFrame:
    source = generator(seed, "coverage", config.phase, task)
    discounts, groups = np.empty(_FITS_IN_A_TASK), np.empty((_FITS_IN_A_TASK, crowd.size))
    for at in range(_FITS_IN_A_TASK):
        forecasts, outcomes = crowd.simulate(source, config.train)
        discounts[at] = fit_discount(forecasts, outcomes)
        if versus_mean is None:
            fit = fit_groups(forecasts, outcomes)
            groups[at] = fit.multiplier * fit.weights
    ones = np.ones_like(groups)
    scalar = discounts[:, None] * ones
    if versus_mean is None:
        moments = {
            "scalar": loss_difference(crowd, groups, scalar),
            "oracle": loss_difference(crowd, groups, crowd.weights * ones),
        }
    else:
        moments = {
            "arithmetic_mean": tuple(versus_mean(discounts).T),
            "independent": loss_difference(crowd, scalar, ones),
        }
    return pd.concat(
        pd.DataFrame(
            {
                "against": against,
                "expected": mean,
                "observed": source.normal(mean, np.sqrt(variance.clip(min=0) / config.test)),
            }
        )
        for against, (mean, variance) in moments.items()
    )


def _versus_mean(crowd: Crowd, source: np.random.Generator) -> CubicSpline:
    """The mean and variance of the discount's loss minus the mean's, as a function of β.

    The mean of probabilities is no weighted sum, so one large sample replaces quadrature. Its error shifts
    the truth and every interval alike.
    """
    forecasts, outcomes = crowd.simulate(source, _REFERENCE_QUESTIONS)
    theirs, sums = log_loss(mean_probability(forecasts), outcomes), forecasts.sum(axis=1)
    discounts = np.linspace(0, 1, 41) ** 2
    differences = (log_loss(discount * sums, outcomes) - theirs for discount in discounts)
    return CubicSpline(discounts, [(values.mean(), values.var()) for values in differences])
