"""Which of a header's columns plays which role."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from crowdworth.errors import InputError
from crowdworth.tables.header import key_of
from crowdworth.tables.refusals import MisnamedError, TableError, quoted
from crowdworth.tables.settings import MOST_FORECASTERS, ROLES, ReadingOptions, at_most, flag
from crowdworth.tables.values import as_text, one_spelling

# What a table of outcomes can say about a question.
OF_OUTCOMES = ("outcome", "resolved_at", "event")
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
# These may also be part of the question, as when there is one for each day.
_SHARED_WITH_QUESTION = ("forecast_at", "resolved_at")


@dataclass(frozen=True)
class Layout:
    header: list[str]
    question: dict[str, int]  # by the user's names; none if the row number serves
    roles: dict[str, int]  # all but the question
    where: dict[str, int]
    others: list[int]  # in a wide table, these may be forecasters
    is_wide: bool
    of_outcomes: bool
    holds_votes: bool  # whether each row only names the option that it is for

    @classmethod
    def of(cls, cells: Sequence[Any], options: ReadingOptions, of_outcomes: bool = False) -> Self:
        header = as_text(np.fromiter(cells, object, len(cells))).tolist()
        given = {one_spelling(name) for role in options.columns for name in options.names(role)}
        ignored = set(map(one_spelling, options.ignore))

        def find(role: str, name: str) -> dict[str, int]:
            # A column that a flag gives to one role is not also found by its name for another.
            taken = (given | ignored) - ({one_spelling(name)} if role in (*options.columns, "") else set())
            free = [at for at, each in enumerate(header) if each not in taken]
            found = [at for at in free if header[at] == one_spelling(name)]
            found = found or [at for at in free if key_of(header[at]) == key_of(name) != ""]
            if len(found) > 1:
                raise InputError(
                    f"Two columns could be {name!r}: both are named {header[found[0]]!r}. Rename one."
                )
            return dict.fromkeys([name], found[0]) if found else {}

        question = {name: at for name in options.names("question") for at in find("question", name).values()}
        roles = {role: at for role in ROLES[1:] for at in find(role, *options.names(role)).values()}
        where = {name: at for name in options.where for at in find("", name).values()}
        if not question and "question" not in options.columns:
            unnamed = (at for at, name in enumerate(header) if _UNNAMED.fullmatch(name))
            index = next((at for at in unnamed if at == 0 or header[at] == "__index_level_0__"), None)
            question = {} if index is None else {"question": index}
        if options.forecaster_from:
            roles.pop("forecaster", None)
        used = {*question.values(), *roles.values(), *where.values()}
        others = [
            at
            for at, name in enumerate(header)
            if not (at in used or name in ignored or _UNNAMED.fullmatch(name))
        ]
        is_wide = not (of_outcomes or options.forecaster_from or {"forecaster", "probability"} & set(roles))
        if of_outcomes:
            # A column that is both holds the winning option.
            is_key = roles.get("option") != roles.get("outcome")
            roles = {
                role: at for role, at in roles.items() if role in OF_OUTCOMES or (role == "option" and is_key)
            }
        elif options.outcomes is not None:
            roles.pop("outcome", None)
        holds_votes = "option" in options.columns and not (
            is_wide or of_outcomes or others or "probability" in roles
        )
        return cls(header, question, roles, where, others, is_wide, of_outcomes, holds_votes)

    @property
    def first_forecast(self) -> int:
        return self.roles.get("probability", min(self.others, default=len(self.header)))

    @property
    def questions_by(self) -> str:
        """By "name", by an unnamed "index", or by row "number"."""
        is_named = any(not _UNNAMED.fullmatch(self.header[at]) for at in self.question.values())
        return "name" if is_named else "index" if self.question else "number"

    def require(self, roles: Sequence[str], options: ReadingOptions, advice: str = "") -> None:
        """Refuse a header that lacks any of these, or gives two roles to one column."""
        lacking = [
            (role, name)
            for role in dict.fromkeys(roles)
            for name in options.names(role)
            if (name not in self.question if role == "question" else role not in self.roles)
        ]
        if lacking:
            flags = " ".join(dict.fromkeys(f"{flag(role)} NAME" for role, _ in lacking))
            is_data = any(re.fullmatch(r"\d*[.,]\d+%?", name) for name in self.header)
            raise MisnamedError(
                f"There is no column {' or '.join(repr(name) for _, name in lacking)}. Name yours with "
                f"{flags}.{advice}" + " The first row looks like data: the table needs a header." * is_data
            )
        holders: dict[int, str] = dict.fromkeys(self.question.values(), "question")
        for role, at in self.roles.items():
            rival = holders.setdefault(at, role)
            # The event may share any column, as when questions that resolve together are related.
            if (
                rival != role
                and role != "event"
                and not (rival == "question" and role in _SHARED_WITH_QUESTION)
            ):
                raise InputError(
                    f"{flag(rival)} and {flag(role)} both name the column {self.header[at]!r}. Give each "
                    "its own."
                )

    def forecaster_columns(self, options: ReadingOptions) -> list[int]:
        """Those of a wide table, less any that `only` leaves out."""
        kept = set(map(one_spelling, options.only))
        columns = [at for at in self.others if not kept or self.header[at] in kept]
        at_most(len(columns), MOST_FORECASTERS, "forecasters")
        if twice := [name for name, times in Counter(self.header[at] for at in columns).items() if times > 1]:
            raise TableError(f"Two columns are both named {quoted(twice)}. Rename or remove one.")
        return columns
