"""A frozen experiment again, whole, on other seeds."""

import numpy as np
import pandas as pd

from crowdworth.robustness.drawing import gathered, generator
from crowdworth.runs.config import Config
from crowdworth.study.experiment import fit_and_predict
from crowdworth.study.scores import bootstrap_means, log_loss, percentile_interval
from crowdworth.study.streams import derive_seed


def other_seeds(config: Config, count: int, seed: int, jobs: int | None = None) -> pd.DataFrame:
    """For each `run` and gate of the config's first cell: `mean`, `lower`, `upper` and `passed`."""
    return gathered(_experiment, [(config, seed, run) for run in range(count)], jobs)


def _experiment(config: Config, seed: int, run: int) -> pd.DataFrame:
    crowd, source = next(iter(config.cells.values())), generator(seed, "seeds", config.phase, run)
    methods = [config.experiment.learner, *(gate.against for gate in config.gates)]
    losses = np.empty((config.repetitions, len(methods)))
    for repetition in range(config.repetitions):
        train = crowd.simulate(source, config.train)
        test, outcomes = crowd.simulate(source, config.test)
        predictions = fit_and_predict(crowd, methods, *train, test)[2]
        losses[repetition] = [log_loss(predictions[method], outcomes).mean() for method in methods]
    differences, below = losses[:, :1] - losses[:, 1:], [gate.below for gate in config.gates]
    means = bootstrap_means(differences, derive_seed(seed, "seeds", config.phase, run))
    lower, upper = percentile_interval(means, config.level)
    about = {
        "stage": config.stage,
        "run": run,
        "method": config.experiment.learner,
        "against": methods[1:],
        "below": below,
    }
    return pd.DataFrame(
        about | {"mean": differences.mean(axis=0), "lower": lower, "upper": upper, "passed": upper < below}
    )
