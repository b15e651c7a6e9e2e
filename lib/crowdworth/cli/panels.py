"""The commands for a user's own forecasts."""

from pathlib import Path
from typing import Annotated, Any

import typer

from crowdworth.cli.table_flags import Files, advice, reads_tables
from crowdworth.cli.terminal import plain_errors
from crowdworth.progress import progress_bar

Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")]
Json = Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")]


@reads_tables
def pool(
    files: Files,
    out: Out,
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Pool by another method of the backtest, such as median."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="The same forecasts, with no backtest, team or contributions.")
    ] = False,
    *,
    options: dict,
) -> None:
    """Learn from the resolved questions, and pool the open ones."""
    from crowdworth.panels.pooling import pool_crowd
    from crowdworth.report.folder import FILES, check_destination, write_results
    from crowdworth.report.summary import pooling_summary

    with (
        plain_errors(),
        advice(["pool"], files, options, method=method, quick=quick, out=out),
        progress_bar("Pooling") as progress,
    ):
        check_destination(out, FILES, _inputs(files, options))
        pooled = pool_crowd(files, method=method or "crowd_pool", quick=quick, progress=progress, **options)
        written = write_results(pooled, out, files[0].name if len(files) == 1 else f"{len(files):,} files")
    typer.echo("\n".join([*pooling_summary(pooled), f"Wrote {len(written)} files. Open {written[-1]}"]))


@reads_tables
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model.json that `pool` wrote.")],
    files: Files,
    out: Out,
    *,
    options: dict,
) -> None:
    """Pool new questions with a saved model."""
    from crowdworth.panels.pooling import predict_crowd
    from crowdworth.report.folder import PREDICTED, check_destination, write_results
    from crowdworth.report.summary import pooling_summary

    with plain_errors(), advice(["predict", model], files, options, out=out), progress_bar("Predicting"):
        check_destination(out, PREDICTED, _inputs(files, options))
        predicted = predict_crowd(model, files, **options)
        written = write_results(predicted, out)
    typer.echo("\n".join([*pooling_summary(predicted), f"Wrote {' and '.join(map(str, written))}"]))


@reads_tables
def backtest(
    files: Files,
    full: Annotated[bool, typer.Option("--full", help="Use all of a very large file, not a sample.")] = False,
    json: Json = False,
    *,
    options: dict,
) -> None:
    """Compare the pools on held-out questions."""
    from crowdworth.panels import backtesting
    from crowdworth.panels.reading import read_panel
    from crowdworth.report.as_json import backtest_json
    from crowdworth.report.summary import backtest_summary

    with (
        plain_errors(),
        advice(["backtest"], files, options, full=full, json=json),
        progress_bar("Backtesting") as progress,
    ):
        panel = read_panel(files, **options)
        tested = backtesting.backtest(panel, full=full, progress=progress)
    typer.echo(backtest_json(tested, panel).rstrip() if json else "\n".join(backtest_summary(tested, panel)))


@reads_tables
def team(
    files: Files,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where team.csv goes.")] = None,
    size: Annotated[int | None, typer.Option(metavar="K", help="Stop at this many members.")] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Joins first; repeatable.")] = None,
    costs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of forecaster and cost.")
    ] = None,
    json: Json = False,
    *,
    options: dict,
) -> None:
    """Find the smallest team that does as well as the whole crowd."""
    from crowdworth.panels.teams import choose_team
    from crowdworth.report.as_json import team_json
    from crowdworth.report.folder import TEAM, check_destination, write_results
    from crowdworth.report.summary import team_summary

    wanted: dict[str, Any] = {"size": size, "keep": keep or [], "costs": costs}
    with (
        plain_errors(),
        advice(["team"], files, options, **wanted, json=json, out=out),
        progress_bar("Choosing") as progress,
    ):
        if out:
            check_destination(out, TEAM, _inputs(files, options))
        chosen = choose_team(files, **wanted, progress=progress, **options)
        written = [f"Wrote {path}" for path in write_results(chosen, out)] if out else []
    typer.echo(team_json(chosen).rstrip() if json else "\n".join([*team_summary(chosen), *written]))


def example(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to put it.", show_default=False)
    ] = Path(),
) -> None:
    """Write example.csv, an invented crowd to try."""
    from crowdworth.shipped import EXAMPLE, copy_into

    with plain_errors():
        typer.echo(f"Wrote {copy_into(folder, EXAMPLE)}")


def fetch() -> None:
    """Download the real crowds that the book uses."""
    from crowdworth.datasets import download

    with plain_errors(), progress_bar("Fetching") as progress:
        files = download.fetch(progress)
    typer.echo(f"{len(files)} files are in {files[0].parent}, with the right checksums.")


def _inputs(files: list[Path], options: dict) -> list[Path]:
    return [*files, *filter(None, [options.get("outcomes")])]
