"""The `crowdworth` command: arguments in, a library call, a message out.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

import io
import sys

import typer

from crowdworth.cli import panels, study

app = typer.Typer(
    help="How many independent forecasts are in a crowd? Exit codes: 0 done, 1 a check failed, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    panels.pool,
    panels.predict,
    panels.backtest,
    panels.team,
    panels.example,
    panels.fetch,
    study.configs,
    study.run,
    study.freeze,
    study.verify,
):
    app.command()(command)


@app.callback()
def _before_any_command() -> None:
    # A name that the terminal cannot show must not end a command whose work is done.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
