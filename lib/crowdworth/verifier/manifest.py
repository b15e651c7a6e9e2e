"""Checks of a phase's manifest, and of its list of files."""

import hashlib
import json
from pathlib import Path
from typing import Any

from .declaration import Design, require, require_keys
from .findings import Checker, LedgerError, show
from .folders import is_receipt
from .study_configs import PUBLISHED

MANIFEST_BYTES = 32_000_000
TABLES = ("summaries.parquet", "scores.csv", "methods.csv", "contrasts.csv", "gates.csv", "cells.csv")
_KEYS = ("format", "version", "config", "published", "hashes", "key", "lock", "versions", "files")


def repetition_file(kind: str, repetition: int) -> str:
    return f"{kind}/repetition-{repetition:04d}.parquet"


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _json_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(pairs)) < len(pairs):
        raise LedgerError("repeats a key")
    return unique


def read_manifest(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise LedgerError("is missing, so this folder is no ledger")
    if path.stat().st_size > MANIFEST_BYTES:
        raise LedgerError(f"is larger than {MANIFEST_BYTES:,} bytes, which no manifest is")
    manifest = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    if not isinstance(manifest, dict) or manifest.get("format") != "crowdworth-ledger":
        raise LedgerError("is not a crowdworth ledger's manifest")
    if type(version := manifest.get("version")) is not int or version != 1:
        raise LedgerError(f"has format version {show(version)}; this release reads version 1 only")
    require_keys("the manifest", manifest, _KEYS)
    for key in ("files", "versions"):
        require(isinstance(manifest[key], dict), key, manifest[key], "an object")
    return manifest


def check_provenance(check: Checker, manifest: dict[str, Any], design: Design) -> None:
    """Hashes are compared with each other, never with what is installed."""
    if manifest["published"] is not (design in PUBLISHED):
        check.differs("published", manifest["published"], design in PUBLISHED)
    require_keys("hashes", manifest["hashes"], ("before", "after"))
    for moment, hashes in manifest["hashes"].items():
        require_keys(f"hashes.{moment}", hashes, ("config", "config_file", "protocol", "sources"))
    before, after = manifest["hashes"]["before"], manifest["hashes"]["after"]
    sources = before["sources"]
    require(isinstance(sources, dict) and sources, "hashes.before.sources", sources, "a hash for each source")
    for key in before:
        if before[key] != after[key]:
            check.fail("differs from its value before the run", field=f"hashes.after.{key}")
    check.value("hashes.before.config", before["config"], _json_hash(manifest["config"]))
    check.value("key", manifest["key"], _json_hash([before["config"], sources]))
    if manifest["lock"] is not None:
        require_keys("lock", manifest["lock"], ("file", "sha256", "date"))


def check_inventory(check: Checker, folder: Path, checksums: dict[str, Any], design: Design) -> set[str]:
    """Compare the files declared, listed and present. Return those that can be read further."""
    declared = {repetition_file(kind, r) for kind in ("rows", "fits") for r in range(design.repetitions)}
    declared.update(TABLES)
    present = {
        path.relative_to(folder).as_posix()
        for entry in folder.iterdir()
        if entry.name != "manifest.json" and not is_receipt(entry)
        for path in (entry.iterdir() if entry.name in ("rows", "fits") and entry.is_dir() else [entry])
    }
    readable = {name for name in declared if (folder / name).is_file()}
    for name in sorted(declared - readable):
        check.fail("is missing, though the config declares it", file=name)
    for name in sorted((present | set(checksums)) - declared):
        check.fail("does not belong in this ledger", file=name)
    for name in sorted(readable):
        with check.at(file=name).reading():
            check.at(file=name).value("checksum", checksums.get(name), file_hash(folder / name))
            check.findings.counts["files"] += 1
    return readable
