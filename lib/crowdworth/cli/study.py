"""The commands that run, freeze and verify the study."""

from pathlib import Path
from typing import Annotated

import typer

from crowdworth.cli.terminal import plain_errors
from crowdworth.errors import InputError
from crowdworth.progress import progress_bar
from crowdworth.shipped import CONFIGS, config_file

Configs = Annotated[
    list[Path], typer.Argument(metavar="CONFIG...", help="YAML files, or names of the study's phases.")
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes to use. Default: every core.")]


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
    from crowdworth.robustness.plan import declares_stage4
    from crowdworth.runs import runner
    from crowdworth.runs.design import Design
    from crowdworth.runs.printing import answer
    from crowdworth.runs.published import is_published
    from crowdworth.runs.results import Phase

    with plain_errors(), progress_bar("Running") as progress:
        paths = [config_file(path) for path in configs]
        if ours := next(filter(declares_stage4, paths), None):
            raise InputError(f"{ours}: stage 4 keeps no ledger; run notebooks/assumptions.py or drift.py.")
        designs = [Design.load(path, seed) for path in paths]
        computed = runner.run(designs, out, jobs=jobs, lock=lock, scheduler=scheduler, progress=progress)
    for config in (design.config for design in designs):
        status = "computed" if config.phase in computed else "already there"
        origin = "the published run" if is_published(config) else "not the published run"
        typer.echo(f"{out / config.phase}: {status} ({origin})")
        typer.echo(answer(Phase(out / config.phase)))
    if lock and any(design.config.phase not in computed for design in designs):
        typer.echo("What was already there keeps the record of the lock that it ran under, if any.")


def freeze(
    configs: Configs,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The lock to write, or to amend.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why; an amendment needs one.")] = "",
    rerun: Annotated[
        list[str] | None,
        typer.Option(metavar="PHASE[/CONDITION]", help="What an amendment withdraws; repeatable."),
    ] = None,
) -> None:
    """Record configs, protocols, sources and reference predictions in a lock."""
    from crowdworth.robustness.frozen import load_lockable
    from crowdworth.runs import lock

    with plain_errors():
        entry = lock.freeze([load_lockable(config_file(path)) for path in configs], out, reason, rerun or [])
    if entry is None:
        typer.echo(f"{out}: nothing has changed.")
    elif entry.changed or entry.rerun:
        typer.echo(f"{out}: amended on {entry.date}. To rerun: {', '.join(entry.rerun) or 'nothing'}.")
    else:
        typer.echo(f"{out}: locked on {entry.date}.")


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `run` wrote, or one phase of it.")],
    jobs: Jobs = None,
) -> None:
    """Recompute a ledger with a second program, and write a receipt."""
    from crowdworth import verifier

    with plain_errors(), progress_bar("Verifying") as progress:
        receipt = verifier.verify([folder], jobs=jobs, progress=progress)
    typer.echo(receipt.summary())
    raise typer.Exit(0 if receipt.passed else 1)


def configs() -> None:
    """List the files of the study's configs."""
    for path in sorted(CONFIGS.glob("*.yml")):
        typer.echo(path)
