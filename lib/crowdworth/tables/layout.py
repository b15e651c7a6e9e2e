"""From a header and the rows under it, long or wide, to one row of text for each forecast."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.ambiguities import refuse_long, refuse_options, refuse_unnamed
from crowdworth.tables.settings import (
    MOST_BYTES,
    MOST_FORECASTERS,
    MOST_ROWS,
    ROLES,
    ReadingOptions,
    at_most,
    flag,
)
from crowdworth.tables.values import BLANKS, as_text, is_code, looks_numeric

_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
_OPTION = re.compile(r"(answer)?(option|choice)(id|name|label|text)?|answer|bin|bucket")
# In a wide table these hold numbers, but taking one for a forecaster could hand the pool the answer.
_BOOKKEEPING = re.compile(r"(question|q)?(id|number)|index|row|(is)?resolved|resolution|result|actual|truth")
_TIME = re.compile(r"(?i)date|time|when|created|submitted|resolved|closed|[_ ](at|on)$")


def _key(name: Any) -> str:
    """`Forecast At (UTC)` and `forecast_at` are one name."""
    return re.sub(r"\(.*\)\s*$|[\W_]+", "", str(name).casefold())


def _positions(header: Sequence[str], role: str, options: ReadingOptions) -> list[int]:
    wanted = options.columns.get(role, role)
    # A column that a flag gives to one role is not also found by its name for another.
    taken = {*options.ignore, *options.columns.values()} - {options.columns.get(role)}
    exact = [at for at, name in enumerate(header) if name == wanted and name not in taken]
    alike = [at for at, name in enumerate(header) if _key(name) == _key(wanted) and name not in taken]
    return exact or alike


def is_header(cells: Sequence[Any], options: ReadingOptions) -> bool:
    """Whether a row names the question column and at least one more."""
    names = [str(cell).strip() for cell in cells if cell is not None and str(cell).strip()]
    wanted = _key(options.columns.get("question", "question"))
    return len(names) > 1 and any(_key(name) == wanted for name in names)


@dataclass(frozen=True)
class Layout:
    header: list[str]
    roles: dict[str, int]
    others: list[int]  # in a wide table, the forecasters

    @classmethod
    def of(cls, cells: Sequence[Any], options: ReadingOptions) -> Self:
        header = as_text(np.array(list(cells), dtype=object)).tolist()
        roles: dict[str, int] = {}
        for role in ROLES:
            found = _positions(header, role, options)
            if len(found) > 1:
                raise InputError(
                    f"Two columns could be the {role}: both are named {header[found[0]]!r}. Rename one."
                )
            if found:
                # Only the event may share a column, as when questions that resolve together are related.
                if role != "event" and (rival := [other for other in roles if roles[other] == found[0]]):
                    raise InputError(
                        f"{flag(rival[0])} and {flag(role)} both name the column {header[found[0]]!r}. "
                        "Give each its own."
                    )
                roles[role] = found[0]
        layout = cls(
            header,
            roles,
            [
                at
                for at, name in enumerate(header)
                if at not in roles.values() and name not in options.ignore and not _UNNAMED.fullmatch(name)
            ],
        )
        long = ["forecaster", "probability"] if not layout.is_wide else []
        for role in ["question", *options.columns, *long]:
            if role not in roles:
                raise layout.lacks(role, options.columns.get(role, role))
        for name in options.ignore:
            if name not in header:
                raise InputError(f"--ignore: there is no column {name!r}. {layout._listing()}")
        if layout.is_wide:
            at_most(len(layout.others), MOST_FORECASTERS, "forecasters")
            for name, times in Counter(header[at] for at in layout.others).most_common(1):
                if times > 1:
                    raise InputError(f"Two columns are both named {name!r}. Rename or remove one.")
        return layout

    @property
    def is_wide(self) -> bool:
        return not {"forecaster", "probability"} & set(self.roles)

    @property
    def unused_times(self) -> list[str]:
        """Columns named like times, if the table lacks a time that it needs."""
        if {"forecast_at", "resolved_at"} <= set(self.roles):
            return []
        return [self.header[at] for at in self.others if _TIME.search(self.header[at])]

    def lacks(self, role: str, name: str) -> InputError:
        return InputError(
            f"There is no column {name!r}. Name yours with {flag(role)} NAME. {self._listing()}"
        )

    def _listing(self) -> str:
        return f"The columns are {', '.join(map(repr, self.header[:12]))}{', …' * (len(self.header) > 12)}."

    def stack(
        self, chunks: Iterable[pd.DataFrame], options: ReadingOptions
    ) -> tuple[pd.DataFrame, list[str]]:
        """A `line` and a text column for each role, and the names of the columns that went unused.

        Each chunk has the table's columns, and is indexed by line.
        """
        parts, count, size = [], 0, 0
        for chunk in chunks:
            parts.append(self._long(chunk))
            count, size = count + len(parts[-1]), size + parts[-1].memory_usage().sum()
            at_most(count, MOST_ROWS, "forecasts")
            at_most(size, 2 * MOST_BYTES, "bytes once unpacked")
        if not count:
            raise InputError("There are no forecasts under the header.")
        rows = pd.concat(parts, ignore_index=True)
        if self._option is not None:
            refuse_options(rows, self.header[self._option])
            del rows["option"]
        if not self.is_wide:
            return rows, [self.header[at] for at in self.others]
        # A column of notes is no forecaster, but one with a typing error still is.
        readable = looks_numeric(rows["probability"]) | is_code(rows["probability"], options)
        numeric = readable.groupby(rows["forecaster"], sort=False).mean()
        notes = [name for name in numeric.index[numeric < 0.5] if name]
        refuse_long(rows, notes, (numeric >= 0.5).sum(), self.lacks("forecaster", "forecaster"))
        notes += [name for name in numeric.index[numeric >= 0.5] if _BOOKKEEPING.fullmatch(_key(name))]
        rows.loc[rows["forecaster"].isin(notes), ["forecaster", "probability"]] = ""
        # A row needs no stand-in if one of its forecasts is left.
        stand_in = rows["forecaster"] == ""
        return rows[
            ~(stand_in & (rows["line"].isin(rows["line"][~stand_in]) | rows["line"].duplicated()))
        ], notes

    @property
    def _option(self) -> int | None:
        """In a long table, the column that names the options of a question, if there is one."""
        named = (at for at in self.others if _OPTION.fullmatch(_key(self.header[at])))
        return None if self.is_wide else next(named, None)

    def _long(self, chunk: pd.DataFrame) -> pd.DataFrame:
        rows = pd.DataFrame({role: as_text(chunk.iloc[:, at]) for role, at in self.roles.items()})
        repeats_header = np.all([rows[role] == self.header[at] for role, at in self.roles.items()], axis=0)
        rows = rows.reindex(columns=ROLES, fill_value="").assign(line=chunk.index)
        if (option := self._option) is not None:
            rows["option"] = as_text(chunk.iloc[:, option])
        if self.is_wide:
            refuse_unnamed(self.header, chunk, rows)
            block = chunk.iloc[:, self.others].to_numpy()
            if block.dtype == object:
                block = np.where(pd.isna(block), "", block)
            row, column = np.nonzero(block != "" if block.dtype == object else pd.notna(block))
            said = as_text(block[row, column])
            kept = ~said.str.lower().isin(BLANKS).to_numpy() & ~repeats_header[row]
            names = pd.array([self.header[at] for at in self.others], dtype="str")
            answers = rows.take(row[kept]).assign(
                forecaster=names.take(column[kept]), probability=said.array[kept]
            )
            rows = pd.concat([answers, rows[~repeats_header].drop(row[kept], errors="ignore")]).sort_index(
                kind="stable"
            )
        else:
            rows = rows[~repeats_header]
        return rows[(rows[list(ROLES)] != "").any(axis=1)]
