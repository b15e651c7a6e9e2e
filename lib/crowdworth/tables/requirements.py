"""What a header must have, given the options and the other tables."""

from collections.abc import Sequence

from crowdworth.tables.layout import OF_OUTCOMES, Layout
from crowdworth.tables.refusals import MisnamedError, TableError, quoted
from crowdworth.tables.settings import ReadingOptions, flag
from crowdworth.tables.values import one_spelling


def require_of_forecasts(
    layout: Layout, first: Layout, options: ReadingOptions, several: bool, needs_outcomes: bool
) -> None:
    """`first` is that of the first of the files."""
    # A long table of new questions may lack the columns that the flags name for the record.
    elsewhere = options.outcomes is not None or not (needs_outcomes or layout.is_wide)
    needed, advice = [role for role in options.columns if not (elsewhere and role in OF_OUTCOMES)], ""
    if not layout.is_wide:
        needed += ["probability"] * (not layout.holds_votes) + ["forecaster"] * (not options.forecaster_from)
    # Rows can be matched by number only within one wide table, or between one file for each forecaster.
    if first.question or (not options.forecaster_from and (several or not layout.is_wide)):
        needed.insert(0, "question")
    if several and not (options.forecaster_from or "forecaster" in layout.roles):
        advice += " If each file is one forecaster's, pass --forecaster-from file or folder."
    # Under another name, the outcomes would be lost, or even taken for a perfect forecaster.
    unclaimed = any(layout.header[at] not in options.only for at in layout.others)
    if needs_outcomes and not elsewhere and unclaimed and "outcome" not in layout.roles:
        needed.append("outcome")
        advice += " If the outcomes are in another table, pass --outcomes FILE."
        advice += " If there are none yet, add an empty column."
    layout.require(needed, options, advice)
    if (layout.is_wide, layout.questions_by) != (first.is_wide, first.questions_by):
        raise TableError("It is laid out unlike the first file. Give them the same kinds of column.")


def require_of_outcomes(layout: Layout, forecasts: Layout, options: ReadingOptions) -> None:
    """It may have only some of the question's columns, as when every horizon has one outcome."""
    layout.require(["outcome"], options)
    if layout.questions_by != forecasts.questions_by:
        theirs = quoted(forecasts.header[at] for at in forecasts.question.values())
        raise MisnamedError(
            f"It needs the question's column, under the name that it has among the forecasts: {theirs}."
            if forecasts.questions_by == "name"
            else "The forecasts have no question column to join it on. "
            "Name one that both have with --question NAME."
        )


def require_named_columns(layouts: Sequence[Layout], options: ReadingOptions, needs_outcomes: bool) -> None:
    """A name that is in no table is a slip, and would otherwise do nothing in silence."""
    headers = {name for layout in layouts for name in layout.header}
    roles = {
        "question",
        *(role for layout in layouts for role in layout.roles),
        *OF_OUTCOMES * (not needs_outcomes),
    }
    absent = {role: list(options.names(role)) for role in options.columns if role not in roles}
    absent["ignore"] = [name for name in options.ignore if one_spelling(name) not in headers]
    absent["where"] = [name for name in options.where if not any(name in layout.where for layout in layouts)]
    if faults := [
        f"{flag(key)}: there is no column {quoted(names)}." for key, names in absent.items() if names
    ]:
        raise TableError(" ".join(faults))
