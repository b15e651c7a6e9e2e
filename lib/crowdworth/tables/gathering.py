"""All of a user's tables as one set of text rows, or a refusal that says what was found in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.ambiguities import refuse_unread_options, refuse_unsaved, unread_options
from crowdworth.tables.guesses import is_named_like
from crowdworth.tables.joining import outcome_rows
from crowdworth.tables.layout import OF_OUTCOMES, Layout
from crowdworth.tables.refusals import MisnamedError, RepeatedError, TableError, listed, located, quoted
from crowdworth.tables.settings import ReadingOptions, flag
from crowdworth.tables.stacking import PART, UNREAD, UNREAD_OPTION, Stack
from crowdworth.tables.values import one_spelling
from crowdworth.tables.wide import forecasters_only


class Gathered(NamedTuple):
    texts: pd.DataFrame  # `joined` marks the rows that came from the table of outcomes
    is_wide: bool
    notes: list[str]


class Tables:
    def __init__(self, source: Any, options: ReadingOptions, needs_outcomes: bool) -> None:
        self.options, self.needs_outcomes = options, needs_outcomes and options.outcomes is None
        sources = list(map(_as_path, source if isinstance(source, list | tuple) else [source]))
        if not sources:
            raise InputError("No file was given.")
        self.forecasts = self._reading = Stack(sources, options)
        self.outcomes = None
        if options.outcomes is not None:
            self.outcomes = Stack([_as_path(options.outcomes)], options, of_outcomes=True)

    @contextmanager
    def helpful_refusals(self) -> Iterator[None]:
        """Add the columns that were found, and a guess at the options that would help."""
        try:
            yield
        except InputError as error:
            stack, refusal = self._reading, located(error, "")
            if stack.start and isinstance(error, MisnamedError):
                guess = stack.start.misnamed(self.options, list(stack.sources), stack.of_outcomes)
                refusal.fix = guess or refusal.fix
            elif stack.start and isinstance(error, RepeatedError):
                refusal.fix = stack.start.repeated(self.options)
            if stack.header:
                refusal.args = (f"{error}\nThe columns are {quoted(stack.header)}.",)
            raise refusal from error

    def gather(self) -> Gathered:
        stack, options = self.forecasts, self.options
        texts = stack.rows(self._check_forecasts)
        layouts = list(stack.layouts.values())
        first, notes = layouts[0], self._on_questions(texts, layouts[0])
        refuse_unsaved(texts)
        self._refuse_unread_options(texts)
        unused = list(dict.fromkeys(layout.header[at] for layout in layouts for at in layout.others))
        if first.is_wide:
            texts, no_forecasters, found = forecasters_only(texts, options, first.has_named_question)
            kept = set(map(one_spelling, options.only))
            unused, notes = (
                [name for name in unused if name not in kept] if kept else no_forecasters,
                notes + found,
            )
        texts = self._chosen(texts, notes).assign(joined=False)
        if self.outcomes:
            texts = self._with_outcomes(texts, self.outcomes, notes)
        self._refuse_unknown_columns()
        if {"forecast_at", "resolved_at"} <= self._roles:
            texts = texts.drop(columns=[name for name in texts if name.startswith(UNREAD)])
        if dated := [name for name in unused if UNREAD + name in texts]:
            notes.append(
                "Forecasts made after resolution may have been counted. If there are times in "
                f"{listed(dated)}, name them with --forecast-at and --resolved-at."
            )
        notes += [f"Columns not used: {listed(unused)}."] if unused else []
        if stack.passed_over:
            notes.append(
                f"Rows that --where passed over: {stack.passed_over:,}, where {stack.passed_values}."
            )
        notes += [f"No rows under the header: {listed(stack.empty)}."] if stack.empty else []
        for each in self._stacks:
            notes += [
                f"Read as {name}: {listed(files)}."
                for name, files in each.encodings.items()
                if name != "utf-8"
            ]
        return Gathered(
            texts.drop(columns=[name for name in texts if name.startswith(PART)]), first.is_wide, notes
        )

    @property
    def _stacks(self) -> list[Stack]:
        return [self.forecasts, *filter(None, [self.outcomes])]

    @property
    def _roles(self) -> set[str]:
        return {role for each in self._stacks for layout in each.layouts.values() for role in layout.roles}

    def _check_forecasts(self, layout: Layout) -> None:
        options, first = self.options, next(iter(self.forecasts.layouts.values()))
        needed = [role for role in options.columns if not (self.outcomes and role in OF_OUTCOMES)]
        if not layout.is_wide:
            needed += ["probability", *["forecaster"] * (not options.forecaster_from)]
        # Rows can be matched by number only within one wide table, or between one file for each forecaster.
        several = len(self.forecasts.sources) > 1
        if (not options.forecaster_from and (several or not layout.is_wide)) or first.question:
            needed.insert(0, "question")
        # Under another name, the outcomes would be lost, or even taken for a perfect forecaster.
        unclaimed = [at for at in layout.others if layout.header[at] not in options.only]
        advice = " Or name the forecaster with --forecaster-from file or folder." * (
            several and "forecaster" not in layout.roles
        )
        if self.needs_outcomes and unclaimed and "outcome" not in layout.roles:
            needed.append("outcome")
            advice += " If the outcomes are in another table, pass --outcomes FILE."
            advice += " If there are none yet, add an empty column."
        layout.require(needed, options, advice)
        if (layout.is_wide, layout.has_named_question, bool(layout.question)) != (
            first.is_wide,
            first.has_named_question,
            bool(first.question),
        ):
            raise TableError(
                f"It is laid out unlike {self.forecasts.files[0]}. Give the files the same kinds of column."
            )

    def _on_questions(self, texts: pd.DataFrame, layout: Layout) -> list[str]:
        """Say what stands in for a missing question column, if that is safe."""
        if layout.has_named_question:
            return []
        by_file, heights = bool(self.options.forecaster_from), self.forecasts.heights
        keys = [layout.header[at] for at in layout.others if is_named_like("question", layout.header[at])]
        if not layout.is_wide and (keys if by_file else not texts["question"].duplicated().any()):
            advice = (
                f"If {keys[0]!r} names the question, pass --question {keys[0]!r}."
                if keys
                else "Name it with --question NAME."
            )
            raise MisnamedError(
                f"There is no column 'question', and these rows cannot be matched without one. {advice}"
            )
        if layout.question:
            return ["There is no question column, so the unnamed first column names the questions."]
        if len(set(heights.values())) > 1:
            (most, height), *_, (fewest, other) = heights.most_common()
            raise MisnamedError(
                f"With no question column, rows are matched by number, but {self.forecasts.files[most]} has "
                f"{height:,} and {self.forecasts.files[fewest]} has {other:,}. Name one with --question NAME."
            )
        return ["There is no question column, so each row is a question, named by its row number from 1."]

    def _refuse_unread_options(self, texts: pd.DataFrame) -> None:
        stack = self.forecasts
        for layout in stack.layouts.values():
            if (at := stack.option_column(layout)) is not None and UNREAD_OPTION in texts:
                refuse_unread_options(texts, texts.pop(UNREAD_OPTION), layout.header[at])
        if stack.start and (name := stack.start.options_column(self.options)):
            raise unread_options(f"Each forecaster's numbers on a question add up to 1 over {name!r}", name)

    def _chosen(self, texts: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        """The rows of the forecasters in `only`."""
        if not (only := list(map(one_spelling, self.options.only))):
            return texts
        names = texts["forecaster"].unique()
        known = {
            *names,
            *(name for layout in self.forecasts.layouts.values() if layout.is_wide for name in layout.header),
        }
        if absent := [name for name in only if name not in known]:
            raise TableError(
                f"--only: there is no forecaster {quoted(absent)}. There are {quoted(filter(None, names))}."
            )
        if others := [name for name in names if name and name not in only]:
            notes.append(f"Forecasters that --only passed over: {listed(others)}.")
        # Their rows may still be the only ones that hold an outcome.
        dropped = texts["forecaster"].isin(others)
        return texts[~dropped | (texts["outcome"] != "")].assign(
            forecaster=texts["forecaster"].mask(dropped, ""),
            probability=texts["probability"].mask(dropped, ""),
        )

    def _with_outcomes(self, texts: pd.DataFrame, stack: Stack, notes: list[str]) -> pd.DataFrame:
        def check(layout: Layout) -> None:
            # It may have only some of the question's columns, as when every horizon has one outcome.
            is_keyed = layout.question or not first.question
            layout.require(["outcome", *["question"] * (not is_keyed)], self.options)
            if (layout.has_named_question, bool(layout.question)) != (
                first.has_named_question,
                bool(first.question),
            ):
                raise MisnamedError(
                    "It names its questions unlike the forecasts do. Name the column with --question NAME."
                )

        first, self._reading = next(iter(self.forecasts.layouts.values())), stack
        outcomes = stack.rows(check)
        refuse_unsaved(outcomes)
        if stack.heights and stack.heights[0] != (height := max(self.forecasts.heights.values())):
            raise TableError(
                f"{stack.files[0]}: with no question column, rows are matched by number, but it has "
                f"{stack.heights[0]:,} and the forecasts have {height:,}. Add a question column to both."
            )
        rows, found = outcome_rows(texts, outcomes)
        notes += found
        self._reading = self.forecasts
        files = pd.CategoricalDtype(list(dict.fromkeys([*self.forecasts.files, *stack.files])))
        both = pd.concat(
            [part.astype({"file": files}) for part in (texts, rows.assign(joined=True))], ignore_index=True
        )
        return both.fillna({name: "" for name in both.columns if name.startswith(UNREAD)})

    def _refuse_unknown_columns(self) -> None:
        """A name that is in no table is a slip, and would otherwise do nothing in silence."""
        layouts, options = [layout for each in self._stacks for layout in each.layouts.values()], self.options
        found = {
            "ignore": {name for layout in layouts for name in layout.header},
            "where": {name for layout in layouts for name in layout.where},
        }
        absent = {
            key: [name for name in getattr(options, key) if not {name, one_spelling(name)} & found[key]]
            for key in found
        }
        absent |= {
            role: list(options.names(role))
            for role in options.columns
            if role not in {"question", *self._roles}
        }
        if faults := [
            f"{flag(key)}: there is no column {quoted(names)}." for key, names in absent.items() if names
        ]:
            raise TableError(" ".join(faults))


def _as_path(source: Any) -> Any:
    return Path(source) if isinstance(source, str | PathLike) else source
