"""From a header and the rows under it, long or wide, to one row of text for each forecast."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.tables.ambiguities import refuse_long, refuse_unnamed, refuse_unread_options, refuse_unsaved
from crowdworth.tables.settings import (
    MOST_BYTES,
    MOST_FORECASTERS,
    MOST_ROWS,
    ROLES,
    ReadingOptions,
    at_most,
    flag,
)
from crowdworth.tables.values import BLANKS, as_text, is_code, is_yes_or_no, looks_numeric, one_spelling

UNREAD = "unread: "  # starts the name of a column that may hold times, but has no role
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
_OPTION = re.compile(r"(answer)?(option|choice)(id|name|label|text)?|answer|bin|bucket")
# In a wide table these hold numbers, but taking one for a forecaster could hand the pool the answer.
_BOOKKEEPING = re.compile(
    r"(question|q)?(id|number)|index|row|(is)?resolved|resolution|result|actual|(ground)?truth|happened"
)
_TIME = re.compile(r"(?i)date|time|when|created|submitted|resolved|closed|[_ ](at|on)$")
_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/. ]\w+[-/. ]\d\d)"


def _key(name: Any) -> str:
    """`Forecast At (UTC)` and `forecast_at` are one name."""
    return re.sub(r"\(.*\)\s*$|[\W_]+", "", one_spelling(str(name)).casefold())


def is_bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(_key(name)))


def _positions(header: Sequence[str], role: str, options: ReadingOptions) -> list[int]:
    wanted = one_spelling(options.columns.get(role, role))
    # A column that a flag gives to one role is not also found by its name for another.
    taken = set(map(one_spelling, [*options.ignore, *options.columns.values()]))
    taken -= {one_spelling(options.columns.get(role, ""))}
    exact = [at for at, name in enumerate(header) if name == wanted and name not in taken]
    alike = [at for at, name in enumerate(header) if _key(name) == _key(wanted) and name not in taken]
    return exact or alike


def is_header(cells: Sequence[Any], options: ReadingOptions) -> bool:
    """Whether a row names the question column and at least one more."""
    names = [str(cell).strip() for cell in cells if cell is not None and str(cell).strip()]
    wanted = _key(options.columns.get("question", "question"))
    return len(names) > 1 and any(_key(name) == wanted for name in names)


def _share_of_forecasts(rows: pd.DataFrame, bookkeeping: list[str], options: ReadingOptions) -> pd.Series:
    """By column of a wide table. One of notes is no forecaster, but one with a typing error still is."""
    codes, distinct = pd.factorize(rows["probability"])
    texts = pd.Series(distinct)
    gap, number, vote = (
        kind.to_numpy()[codes]
        for kind in (is_code(texts, options), looks_numeric(texts), is_yes_or_no(texts))
    )
    # Beside probabilities, a column of yes and no is likelier a fact about the question than a voter.
    all_vote = (vote | gap | ~number | rows["forecaster"].isin(bookkeeping)).all()
    return pd.Series(number | gap | (vote & all_vote)).groupby(rows["forecaster"], sort=False).mean()


@dataclass(frozen=True)
class Layout:
    header: list[str]
    roles: dict[str, int]
    others: list[int]  # in a wide table, the forecasters

    @classmethod
    def of(cls, cells: Sequence[Any], options: ReadingOptions) -> Self:
        header = as_text(np.array(list(cells), dtype=object)).tolist()
        ignored = [one_spelling(name) for name in options.ignore]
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
                if at not in roles.values() and name not in ignored and not _UNNAMED.fullmatch(name)
            ],
        )
        long = ["forecaster", "probability"] if not layout.is_wide else []
        for role in ["question", *options.columns, *long]:
            if role not in roles:
                raise layout.lacks(role, options.columns.get(role, role))
        for name in ignored:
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

    def _unread_times(self, chunk: pd.DataFrame) -> list[int]:
        """The first few columns that are named or filled like times, if the table lacks a time."""
        if not self.others or {"forecast_at", "resolved_at"} <= set(self.roles):
            return []
        starts = as_text(chunk.iloc[:20, self.others].to_numpy(object).ravel())
        dated = starts.str.match(_DATE).groupby(np.resize(self.others, len(starts))).any()
        return [at for at in self.others if dated[at] or _TIME.search(self.header[at])][:5]

    def lacks(self, role: str, name: str) -> InputError:
        return InputError(
            f"There is no column {name!r}. Name yours with {flag(role)} NAME. {self._listing()}"
        )

    def _listing(self) -> str:
        return f"The columns are {', '.join(map(repr, self.header[:12]))}{', …' * (len(self.header) > 12)}."

    def stack(
        self, chunks: Iterable[pd.DataFrame], options: ReadingOptions
    ) -> tuple[pd.DataFrame, list[str]]:
        """A `line` and a text column for each role and unread time, and the names of the unused columns.

        Each chunk has the table's columns, and is indexed by line.
        """
        parts, count, size = [], 0, 0
        unread = None
        for chunk in chunks:
            unread = self._unread_times(chunk) if unread is None else unread
            parts.append(self._long(chunk, unread))
            count, size = count + len(parts[-1]), size + parts[-1].memory_usage().sum()
            at_most(count, MOST_ROWS, "forecasts")
            at_most(size, 2 * MOST_BYTES, "bytes once unpacked")
        if not count:
            raise InputError("There are no forecasts under the header.")
        rows = pd.concat(parts, ignore_index=True)
        refuse_unsaved(rows)
        if self._option is not None:
            refuse_unread_options(rows, rows.pop("unread option"), self.header[self._option])
        if not self.is_wide:
            return rows, [self.header[at] for at in self.others]
        bookkeeping = list(filter(is_bookkeeping, self.header))
        numeric = _share_of_forecasts(rows, bookkeeping, options)
        notes = [name for name in numeric.index[numeric < 0.5] if name]
        refuse_long(rows, notes, (numeric >= 0.5).sum(), self.lacks("forecaster", "forecaster"))
        notes += [name for name in numeric.index[numeric >= 0.5] if name in bookkeeping]
        rows.loc[rows["forecaster"].isin(notes), ["forecaster", "probability"]] = ""
        # A row needs no stand-in if one of its forecasts is left.
        stand_in = rows["forecaster"] == ""
        return rows[
            ~(stand_in & (rows["line"].isin(rows["line"][~stand_in]) | rows["line"].duplicated()))
        ], notes

    @property
    def _option(self) -> int | None:
        """In a long table, a column with no role that is named as if it held options."""
        named = (at for at in self.others if _OPTION.fullmatch(_key(self.header[at])))
        return None if self.is_wide or "option" in self.roles else next(named, None)

    def _long(self, chunk: pd.DataFrame, unread: list[int]) -> pd.DataFrame:
        rows = pd.DataFrame({role: as_text(chunk.iloc[:, at]) for role, at in self.roles.items()})
        repeats_header = np.all([rows[role] == self.header[at] for role, at in self.roles.items()], axis=0)
        rows = rows.reindex(columns=ROLES, fill_value="").assign(line=chunk.index)
        for at in unread:
            rows[UNREAD + self.header[at]] = as_text(chunk.iloc[:, at])
        if (option := self._option) is not None:
            rows["unread option"] = as_text(chunk.iloc[:, option])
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
