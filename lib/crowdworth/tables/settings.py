"""What a user can say about their table, and the limits on its size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from crowdworth.errors import InputError

ROLES = ("question", "forecaster", "probability", "outcome", "forecast_at", "resolved_at", "event", "option")

# Memory follows the forecasts: about 5 GB at this many rows.
MOST_BYTES = 1_000_000_000
MOST_ROWS = 10_000_000
MOST_FORECASTERS = 100_000
MOST_CELLS = 250_000_000  # of the file itself, empty ones included


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """How to read a table. Each has a flag of the same name on the command line.

    Attributes
    ----------
    columns : mapping
        The table's own name for any of question, forecaster, probability, outcome, forecast_at,
        resolved_at, event and option.
    ignore : sequence of str
        Columns to leave out, such as numbers in a wide table that are no forecasts.
    percent : bool
        Whether bare numbers are percentages.
    odds : bool
        Whether bare numbers are decimal odds of yes, so that 4 is a probability of 0.25.
    missing : sequence of str
        Further codes that mean no forecast.
    day_first : bool, optional
        Whether 01/02/2025 is 1 February. Needed only if the dates do not show it.
    sheet : str, optional
        Which sheet of a workbook to read, if several hold a table.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    percent: bool = False
    odds: bool = False
    missing: Sequence[str] = ()
    day_first: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.percent and self.odds:
            raise InputError("Bare numbers cannot be both percentages and odds. Drop --percent or --odds.")
        for role in self.columns:
            if role not in ROLES:
                raise InputError(f"columns: {role!r} is not one of {', '.join(ROLES)}")
        for name in ("ignore", "missing"):
            given = getattr(self, name)
            listed = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(str, listed)))


def flag(role: str) -> str:
    return "--" + role.replace("_", "-")


def at_most(value: int, limit: int, what: str) -> None:
    if value > limit:
        raise InputError(f"The table has more than {limit:,} {what}, which is the limit. Split or thin it.")
