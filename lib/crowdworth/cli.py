"""The `crowdworth` command: arguments in, a library call, a message out.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from crowdworth.errors import InputError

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
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from error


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
) -> None:
    """Run phases of the study."""
    from crowdworth.study import runner
    from crowdworth.study.config_file import load_config
    from crowdworth.study.published import is_published

    with _plain_errors(), _progress_bar("Running") as progress:
        loaded = [load_config(path, seed) for path in configs]
        computed = runner.run(loaded, out, jobs=jobs, progress=progress)
    for config in loaded:
        status = "computed" if computed[config.phase] else "already there"
        origin = "the published run" if is_published(config) else "not the published run"
        typer.echo(f"{out / config.phase}: {status} ({origin})")
