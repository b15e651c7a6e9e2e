"""A lock: dated hashes of a design. It only grows, and its last entry is the one in force."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError

from crowdworth.errors import CheckFailed, InputError
from crowdworth.files import write_whole
from crowdworth.study.runs.design import Design, distinct
from crowdworth.study.runs.provenance import file_hash, versions


class Entry(BaseModel):
    date: str
    reason: str
    changed: list[str]
    rerun: list[str]
    phases: dict[str, dict[Literal["config", "config_file", "protocol"], str | None]]
    sources: dict[str, str]
    versions: dict[str, str]

    def differences(self, design: Design) -> list[str]:
        """Name what has changed in a design since this entry."""
        if design.config.phase not in self.phases:
            return [f"phase {design.config.phase}, which is not in the lock"]
        now = design.hashes()
        # A lock may span stages that rest on different sources.
        sources = {name: self.sources.get(name) for name in now["sources"]}
        then = dict.fromkeys(now) | self.phases[design.config.phase] | {"sources": sources}
        return design.differences(then, now)


class Lock(BaseModel):
    format: Literal["crowdworth-lock"]
    version: Literal[1]
    entries: list[Entry] = Field(min_length=1)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror})") from error
        except ValidationError as error:
            raise InputError(
                f"{path} is not a whole version 1 lock, as `crowdworth freeze` writes."
            ) from error

    def differences(self, designs: Sequence[Design]) -> list[str]:
        return list(
            dict.fromkeys(name for design in designs for name in self.entries[-1].differences(design))
        )


def require_locked(path: Path, designs: Sequence[Design]) -> dict:
    """Refuse designs that differ from a lock. Returns what a ledger records about that lock."""
    lock = Lock.read(path)
    if changed := lock.differences(designs):
        raise CheckFailed(
            f"Not as locked in {path}: {', '.join(changed)}. "
            "Undo the change, or amend the lock with `crowdworth freeze --reason`."
        )
    return {"file": path.name, "sha256": file_hash(path), "date": lock.entries[-1].date}


def freeze(
    designs: Sequence[Design], path: Path, reason: str = "", rerun: Sequence[str] = ()
) -> Entry | None:
    """Write a lock, or amend the one at `path`. Returns the new entry, or None if there is nothing to add.

    An amendment needs a `reason`. `rerun` names the phases or `phase/condition` cells whose results it
    withdraws; a phase whose settings changed is added by itself. With none, results are declared unchanged.
    """
    designs = distinct(list(designs))
    _check(designs, rerun)
    hashes = {design.config.phase: design.hashes() for design in designs}
    sources = {
        name: digest for of_phase in hashes.values() for name, digest in of_phase.pop("sources").items()
    }
    lock, changed, withdrawn = Lock.read(path) if path.exists() else None, [], list(rerun)
    if lock:
        last = lock.entries[-1].phases
        changed = lock.differences(designs) + [
            f"phase {name}, dropped" for name in last if name not in hashes
        ]
        if not changed and not rerun:
            return None
        if not reason.strip():
            raise InputError(
                f"{path} is already a lock, and this would amend it ({', '.join(changed or rerun)}). "
                "Give --reason, and --rerun for each phase or cell whose results it withdraws."
            )
        withdrawn += [
            name for name in hashes if name in last and last[name].get("config") != hashes[name]["config"]
        ]
    entry = Entry(
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        reason=reason.strip() or "First freeze.",
        changed=changed,
        rerun=list(dict.fromkeys(withdrawn)),
        phases=hashes,
        sources=sources,
        versions=versions(),
    )
    amended = Lock(format="crowdworth-lock", version=1, entries=[*(lock.entries if lock else []), entry])
    write_whole(path, amended.model_dump_json(indent=1) + "\n")
    return entry


def _check(designs: Sequence[Design], rerun: Sequence[str]) -> None:
    for design in designs:
        if design.protocol and not design.protocol.is_file():
            raise InputError(f"{design.path}: protocol: {design.protocol} is not a file")
    configs = [design.config for design in designs]
    known = {c.phase for c in configs} | {f"{c.phase}/{cell}" for c in configs for cell in c.cells}
    for name in rerun:
        if name not in known:
            raise InputError(f"--rerun: {name} is not one of these configs' PHASE or PHASE/CONDITION")
