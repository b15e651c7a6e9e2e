"""What a user can say about their table, and the limits on its size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crowdworth.errors import InputError

ROLES = ("question", "forecaster", "probability", "outcome", "forecast_at", "resolved_at", "event", "option")

# Memory follows the forecasts: about 5 GB at this many rows.
MOST_BYTES = 1_000_000_000
MOST_ROWS = 10_000_000
MOST_FORECASTERS = 100_000
MOST_COLUMNS = MOST_FORECASTERS + 100
MOST_CELLS = 250_000_000  # of the file itself, empty ones included
# Real tables pack down ten or fifty times. A small file must not be able to fill the memory.
MOST_PACKING, ALWAYS_UNPACKED = 250, 40_000_000


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """How to read a table. Each has a flag of the same name on the command line.

    Attributes
    ----------
    columns : mapping
        The table's own name for any of question, forecaster, probability, outcome, forecast_at,
        resolved_at, event and option. For the question it may be a list: each combination is then one.
    forecaster_from : "file" or "folder", optional
        Name each file's forecaster after the file, or after its folder.
    outcomes : path or data frame, optional
        A second table, with the outcomes and any resolution times or events.
    where : mapping
        Keep the rows that have this value, or one of these values, in each table that has the column.
    only : sequence of str
        The forecasters to keep. In a wide table, no other column is taken for one.
    ignore : sequence of str
        Columns to leave out, such as numbers in a wide table that are no forecasts.
    yes, no : sequence of str
        The table's own labels for outcomes and votes, in place of the usual ones.
    annulled : sequence of str
        Further outcomes that leave a question out.
    percent : bool
        Whether bare numbers are percentages.
    odds : bool
        Whether bare numbers are decimal odds, so that 4 is a probability of 0.25.
    missing : sequence of str
        Further codes that mean no forecast.
    day_first : bool, optional
        Whether 01/02/2025 is 1 February. Needed only if the dates do not show it.
    sheet : str, optional
        Which sheet of a workbook to read, if several hold a table.
    encoding : str, optional
        That of text files, such as "shift-jis". UTF-8, UTF-16 and Windows-1252 need none.
    """

    columns: Mapping[str, Any] = field(default_factory=dict)
    forecaster_from: str | None = None
    outcomes: Any = None
    where: Mapping[str, Any] = field(default_factory=dict)
    only: Sequence[str] = ()
    ignore: Sequence[str] = ()
    yes: Sequence[str] = ()
    no: Sequence[str] = ()
    annulled: Sequence[str] = ()
    percent: bool = False
    odds: bool = False
    missing: Sequence[str] = ()
    day_first: bool | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("only", "ignore", "yes", "no", "annulled", "missing"):
            object.__setattr__(self, name, texts_of(getattr(self, name)))
        object.__setattr__(self, "where", {str(name): texts_of(kept) for name, kept in self.where.items()})
        if self.percent and self.odds:
            raise InputError("Bare numbers cannot be both percentages and odds. Drop --percent or --odds.")
        for role in self.columns:
            if role not in ROLES:
                raise InputError(f"columns: {role!r} is not one of {', '.join(ROLES)}")
            if not self.names(role) or (role != "question" and len(self.names(role)) > 1):
                raise InputError(f"{flag(role)} takes one column.")
        if self.forecaster_from not in (None, "file", "folder"):
            raise InputError(f"--forecaster-from is file or folder, not {self.forecaster_from!r}.")
        if self.forecaster_from and "forecaster" in self.columns:
            raise InputError("--forecaster and --forecaster-from both name the forecaster. Drop one.")
        labels = [label for kind in (self.yes, self.no, self.annulled) for label in set(map(str.lower, kind))]
        if len(set(labels)) < len(labels):
            twice = max(labels, key=labels.count)
            raise InputError(f"{twice!r} is given to two of --yes, --no and --annulled. Give it to one.")

    def names(self, role: str) -> tuple[str, ...]:
        """What the role's columns are called in the table."""
        return tuple(dict.fromkeys(texts_of(self.columns.get(role, role))))


def texts_of(given: Any) -> tuple[str, ...]:
    """One value or several, as text."""
    is_one = isinstance(given, str) or not hasattr(given, "__iter__")
    return tuple(map(str, [given] if is_one else given))


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def at_most(value: int, limit: int, what: str) -> None:
    if value > limit:
        raise InputError(f"The table has more than {limit:,} {what}, which is the limit. Split or thin it.")


def unpacked_limit(size: int) -> int:
    """The most bytes that a file of this size may unpack to."""
    return min(MOST_BYTES, max(ALWAYS_UNPACKED, MOST_PACKING * size))


def fits_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"It unpacks to more than {limit:,} bytes, which is the limit for a file of its size. If it "
            "really holds that much, save it as plain CSV, with short names for the questions."
        )
