"""The flags for reading a table, which several commands share."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

from crowdworth.errors import InputError

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Long or wide tables: CSV, TSV, JSON, Excel or Parquet, maybe zipped."
    ),
]
_Column = Annotated[str | None, typer.Option(metavar="NAME", help="Your name for this column.")]
_ROLES = ("question", "forecaster", "probability", "outcome", "forecast_at", "resolved_at", "event", "option")


def _repeatable(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{meaning}; repeatable.")


def _flags(
    *,
    question: Annotated[list[str] | None, _repeatable("NAME", "Your name for this column")] = None,
    forecaster: _Column = None,
    probability: _Column = None,
    outcome: _Column = None,
    forecast_at: _Column = None,
    resolved_at: _Column = None,
    event: _Column = None,
    option: _Column = None,
    forecaster_from: Annotated[
        str | None, typer.Option(metavar="file|folder", help="Name each file's forecaster after this.")
    ] = None,
    outcomes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A second table, with the outcomes.")
    ] = None,
    where: Annotated[list[str] | None, _repeatable("COLUMN=VALUE", "Keep these rows")] = None,
    only: Annotated[list[str] | None, _repeatable("NAME", "Keep this forecaster")] = None,
    ignore: Annotated[list[str] | None, _repeatable("NAME", "Skip this column")] = None,
    yes: Annotated[list[str] | None, _repeatable("LABEL", "Means yes")] = None,
    no: Annotated[list[str] | None, _repeatable("LABEL", "Means no")] = None,
    annulled: Annotated[list[str] | None, _repeatable("LABEL", "Leaves a question out")] = None,
    missing: Annotated[list[str] | None, _repeatable("CODE", "Means no forecast")] = None,
    percent: Annotated[bool, typer.Option("--percent", help="Bare numbers are percentages.")] = False,
    odds: Annotated[bool, typer.Option("--odds", help="Bare numbers are decimal odds.")] = False,
    repeats: Annotated[
        str | None, typer.Option(metavar="mean", help="Average a forecaster's samples.")
    ] = None,
    lead: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Learn from forecasts this long before resolution: 7d, 12h."),
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2025.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="That of text, such as shift-jis.")
    ] = None,
) -> None:
    """Only its signature is used."""


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags above. It receives them as `options`, ready for `read_panel`."""
    own, shared = signature(command), signature(_flags).parameters

    @wraps(command)
    def with_flags(**given: Any) -> None:
        flags = {name: given.pop(name) for name in shared}
        options = {name: value for name, value in flags.items() if value not in (None, [], ())}
        options["columns"] = {role: options.pop(role) for role in _ROLES if role in options}
        options["where"] = {}
        for condition in flags["where"] or ():
            column, equals, value = condition.partition("=")
            if not equals:
                raise typer.BadParameter(f"{condition!r} should be COLUMN=VALUE.", param_hint="--where")
            options["where"].setdefault(column.strip(), []).append(value)
        command(**given, options=options)

    parameters = [*(p for p in own.parameters.values() if p.name != "options"), *shared.values()]
    with_flags.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


@contextmanager
def advice(command: list[Any], files: list[Path], options: dict[str, Any], **own: Any) -> Iterator[None]:
    """End a table's refusal with the command that is likeliest to work. `own` are the command's own flags."""
    from crowdworth.panels.advice import likeliest_options
    from crowdworth.tables.refusals import TableError

    try:
        yield
    except TableError as error:
        better = likeliest_options(files, options, error, needs_outcomes=command[0] != "predict")
        words = ["crowdworth", *map(str, [*command, *files]), *_as_flags(better | own)]
        lead = (
            "Once that is mended, run it again:"
            if better == options
            else "This is likeliest to work, if it says what you mean:"
        )
        raise InputError(f"{error}\n{lead}\n{shlex.join(words)}") from error


def _as_flags(options: dict[str, Any]) -> Iterator[str]:
    flat = dict(options)
    where = [f"{name}={value}" for name, values in flat.pop("where").items() for value in values]
    for name, given in (flat.pop("columns") | {"where": where} | flat).items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, bool):
                yield from [flag] if value else ["--month-first"] * (name == "day_first")
            elif value is not None:
                yield from [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
