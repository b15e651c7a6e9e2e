"""The commands for a user's own forecasts."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

from crowdworth.cli.terminal import plain_errors, progress_bar

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A long or wide table: CSV, TSV, gzip, Excel or Parquet.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")]
Column = Annotated[str | None, typer.Option(metavar="NAME", help="Your name for this column.")]


def _table_options(
    *,
    percent: Annotated[bool, typer.Option("--percent", help="Bare numbers are percentages.")] = False,
    odds: Annotated[bool, typer.Option("--odds", help="Bare numbers are decimal odds of yes.")] = False,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Means no forecast; repeatable.")
    ] = None,
    lead: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Learn from forecasts this long before resolution: 7d, 12h."),
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2025.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Skip this column; repeatable.")
    ] = None,
    question: Column = None,
    forecaster: Column = None,
    probability: Column = None,
    outcome: Column = None,
    forecast_at: Column = None,
    resolved_at: Column = None,
    event: Column = None,
    option: Column = None,
) -> dict[str, Any]:
    named = {
        "question": question,
        "forecaster": forecaster,
        "probability": probability,
        "outcome": outcome,
        "forecast_at": forecast_at,
        "resolved_at": resolved_at,
        "event": event,
        "option": option,
    }
    return {
        "columns": {role: name for role, name in named.items() if name is not None},
        "percent": percent,
        "odds": odds,
        "missing": missing or (),
        "lead": lead,
        "day_first": day_first,
        "sheet": sheet,
        "ignore": ignore or (),
    }


def _reads_a_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags above. It receives them as `options`, ready for `read_panel`."""
    own, shared = signature(command), signature(_table_options).parameters

    @wraps(command)
    def with_flags(**given: Any) -> None:
        options = _table_options(**{name: given.pop(name) for name in shared})
        command(**given, options=options)

    parameters = [*(p for p in own.parameters.values() if p.name != "options"), *shared.values()]
    with_flags.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


@_reads_a_table
def pool(
    file: File,
    out: Out,
    quick: Annotated[
        bool, typer.Option("--quick", help="The same forecasts, with no backtest or intervals.")
    ] = False,
    *,
    options: dict,
) -> None:
    """Learn from the resolved questions, and pool the open ones."""
    from crowdworth.panels.pooling import pool_crowd
    from crowdworth.report.folder import FILES, check_destination, write_results
    from crowdworth.report.summary import pooling_summary

    with plain_errors(), progress_bar("Pooling") as progress:
        check_destination(out, FILES, file)
        pooled = pool_crowd(file, quick=quick, progress=progress, **options)
        written = write_results(pooled, out, file.name)
    typer.echo("\n".join([*pooling_summary(pooled), f"Wrote {len(written)} files. Open {written[-1]}"]))


@_reads_a_table
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model.json that `pool` wrote.")],
    file: File,
    out: Out,
    *,
    options: dict,
) -> None:
    """Pool new questions with a saved model."""
    from crowdworth.panels.pooling import predict_crowd
    from crowdworth.report.folder import PREDICTED, check_destination, write_results
    from crowdworth.report.summary import pooling_summary

    with plain_errors(), progress_bar("Predicting"):
        check_destination(out, PREDICTED, file)
        predicted = predict_crowd(model, file, **options)
        written = write_results(predicted, out)
    typer.echo("\n".join([*pooling_summary(predicted), f"Wrote {' and '.join(map(str, written))}"]))


@_reads_a_table
def backtest(
    file: File,
    full: Annotated[bool, typer.Option("--full", help="Use all of a very large file, not a sample.")] = False,
    *,
    options: dict,
) -> None:
    """Compare the pools on held-out questions."""
    from crowdworth.panels import backtesting
    from crowdworth.panels.reading import read_panel
    from crowdworth.report.summary import backtest_summary

    with plain_errors(), progress_bar("Backtesting") as progress:
        panel = read_panel(file, **options)
        tested = backtesting.backtest(panel, full=full, progress=progress)
    typer.echo("\n".join(backtest_summary(tested, panel)))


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
