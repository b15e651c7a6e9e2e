"""The progress bar of the commands and of `compare`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with how many tasks are done, and how many there are.
Progress = Callable[[int, int], None]


@contextmanager
def progress_bar(label: str, shown: bool | None = None) -> Iterator[Progress]:
    """A bar on standard error, and the function that moves it. By default only a terminal shows it."""
    from tqdm import tqdm  # Here, so that `--help` does not wait for it.

    with tqdm(desc=label, leave=False, disable=None if shown is None else not shown) as bar:

        def report(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report
