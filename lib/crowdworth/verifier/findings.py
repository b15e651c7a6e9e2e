"""Comparisons of stored with recomputed values, and the record of how they went."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

TOLERANCE = 1e-10
# What another order of summation can move, as a share of the terms' size.
ROUNDING = 1e-13
# Below this, doubles lose their relative precision.
UNDERFLOW = 1e-300
FAILURES_KEPT = 20


class LedgerError(Exception):
    """A file cannot be read as the format describes it."""


@dataclass(frozen=True)
class Failure:
    """What is wrong, and where."""

    problem: str = ""
    phase: str | None = None
    file: str | None = None
    cell: str | None = None
    repetition: int | None = None
    split: str | None = None
    row: int | str | None = None
    field: str | None = None

    def __str__(self) -> str:
        place = ", ".join(f"{k} {v}" for k, v in vars(self).items() if k != "problem" and v is not None)
        line = f"{place}: {self.problem}" if place else self.problem
        # Parts of the line come from the ledger, and may hold anything.
        return "".join(character if character.isprintable() else " " for character in line[:1000])


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308


def show(value: Any) -> str:
    return (
        "nothing" if value is None else repr(value.item() if isinstance(value, np.generic) else value)[:100]
    )


@dataclass
class Findings:
    """The failures and counts of one piece of work."""

    failures: list[Failure] = field(default_factory=list)
    failure_count: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    largest_difference: float = 0.0

    def merge(self, other: "Findings") -> None:
        self.failures = (self.failures + other.failures)[:FAILURES_KEPT]
        self.failure_count += other.failure_count
        self.counts.update(other.counts)
        self.largest_difference = max(self.largest_difference, other.largest_difference)


@dataclass(frozen=True)
class Checker:
    """Compares values at one place in a ledger. Each test asks for agreement, so NaN fails it."""

    findings: Findings
    place: Failure

    def at(self, **where: Any) -> "Checker":
        return Checker(self.findings, replace(self.place, **where))

    def fail(self, problem: str, **where: Any) -> bool:
        self.findings.merge(Findings([replace(self.place, problem=problem, **where)], 1))
        return False

    def differs(self, name: str, stored: Any, expected: Any, **where: Any) -> bool:
        return self.fail(f"stored {show(stored)}, recomputed {show(expected)}", field=name, **where)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn any trouble into a failure: parsers raise many kinds of error on damaged bytes."""
        try:
            yield
        except LedgerError as error:
            self.fail(str(error))
        except Exception as error:
            self.fail(f"cannot be read; it may be cut off or foreign ({type(error).__name__}: {error})")

    def value(self, name: str, stored: Any, expected: Any, scale: float | None = None) -> bool:
        """Floats agree within the tolerance times `scale`; anything else must be equal."""
        if not isinstance(expected, float):
            return stored == expected or self.differs(name, stored, expected)
        difference = abs(stored - expected) if is_number(stored) else math.inf
        if difference <= TOLERANCE * (max(1, abs(expected)) if scale is None else scale) + UNDERFLOW:
            self._note(difference)
            return True
        return self.differs(name, stored, expected)

    def values(self, name: str, stored: Any, expected: list[Any]) -> bool:
        if not isinstance(stored, list) or len(stored) != len(expected):
            return self.differs(name, stored, expected)
        return all(self.value(f"{name}[{i}]", stored[i], value) for i, value in enumerate(expected))

    def column(self, name: str, stored: np.ndarray, expected: np.ndarray, scale: Any) -> bool:
        """Compare a number, or a list of them, for each question; name the first that differs."""
        difference = np.abs(stored - expected)
        agrees = difference <= TOLERANCE * scale + UNDERFLOW
        if agrees.all():
            self._note(difference.max())
            return True
        first = np.unravel_index(agrees.argmin(), agrees.shape)
        label = name if stored.ndim == 1 else f"{name}[{first[1]}]"
        return self.differs(label, stored[first], expected[first], row=int(first[0]))

    def _note(self, difference: float) -> None:
        self.findings.largest_difference = max(self.findings.largest_difference, float(difference))
