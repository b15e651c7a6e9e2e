"""How every command reports progress and failure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from crowdworth.errors import CheckFailed, InputError


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (CheckFailed, InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1 if isinstance(error, CheckFailed) else 2) from error


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        # Older versions of Rich print a blank line even for a disabled bar.
        yield lambda done, total: None
        return
    with Progress(console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
