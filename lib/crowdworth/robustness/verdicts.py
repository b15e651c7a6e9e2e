"""Stage 4's means, paired intervals and gates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from crowdworth.robustness.plan import Contest
from crowdworth.study.scores import bootstrap_means, percentile_interval
from crowdworth.study.streams import derive_seed

OURS, STUDYS = "crowd_pool", "inferred_groups"


class _Cell(NamedTuple):
    world: str
    train: int
    means: pd.Series  # by method
    resampled: pd.DataFrame  # resamples × methods


def summary(config: Contest, regrets: pd.DataFrame) -> pd.DataFrame:
    """Each cell's and method's mean `regret`, and CrowdPool's `excess` over it, each with its interval."""
    tables = []
    for world, train, means, resampled in _cells(config, regrets):
        table = pd.DataFrame({"world": world, "train": train, "method": means.index, "regret": means.array})
        table["lower"], table["upper"] = percentile_interval(resampled.to_numpy(), config.level)
        table["excess"] = means[OURS] - table["regret"]
        excesses = resampled[[OURS]].to_numpy() - resampled.to_numpy()
        table["excess_lower"], table["excess_upper"] = percentile_interval(excesses, config.level)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def gates(config: Contest, regrets: pd.DataFrame, in_control_against: str = STUDYS) -> pd.DataFrame:
    """A row for each gate. G1 and G2 show the comparison whose interval ends highest, which decides them."""
    table = summary(config, regrets).query(f"method != {OURS!r}")
    in_control = table["world"] == config.control.name
    rows = [
        _worst(table[in_control & (table["method"] == in_control_against)])
        | {"below": config.margins.control},
        _worst(table[~in_control]) | {"below": config.margins.behind},
        _typical_ratio(config, regrets) | {"below": config.margins.ratio},
    ]
    verdicts = pd.DataFrame(rows, index=pd.Index(["G1", "G2", "G3"], name="gate"))
    return verdicts.assign(passed=verdicts["upper"] < verdicts["below"]).astype({"train": "Int64"})


def coverage(intervals: pd.DataFrame) -> pd.DataFrame:
    """For each world, the share of intervals that hold the truth, with its own exact 95% interval."""
    rows = []
    for world, fits in intervals.groupby("world", sort=False):
        hits = int(fits["truth"].between(fits["lower"], fits["upper"]).sum())
        lower, upper = binomtest(hits, len(fits)).proportion_ci()
        rows.append(
            {"world": world, "truth": fits["truth"].iloc[0], "estimate": fits["estimate"].mean()}
            | {"width": (fits["upper"] - fits["lower"]).mean(), "intervals": len(fits)}
            | {"covered": hits / len(fits), "lower": lower, "upper": upper}
        )
    return pd.DataFrame(rows)


def _cells(config: Contest, regrets: pd.DataFrame) -> Iterator[_Cell]:
    for (world, train), rows in regrets.groupby(["world", "train"], sort=False):
        wide = rows.pivot(index="repetition", columns="method", values="regret")[rows["method"].unique()]
        seed = derive_seed(config.bootstrap_seed, config.phase, world, int(train), "paired-bootstrap")
        yield _Cell(
            world, train, wide.mean(), pd.DataFrame(bootstrap_means(wide, seed), columns=wide.columns)
        )


def _worst(comparisons: pd.DataFrame) -> dict:
    row = comparisons.loc[comparisons["excess_upper"].idxmax()]
    ends = {"estimate": row["excess"], "lower": row["excess_lower"], "upper": row["excess_upper"]}
    return {"world": row["world"], "train": row["train"], "against": row["method"]} | ends


def _typical_ratio(config: Contest, regrets: pd.DataFrame) -> dict:
    def ratio(tables: list[pd.DataFrame]) -> np.ndarray:
        floored = [table.clip(lower=config.margins.floor) for table in tables]
        return np.exp(np.mean([np.log(t[OURS] / t.drop(columns=OURS).min(axis=1)) for t in floored], axis=0))

    broken = [cell for cell in _cells(config, regrets) if cell.world != config.control.name]
    lower, upper = percentile_interval(ratio([cell.resampled for cell in broken]), config.level)
    return {
        "estimate": ratio([cell.means.to_frame().T for cell in broken])[0],
        "lower": lower,
        "upper": upper,
    }
