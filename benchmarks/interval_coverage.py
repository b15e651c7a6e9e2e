"""How often `lower` and `upper` hold the exact posterior: `python benchmarks/interval_coverage.py`."""

import numpy as np
from scipy.special import expit

from crowdworth import CrowdPool
from crowdworth.robustness import stage4, worlds
from crowdworth.robustness.frozen import Stage4
from crowdworth.robustness.plan import AssumptionsPlan, World
from crowdworth.shipped import CONFIGS
from crowdworth.study.streams import derive_seed

HISTORIES, RECORDS, QUESTIONS = (25, 100, 400, 2000), 20, 200


def measure(plan: AssumptionsPlan, world: World, train: int, repetition: int) -> list[dict]:
    rng = np.random.default_rng(derive_seed(0, "interval-coverage", world.name, train, repetition))
    past, future = worlds.history(world, train, rng), worlds.future(world, QUESTIONS, rng)
    pool = CrowdPool().fit(past.forecasts, past.outcomes, past.events, unresolved=future.forecasts)
    pooled, exact = pool.decision_function(future.forecasts), worlds.posterior(world, future.signals)
    below, above = pool.margins(future.forecasts)
    lower, upper = pooled - below, pooled + above
    return [
        {
            "covered": np.mean((lower <= exact) & (exact <= upper)),
            "width": np.mean(expit(upper) - expit(lower)),
        }
    ]


def main() -> None:
    plan = Stage4.load(CONFIGS / "stage4/assumptions-v3.yml").config
    cells = [(world, train) for world in plan.cells.values() for train in HISTORIES]
    found = stage4.gather(measure, plan, cells, RECORDS, jobs=None)
    table = found.pivot_table(["covered", "width"], "world", "train", sort=False, margins=True)
    print((100 * table).round().astype(int).to_string())


if __name__ == "__main__":
    main()
