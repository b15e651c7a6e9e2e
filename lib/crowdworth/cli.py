"""The `crowdworth` command: arguments in, a library call, a message out.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from crowdworth.errors import CheckFailed, InputError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)

Configs = Annotated[list[Path], typer.Argument(metavar="CONFIG...", help="YAML files, one for each phase.")]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes to use. Default: every core.")]


@app.callback()
def main() -> None:
    """How many independent forecasts are in a crowd? Exit codes: 0 done, 1 a check failed, 2 bad input."""


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (CheckFailed, InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1 if isinstance(error, CheckFailed) else 2) from error


@contextmanager
def _progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@app.command()
def run(
    configs: Configs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each phase goes into DIR/<phase>/.")],
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="Replace each config's seed.")] = None,
    jobs: Jobs = None,
    lock: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Refuse what differs from this lock.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster.")] = None,
) -> None:
    """Run phases of the study, or resume them."""
    from crowdworth.study import runner
    from crowdworth.study.design import Design
    from crowdworth.study.published import is_published

    with _plain_errors(), _progress_bar("Running") as progress:
        designs = [Design.load(path, seed) for path in configs]
        computed = runner.run(designs, out, jobs=jobs, lock=lock, scheduler=scheduler, progress=progress)
    for config in (design.config for design in designs):
        status = "computed" if config.phase in computed else "already there"
        origin = "the published run" if is_published(config) else "not the published run"
        typer.echo(f"{out / config.phase}: {status} ({origin})")
    if lock and any(design.config.phase not in computed for design in designs):
        typer.echo("What was already there keeps the record of the lock that it ran under, if any.")


@app.command()
def freeze(
    configs: Configs,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The lock to write, or to amend.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why; an amendment needs one.")] = "",
    rerun: Annotated[
        list[str] | None,
        typer.Option(metavar="PHASE[/CONDITION]", help="What an amendment withdraws; repeatable."),
    ] = None,
) -> None:
    """Hash configs, protocols and sources into a lock."""
    from crowdworth.study import lock
    from crowdworth.study.design import Design

    with _plain_errors():
        entry = lock.freeze([Design.load(path) for path in configs], out, reason, rerun or [])
    if entry is None:
        typer.echo(f"{out}: nothing has changed.")
    elif entry.changed or entry.rerun:
        typer.echo(f"{out}: amended on {entry.date}. To rerun: {', '.join(entry.rerun) or 'nothing'}.")
    else:
        typer.echo(f"{out}: locked on {entry.date}.")


@app.command()
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `run` wrote, or one phase of it.")],
    jobs: Jobs = None,
) -> None:
    """Recompute a ledger with a second program, and write a receipt."""
    from crowdworth import verifier

    with _plain_errors(), _progress_bar("Verifying") as progress:
        receipt = verifier.verify([folder], jobs=jobs, progress=progress)
    typer.echo(receipt.summary())
    raise typer.Exit(0 if receipt.passed else 1)
