"""One phase on its way through verification."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .csv_tables import check_analysis
from .declaration import Design, read_design
from .findings import Checker, Failure, Findings
from .manifest import TABLES, check_inventory, check_provenance, file_hash, read_manifest, repetition_file
from .parquet import records
from .study_configs import PUBLISHED
from .summaries import summary_columns

COUNTS = (
    "files",
    "streams",
    "questions_drawn",
    "rows",
    "fits",
    "predictions",
    "scores",
    "intervals",
    "gates",
)


class Phase:
    """Opening a phase checks its manifest and checksums, and finds the repetitions that can be read."""

    def __init__(self, folder: Path, *, named_by_phase: bool) -> None:
        self.folder, self.findings = folder, Findings()
        self.check = Checker(self.findings, Failure(phase=folder.name))
        self.design: Design | None = None
        self.repetitions: list[int] = []
        self._files: set[str] = set()
        self._origin: dict[str, Any] = {"manifest_sha256": None, "versions": None}
        with self.check.at(file="manifest.json").reading():
            self._open(named_by_phase)

    def _open(self, named_by_phase: bool) -> None:
        manifest = read_manifest(self.folder / "manifest.json")
        self._origin = {
            "manifest_sha256": file_hash(self.folder / "manifest.json"),
            "versions": {name: str(version) for name, version in manifest["versions"].items()},
        }
        self.design = design = read_design(manifest["config"])
        if named_by_phase and self.folder.name != design.phase:
            self.check.fail(f"the folder holds another phase, {design.phase}")
        self.check = self.check.at(phase=design.phase)
        with self.check.at(file="manifest.json").reading():
            check_provenance(self.check.at(file="manifest.json"), manifest, design)
        self._files = check_inventory(self.check, self.folder, manifest["files"], design)
        self.repetitions = [
            repetition
            for repetition in range(design.repetitions)
            if {repetition_file("rows", repetition), repetition_file("fits", repetition)} <= self._files
        ]

    def conclude(self, results: Iterator[tuple[Findings, dict[str, Any]]]) -> None:
        """Take one result for each of `repetitions`, then check the summaries and the tables."""
        if (design := self.design) is None:
            return
        columns = summary_columns(design)
        shape = (len(design.conditions), len(columns), design.repetitions)
        confirmed, unconfirmed = np.full(shape, np.nan), shape[0] * shape[2]
        stored_rows = self._stored_summaries(design, columns)
        readable = set(self.repetitions)
        for repetition in range(design.repetitions):
            findings, summaries = next(results) if repetition in readable else (Findings(), {})
            self.findings.merge(findings)
            for index, cell in enumerate(design.conditions):
                if (stored := next(stored_rows, None)) is None or cell.name not in summaries:
                    continue
                check = self.check.at(file="summaries.parquet", cell=cell.name, repetition=repetition)
                expected = {"condition": cell.name, "repetition": repetition} | summaries[cell.name]
                names = ("condition", "repetition", *columns)
                if all(check.value(name, stored[name], expected.get(name)) for name in names):
                    confirmed[index, :, repetition] = [stored[name] for name in columns]
                    unconfirmed -= 1
        if not unconfirmed and self._files.issuperset(TABLES):
            by_cell = {
                cell.name: dict(zip(columns, values, strict=True))
                for cell, values in zip(design.conditions, confirmed, strict=True)
            }
            check_analysis(self.check, self.folder, design, by_cell)

    def _stored_summaries(self, design: Design, columns: list[str]) -> Iterator[dict[str, Any]]:
        if "summaries.parquet" in self._files:
            with self.check.at(file="summaries.parquet").reading():
                names, rows = (
                    ("condition", "repetition", *columns),
                    len(design.conditions) * design.repetitions,
                )
                yield from records(self.folder / "summaries.parquet", names, rows, 1024)

    def report(self) -> dict[str, Any]:
        return {
            "phase": self.check.place.phase,
            "stage": self.design.stage if self.design else None,
            "published": self.design in PUBLISHED,
            "passed": not self.findings.failure_count,
            **{name: self.findings.counts[name] for name in COUNTS},
            "largest_difference": self.findings.largest_difference,
            **self._origin,
        }
