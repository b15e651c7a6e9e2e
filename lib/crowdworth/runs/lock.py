"""A lock: dated hashes and reference predictions. It only grows, and its last entry is the one in force."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from crowdworth.errors import CheckFailed, InputError
from crowdworth.files import write_whole
from crowdworth.runs.lockable import Lockable, Predictions, distinct
from crowdworth.runs.provenance import file_hash, versions

# Far above what differs between processors, and far below what would move a printed result.
TOLERANCE = 1e-6


class Entry(BaseModel):
    date: str
    reason: str
    changed: list[str]
    rerun: list[str]
    phases: dict[str, dict[Literal["config", "config_file", "protocol"], str | None]]
    sources: dict[str, str]
    versions: dict[str, str]
    predictions: dict[str, dict[str, list[FiniteFloat]]] = {}

    def differences(self, lockable: Lockable) -> list[str]:
        """Name what has changed since this entry."""
        if lockable.config.phase not in self.phases:
            return [f"phase {lockable.config.phase}, which is not in the lock"]
        now, predictions = lockable.hashes(), lockable.predictions()
        if predictions.keys() & self.predictions.keys():
            now["sources"] = {}  # The predictions decide, and the sources are only a record.
        # A lock may span stages that rest on different sources.
        sources = {name: self.sources.get(name) for name in now["sources"]}
        then = dict.fromkeys(now) | self.phases[lockable.config.phase] | {"sources": sources}
        return lockable.differences(then, now) + [f"predictions of {who}" for who in self.moved(predictions)]

    def has_settings_of(self, lockable: Lockable) -> bool:
        return self.phases.get(lockable.config.phase, {}).get("config") == lockable.config.digest()

    def moved(self, predictions: Predictions) -> list[str]:
        """Who no longer predicts as stored. A method or a case that was added since does not count."""
        return [
            who
            for who, now in predictions.items()
            if not all(
                _agree(then, now.get(case, [])) for case, then in self.predictions.get(who, {}).items()
            )
        ]


class Lock(BaseModel):
    format: Literal["crowdworth-lock"]
    version: Literal[1, 2]
    entries: list[Entry] = Field(min_length=1)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror})") from error
        except ValidationError as error:
            raise InputError(
                f"{path} is not a whole lock of version 1 or 2, as `crowdworth freeze` writes."
            ) from error

    def write(self, path: Path) -> None:
        text = self.model_dump_json(indent=1, exclude_defaults=True)
        # A line for each list of numbers, not for each number.
        text = re.sub(r"\[\n([-+.,\de\s]+)\]", lambda numbers: f"[{' '.join(numbers[1].split())}]", text)
        write_whole(path, text + "\n")

    def differences(self, lockables: Sequence[Lockable]) -> list[str]:
        return list(dict.fromkeys(name for each in lockables for name in self.entries[-1].differences(each)))


def require_locked(path: Path, lockables: Sequence[Lockable]) -> dict:
    """Refuse what differs from a lock. Returns what a ledger records about that lock."""
    lock = Lock.read(path)
    if changed := lock.differences(lockables):
        raise CheckFailed(
            f"Not as locked in {path}: {', '.join(changed)}. "
            "Undo the change, or amend the lock with `crowdworth freeze --reason`."
        )
    return {"file": path.name, "sha256": file_hash(path), "date": lock.entries[-1].date}


def freeze(
    lockables: Sequence[Lockable], path: Path, reason: str = "", rerun: Sequence[str] = ()
) -> Entry | None:
    """Write a lock, or amend the one at `path`. Returns the new entry, or None if there is nothing to add.

    An amendment needs a `reason`. `rerun` names the phases or `phase/condition` cells whose results it
    withdraws; a phase whose settings or predictions changed is added by itself. With none, results are
    declared unchanged.
    """
    by_phase = {each.config.phase: each for each in distinct(lockables)}
    _check(lockables, rerun)
    hashes = {phase: each.hashes() for phase, each in by_phase.items()}
    predictions = {phase: each.predictions() for phase, each in by_phase.items()}
    sources = {
        name: digest for of_phase in hashes.values() for name, digest in of_phase.pop("sources").items()
    }
    lock, changed, withdrawn = Lock.read(path) if path.exists() else None, [], list(rerun)
    if lock:
        last = lock.entries[-1]
        changed = lock.differences(lockables) + [
            f"phase {phase}, dropped" for phase in last.phases if phase not in by_phase
        ]
        if not changed and not rerun:
            return None
        if not reason.strip():
            raise InputError(
                f"{path} is already a lock, and this would amend it ({', '.join(changed or rerun)}). "
                "Give --reason, and --rerun for each phase or cell whose results it withdraws."
            )
        withdrawn += [
            phase
            for phase, each in by_phase.items()
            if phase in last.phases and (not last.has_settings_of(each) or last.moved(predictions[phase]))
        ]
    entry = Entry(
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        reason=reason.strip() or "First freeze.",
        changed=changed,
        rerun=list(dict.fromkeys(withdrawn)),
        phases=hashes,
        sources=sources,
        versions=versions(),
        predictions={who: cases for of_phase in predictions.values() for who, cases in of_phase.items()},
    )
    Lock(format="crowdworth-lock", version=2, entries=[*(lock.entries if lock else []), entry]).write(path)
    return entry


def _agree(then: list[float], now: list[float]) -> bool:
    return len(then) == len(now) and np.allclose(now, then, rtol=0, atol=TOLERANCE)


def _check(lockables: Sequence[Lockable], rerun: Sequence[str]) -> None:
    for each in lockables:
        if each.protocol and not each.protocol.is_file():
            raise InputError(f"{each.path}: protocol: {each.protocol} is not a file")
    configs = [each.config for each in lockables]
    known = {c.phase for c in configs} | {f"{c.phase}/{cell}" for c in configs for cell in c.cells}
    for name in rerun:
        if name not in known:
            raise InputError(f"--rerun: {name} is not one of these configs' PHASE or PHASE/CONDITION")
