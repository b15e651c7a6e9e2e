"""What a refused table's columns probably mean. A guess is only ever offered, and never acted on."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdworth.tables.header import key_of
from crowdworth.tables.layout import Layout
from crowdworth.tables.settings import ROLES, ReadingOptions
from crowdworth.tables.values import coded_text, is_gap, numbers, yes_or_no

# For each role, other names that it goes by, the likeliest first.
_ALIASES = {
    "question": [
        r"(question|q|item|task|market|match|game|ifp|problem|example|case)(id|no|number|slug)",
        r".*question(title|text|name)?|q|item|task|market|match|game|problem|title|prompt|claim",
        r"id|uid|key|eventid|sampleid",
    ],
    "forecaster": [
        r"(forecaster|user|worker|model|annotator|judge|rater|expert|participant|predictor|author)(id|name)?",
        r"(team|bookmaker|bookie|source|member|agent|bot|system|method|analyst|person)(id|name)?|name|who",
    ],
    "probability": [
        r"prob.*|p|pyes|.*(probability|proba?)|pred(iction|icted)?s?|ypred|yhat|forecast",
        r"value|score|odds|price|estimate|chance|confidence|response|answer|vote|label",
    ],
    "outcome": [
        r".*outcome|resolution|resolvedto|(ground)?truth|gold(label)?|true(label|class)?|ytrue|oraclevalue",
        r"target|actual|observed|observation|result|happened|winner|label|class|y|correct",
    ],
    "forecast_at": [
        r"(forecast|fcast|prediction)(timestamp|time|date)",
        r"timestamp|created(at)?|submitted(at)?",
    ],
    "resolved_at": [r"(actual)?resol(ve|ved|ution)(time|date|on)", r"dateclosed|closedat|close(time|date)"],
    "option": [r"(answer)?(option|choice)(id|name)?|selection|outputtypeid"],
    "repeat": [
        r"(sample|run|seed|rep|repeat|replicate|trial|draw|attempt|iteration|epoch)(id|idx|no|num|number|index)?"
    ],
}
ENDS_IN_ID = re.compile(r"(?i:[\W_]id)$|[a-z]I[dD]$")
_ROWS, _COLUMNS = 20_000, 60


def is_named_like(role: str, name: str) -> bool:
    return any(re.fullmatch(alias, key_of(name)) for alias in _ALIASES[role])


def is_id(name: str) -> bool:
    return is_named_like("question", name) or bool(ENDS_IN_ID.search(name))


@dataclass(frozen=True)
class Start:
    """A table's first rows."""

    layout: Layout
    chunk: pd.DataFrame

    def misnamed(self, options: ReadingOptions, sources: list[Any]) -> dict[str, Any]:
        """Options that give each missing role a column."""
        found, of_outcomes = self._found(options), self.layout.of_outcomes
        free = [name for name, at in self._others.items() if at not in self.layout.where.values()]
        needed = (
            ["question", "outcome"] if of_outcomes else ["forecaster", "question", "probability", "outcome"]
        )
        needed = [role for role in needed if role != "outcome" or of_outcomes or options.outcomes is None]
        by_file = not of_outcomes and (bool(options.forecaster_from) or len(sources) > 1)
        guessed: dict[str, Any] = {}

        def guess(role: str, by_content: bool) -> None:
            fitting = [name for name in free if self._could_be(role, name, options)]
            named = [
                name for alias in _ALIASES[role] for name in fitting if re.fullmatch(alias, key_of(name))
            ]
            mistyped = get_close_matches(options.names(role)[0], free) if role in options.columns else []
            candidates = (
                mistyped
                + named
                + [name for name in fitting if by_content and self._is_typical(role, name, options)]
            )
            if role not in found and role not in guessed and candidates:
                guessed[role] = candidates[0]
                free.remove(candidates[0])

        optional = ["resolved_at"] if of_outcomes else ["forecast_at", "resolved_at", "option"]
        for role in [*needed, *optional, *(role for role in options.columns if role in _ALIASES)]:
            guess(role, by_content=False)
        has_forecaster = "forecaster" in found or "forecaster" in guessed
        is_long = has_forecaster or by_file or "probability" in found or len(self._fractions(options)) <= 1
        is_long &= has_forecaster or by_file or "option" not in guessed
        if not is_long:
            free += [guessed.pop("probability")] if "probability" in guessed else []
        for role in sorted(needed, key=["probability", "outcome", "question", "forecaster"].index):
            if (is_long and not (by_file and role in ("forecaster", "question"))) or role == "outcome":
                guess(role, by_content=True)
        fix: dict[str, Any] = {"columns": guessed} if guessed else {}
        if (
            by_file
            and not (has_forecaster or options.forecaster_from)
            and all(isinstance(s, Path) for s in sources)
        ):
            alike = len({path.name for path in sources}) < len(sources)
            fix["forecaster_from"] = (
                "folder" if alike or len({path.parent for path in sources}) > 1 else "file"
            )
        return fix

    def repeated(self, options: ReadingOptions) -> dict[str, Any]:
        """Options that tell apart the rows which share a question and a forecaster."""
        if name := self.options_column(options):
            return {"columns": {"option": name}}
        keys = [*self.layout.question.values()]
        keys += [
            at for role, at in self.layout.roles.items() if role in ("forecaster", "option", "forecast_at")
        ]
        codes = pd.DataFrame({at: self._column(at)[0] for at in keys}, range(self._height))
        left = {
            name: codes.assign(other=self._column(at)[0]).duplicated().sum()
            for name, at in self._others.items()
        }
        telling = [name for name in left if left[name] < codes.duplicated().sum()]
        if times := [name for name in telling if is_named_like("forecast_at", name)]:
            return {"columns": {"forecast_at": times[0]}}
        # An id or a comment differs on every row, but a horizon or a place recurs.
        parts = [name for name in telling if 5 * len(self._column(self._others[name])[1]) < self._height + 10]
        if (
            parts
            and self.layout.questions_by == "name"
            and not any(is_named_like("repeat", name) for name in parts)
        ):
            return {"columns": {"question": [*options.names("question"), min(parts, key=left.__getitem__)]}}
        return {}

    def options_column(self, options: ReadingOptions) -> str | None:
        """An unread column over whose values each forecaster's numbers add up to 1."""
        roles = self.layout.roles
        if "option" in roles or "probability" not in roles or not self._others:
            return None
        keys = [*self.layout.question.values(), *([roles["forecaster"]] if "forecaster" in roles else [])]
        codes = pd.DataFrame({at: self._column(at)[0] for at in keys}, range(self._height))
        if not keys or not codes.duplicated().any():
            return None
        said, texts = self._column(roles["probability"])
        values = numbers(texts).to_numpy()[said]
        values = 1 / values.clip(min=1) if options.odds else values / (100 if np.any(values > 1) else 1)
        for name, at in self._others.items():
            rows = codes.assign(option=self._column(at)[0], value=values).dropna()
            answers = rows.drop_duplicates([*keys, "option"], keep="last").groupby(keys)["value"]
            sums = answers.sum()[answers.size() > 1]
            # Odds add up to a little more. Updates that hover near one half add up to about 1 too.
            whole = sums.between(0.985, 1.2 if options.odds else 1.015)
            if len(sums) >= 3 and whole.mean() >= 0.7 and (answers.std()[sums.index] > 0).any():
                return name
        return None

    @cached_property
    def _others(self) -> dict[str, int]:
        return {
            self.layout.header[at]: at for at in [*self.layout.where.values(), *self.layout.others][:_COLUMNS]
        }

    @property
    def _height(self) -> int:
        return min(len(self.chunk), _ROWS)

    def _column(self, at: int) -> tuple[np.ndarray, pd.Series]:
        return coded_text(self.chunk.iloc[:_ROWS, at])

    def _filled(self, name: str, options: ReadingOptions) -> pd.Series:
        """A column's distinct texts."""
        texts = self._column(self._others[name])[1]
        return texts[~is_gap(texts, options)]

    def _found(self, options: ReadingOptions) -> set[str]:
        whole = self.layout.questions_by == "name" and len(self.layout.question) == len(
            options.names("question")
        )
        return {role for role in ROLES if role in self.layout.roles or (role == "question" and whole)}

    def _fractions(self, options: ReadingOptions) -> list[str]:
        return [name for name in self._others if self._is_typical("probability", name, options)]

    def _could_be(self, role: str, name: str, options: ReadingOptions) -> bool:
        texts = self._filled(name, options)
        if role == "probability":
            return 0 < len(texts) <= 3 or numbers(texts).notna().mean() >= 0.5
        return role == "outcome" or not self._is_typical("probability", name, options)

    def _is_typical(self, role: str, name: str, options: ReadingOptions) -> bool:
        texts = self._filled(name, options)
        values = numbers(texts)
        if role == "probability":
            fractions = values.between(0, 1).all() and (values % 1 > 0).any()
            return bool(len(texts) and (fractions or texts.str.endswith("%").all()))
        if role == "outcome":
            return len(texts) > 1 and bool(yes_or_no(texts, options).notna().all())
        return 1 < len(texts) < self._height and not (values % 1 > 0).any()
