"""From a refusal to the options with which the table can be read."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crowdworth.errors import InputError
from crowdworth.panels.reading import read_panel
from crowdworth.tables.refusals import TableError

_MOST_TRIES = 6
# A refusal of anything larger should not wait for it to be read again and again.
_MOST_BYTES = 5_000_000


def likeliest_options(
    files: Sequence[Path], options: dict[str, Any], error: TableError, needs_outcomes: bool
) -> dict[str, Any]:
    """Take the refusal's advice, and that of each refusal that it leads to."""
    is_small = sum(file.stat().st_size for file in files if file.is_file()) <= _MOST_BYTES
    fix = error.fix
    for _ in range(_MOST_TRIES):
        added = {key: {**options[key], **value} for key, value in fix.items() if isinstance(value, Mapping)}
        if (changed := options | fix | added) == options:
            break
        # What was piped in cannot be read twice.
        options, fix = changed, {}
        if is_small and all(file.is_file() for file in files):
            try:
                read_panel(files, needs_outcomes=needs_outcomes, **options)
            except InputError as again:
                fix = getattr(again, "fix", {})
    return options
