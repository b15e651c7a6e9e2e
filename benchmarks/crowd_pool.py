"""Time `CrowdPool` against a ridge stack, and on a huge sparse crowd: `python benchmarks/crowd_pool.py`."""

import resource
import sys
import warnings
from collections.abc import Callable
from time import perf_counter, process_time
from timeit import repeat

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegressionCV
from threadpoolctl import threadpool_limits
from yardstick import measure_yardstick

from crowdworth import CrowdPool

# Questions, forecasters, the share of gaps, and whether sources overlap.
SIZES = ((400, 10, 0.0, False), (10_000, 100, 0.1, False), (5_000, 1_000, 0.9, False), (5_000, 60, 0.4, True))
HUGE = (20_000, 5_000, 0.98)
TARGET_Y, TARGET_GB = 1, 2
ATTEMPTS = 3

Method = Callable[[np.ndarray, np.ndarray], np.ndarray]


def simulate(
    questions: int, forecasters: int, gaps: float, overlap: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Groups of five under a shared layer, drawn row by row so that only the table takes memory."""
    generator, groups = np.random.default_rng(0), np.arange(forecasters) // 5
    table, outcomes = np.full((questions, forecasters), np.nan), generator.integers(2, size=questions)
    for row, outcome in zip(table, outcomes, strict=True):
        who = np.flatnonzero(generator.random(forecasters) >= gaps)
        everyone, sources = generator.normal(), generator.normal(size=groups[-1] + 1)
        sources = (sources + np.roll(sources, 1)) / 2**0.5 if overlap else sources
        shared = 0.2**0.5 * everyone + 0.4**0.5 * sources[groups[who]]
        row[who] = expit(outcome - 0.5 + shared + 0.4**0.5 * generator.normal(size=len(who)))
    return table, outcomes


def crowd_pool(table: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    return CrowdPool().fit(table, outcomes).predict_proba(table)


def ridge_stack(table: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    said = logit(table.clip(0.001, 0.999))
    filled = np.where(np.isnan(said), np.nanmean(said, axis=1, keepdims=True), said)
    return (
        LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000)
        .fit(filled, outcomes)
        .predict_proba(filled)
    )


def fastest(method: Method, table: np.ndarray, outcomes: np.ndarray, threads: int | None = None) -> float:
    """Wall seconds to fit and predict, at best, since other work on the machine can only add to them."""
    with threadpool_limits(threads):
        return min(repeat(lambda: method(table, outcomes), number=1, repeat=ATTEMPTS))


def compare(questions: int, forecasters: int, gaps: float, overlap: bool) -> str:
    data = simulate(questions, forecasters, gaps, overlap)
    ours, ridge = (
        fastest(crowd_pool, *data),
        min(fastest(ridge_stack, *data, threads) for threads in (1, None)),
    )
    return (
        f"{questions:6,} x {forecasters:5,}, {gaps:3.0%} gaps: CrowdPool {ours:.3f} s, ridge {ridge:.3f} s, "
        f"ratio {ours / ridge:.2f} (at most 2; 0.5 on average)"
    )


def at_scale(questions: int, forecasters: int, gaps: float) -> str:
    data, yardstick = simulate(questions, forecasters, gaps), measure_yardstick()
    began, cpu_began = perf_counter(), process_time()
    crowd_pool(*data)
    wall, cpu = perf_counter() - began, process_time() - cpu_began
    # macOS counts bytes, and Linux kibibytes.
    peak = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )
    return (
        f"{questions:6,} x {forecasters:5,}, {gaps:3.0%} gaps: CPU {cpu / yardstick:.2f} Y, "
        f"wall {wall / yardstick:.2f} Y (at most {TARGET_Y}; Y = {yardstick:.1f} s), "
        f"peak {peak:.2f} GB with the table (at most {TARGET_GB})"
    )


def main() -> None:
    # The ridge stack announces changes to defaults that do not affect its fit.
    warnings.filterwarnings("ignore", category=FutureWarning, module="sklearn")
    for size in SIZES:
        print(compare(*size), flush=True)
    print(at_scale(*HUGE))


if __name__ == "__main__":
    main()
