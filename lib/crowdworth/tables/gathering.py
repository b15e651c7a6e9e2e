"""All of a user's tables as one set of text rows, or a refusal that says what was found in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.ambiguities import refuse_unread_options, refuse_unsaved, unread_options
from crowdworth.tables.joining import with_outcomes
from crowdworth.tables.layout import Layout
from crowdworth.tables.numbering import RowNumbers
from crowdworth.tables.refusals import MisnamedError, RepeatedError, TableError, listed, located, quoted
from crowdworth.tables.requirements import require_named_columns, require_of_forecasts, require_of_outcomes
from crowdworth.tables.settings import ReadingOptions
from crowdworth.tables.stacking import PART, UNREAD, UNREAD_OPTION, Stack
from crowdworth.tables.values import one_spelling
from crowdworth.tables.wide import forecasters_only

_STAND_INS = {
    "index": "There is no question column, so the unnamed first column names the questions.",
    "number": "There is no question column, so each row is a question, named by its row number from 1.",
}


class Gathered(NamedTuple):
    texts: pd.DataFrame  # `aside` marks the rows that are there only for what they say of a question
    is_wide: bool
    notes: list[str]


class Tables:
    def __init__(self, source: Any, options: ReadingOptions, needs_outcomes: bool) -> None:
        self.options, self.needs_outcomes, self.numbers = options, needs_outcomes, RowNumbers()
        sources = list(map(_as_path, source if isinstance(source, list | tuple) else [source]))
        if not sources:
            raise InputError("No file was given.")
        self.forecasts = self._reading = Stack(sources, options, self.numbers)
        self.stacks = [self.forecasts]
        if options.outcomes is not None:
            self.stacks.append(Stack([_as_path(options.outcomes)], options, self.numbers, of_outcomes=True))

    @contextmanager
    def helpful_refusals(self) -> Iterator[None]:
        """Add the columns that were found, and a guess at the options that would help."""
        try:
            yield
        except InputError as error:
            stack, refusal = self._reading, located(error, "")
            if stack.start and isinstance(error, MisnamedError):
                refusal.fix = stack.start.misnamed(self.options, list(stack.sources)) or refusal.fix
            elif stack.start and isinstance(error, RepeatedError):
                refusal.fix = stack.start.repeated(self.options) or refusal.fix
            found = [
                f"The columns {'of the outcomes ' * each.of_outcomes}are {quoted(each.header)}."
                for each in self.stacks
                if each.header
            ]
            refusal.args = ("\n".join([str(error), *found]),)
            raise refusal from error

    def gather(self) -> Gathered:
        options, several = self.options, len(self.forecasts.sources) > 1
        texts = self.forecasts.rows(
            lambda layout: require_of_forecasts(layout, self._first, options, several, self.needs_outcomes)
        )
        self._refuse_doubtful(texts)
        notes = [_STAND_INS[self._first.questions_by]] if self._first.questions_by in _STAND_INS else []
        others = (layout.header[at] for layout in self.forecasts.layouts.values() for at in layout.others)
        unused = [name for name in dict.fromkeys(others) if name not in map(one_spelling, options.only)]
        if self._first.is_wide and not options.only:
            texts, unused, found = forecasters_only(texts, options, self._first.questions_by == "name")
            notes += found
        texts = self._only(texts, notes)
        for stack in self.stacks[1:]:
            self._reading = stack
            outcomes = stack.rows(lambda layout: require_of_outcomes(layout, self._first, options))
            refuse_unsaved(outcomes)
            self.numbers.require_alignment()
            texts, found = with_outcomes(texts, outcomes)
            notes += found
        self._reading = self.forecasts
        layouts = [layout for each in self.stacks for layout in each.layouts.values()]
        require_named_columns(layouts, options, self.needs_outcomes)
        has_times = {"forecast_at", "resolved_at"} <= {role for layout in layouts for role in layout.roles}
        spent = (PART, UNREAD) if has_times else PART
        texts = texts.drop(columns=[name for name in texts if name.startswith(spent)])
        return Gathered(texts, self._first.is_wide, notes + list(self._on_what_went_unread(texts, unused)))

    @property
    def _first(self) -> Layout:
        return next(iter(self.forecasts.layouts.values()))

    def _refuse_doubtful(self, texts: pd.DataFrame) -> None:
        stack = self.forecasts
        refuse_unsaved(texts)
        self.numbers.require_alignment()
        is_per_forecast = not (self._first.is_wide or self.options.forecaster_from)
        if (
            self._first.questions_by == "index"
            and is_per_forecast
            and not texts["question"].duplicated().any()
        ):
            raise MisnamedError("There is no column 'question'. Name yours with --question NAME.")
        for layout in stack.layouts.values():
            if (at := stack.option_column(layout)) is not None and UNREAD_OPTION in texts:
                refuse_unread_options(texts, texts.pop(UNREAD_OPTION), layout.header[at])
        if stack.start and (name := stack.start.options_column(self.options)):
            raise unread_options(f"Each forecaster's numbers on a question add up to 1 over {name!r}", name)

    def _only(self, texts: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        """The rows of the forecasters in `only`. The others' may still be the ones that hold an outcome."""
        if not (only := list(map(one_spelling, self.options.only))):
            return texts.assign(aside=False)
        names = [name for name in texts["forecaster"].unique() if name]
        wide = [
            layout.header[at]
            for layout in self.forecasts.layouts.values()
            for at in layout.others
            if layout.is_wide
        ]
        known = dict.fromkeys(wide or names)
        if absent := [name for name in only if name not in known]:
            raise TableError(f"--only: there is no forecaster {quoted(absent)}. There are {quoted(known)}.")
        if others := [name for name in names if name not in only]:
            notes.append(f"Forecasters that --only passed over: {listed(others)}.")
        aside = texts["forecaster"].isin(others)
        blanked = texts.assign(
            aside=aside, **{name: texts[name].mask(aside, "") for name in ("forecaster", "probability")}
        )
        return blanked[
            ~aside | ((texts["outcome"] != "") & texts["question"].isin(texts["question"][~aside].unique()))
        ]

    def _on_what_went_unread(self, texts: pd.DataFrame, unused: list[str]) -> Iterator[str]:
        stack = self.forecasts
        if self._first.holds_votes:
            yield "There is no probability column, so each row is a vote for its option."
        if dated := [name for name in unused if UNREAD + name in texts]:
            yield (
                "Forecasts made after resolution may have been counted. If there are times in "
                f"{listed(dated)}, name them with --forecast-at and --resolved-at."
            )
        if unused:
            yield f"Columns not used: {listed(unused)}."
        if stack.where.passed_over:
            yield f"Rows that --where passed over: {stack.where.passed_over:,}, where {stack.where.others}."
        if stack.empty:
            yield f"No rows under the header: {listed(stack.empty)}."
        for name, files in (
            pair for each in self.stacks for pair in each.encodings.items() if pair[0] != "utf-8"
        ):
            yield f"Read as {name}: {listed(files)}."


def _as_path(source: Any) -> Any:
    return Path(source) if isinstance(source, str | PathLike) else source
