"""Run tasks on this machine's cores, or on a Dask cluster."""

import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cache, partial
from threading import Thread
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from crowdworth.errors import InputError

_CLUSTER_PATIENCE = 15


def results_in_order(
    function: Callable, tasks: Sequence[tuple], jobs: int | None = None, scheduler: str | None = None
) -> Generator[Any, None, None]:
    """`function(*task)` for each task, from `jobs` processes (default: every core) or a Dask scheduler."""
    if not tasks:
        return
    function = partial(_on_one_thread, function)
    if scheduler:
        yield from _on_cluster(function, tasks, scheduler)
        return
    parallel = Parallel(jobs or -1, return_as="generator", initializer=_end_with, initargs=(os.getpid(),))
    yield from parallel(delayed(function)(*task) for task in tasks)


def _on_one_thread(function: Callable, *arguments: object) -> Any:
    """The order of a sum, and so its last bits, must not depend on the number of jobs."""
    with _thread_pools().limit(limits=1):
        return function(*arguments)


@cache
def _thread_pools() -> ThreadpoolController:
    # Only libraries that are already loaded are found, and SciPy brings a BLAS of its own.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


def _end_with(parent: int) -> None:
    """Stop this worker when the run is killed, which would otherwise leave it waiting for minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        Thread(target=watch, daemon=True).start()


def _on_cluster(function: Callable, tasks: Sequence[tuple], scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install crowdworth with its `dask` extra.") from error
    try:
        client = Client(scheduler, timeout=_CLUSTER_PATIENCE, set_as_default=False)
        client.wait_for_workers(1, timeout=_CLUSTER_PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no cluster with a worker answers at {scheduler} ({error})") from error
    with client:
        for future in [client.submit(function, *task, pure=False) for task in tasks]:
            yield future.result()
