"""How every command reports a failure."""

from collections.abc import Iterator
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
