"""Checks one repetition of a phase: the unit of parallel work."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .declaration import Cell, Design
from .findings import Checker, Failure, Findings
from .fits import FIT_COLUMNS, check_fit
from .manifest import repetition_file
from .parquet import RowReader, batches, records
from .predictions import check_predictions
from .questions import SPLITS, Draws, draw, stream_of
from .rows import ROW_COLUMNS, Sample, check_rows
from .summaries import summarise


def _samples(
    check: Checker, path: Path, design: Design, repetition: int
) -> Iterator[tuple[Cell, Sample | None, Sample | None]]:
    cells = design.conditions
    batch_size = min(16_384, 500_000 // max(cell.size for cell in cells))
    reader = RowReader(batches(path, ROW_COLUMNS, len(cells) * (design.train + design.test), batch_size))
    draws: dict[str, Draws] = {}
    for cell in cells:
        samples = []
        for split in SPLITS:
            stream = stream_of(design, cell, repetition, split)
            if design.stage == 3 or split not in draws:
                draws[split] = draw(stream, design.questions(split), (cell,) if design.stage == 3 else cells)
                check.findings.counts["questions_drawn"] += design.questions(split)
            labels = (cell.name, repetition, split, str(stream[0]), stream[1])
            methods = design.methods(cell) if split == "test" else []
            here = check.at(cell=cell.name, split=split)
            samples.append(check_rows(here, reader, cell, labels, methods, draws[split]))
        yield cell, samples[0], samples[1]


def _next_fit(check: Checker, fits: Iterator[dict[str, Any]]) -> dict[str, Any] | None:
    with check.reading():
        return next(fits)
    return None


def check_repetition(folder: Path, design: Design, repetition: int) -> tuple[Findings, dict[str, Any]]:
    """Also return the recomputed summary of each cell that agreed. A cell stops at its first bad step."""
    findings, summaries = Findings(), {}
    rows_file, fits_file = repetition_file("rows", repetition), repetition_file("fits", repetition)
    in_rows = Checker(findings, Failure(phase=design.phase, file=rows_file, repetition=repetition))
    fits = records(folder / fits_file, FIT_COLUMNS, len(design.conditions), 1)
    with in_rows.reading(), np.errstate(all="ignore"):
        for cell, train, test in _samples(in_rows, folder / rows_file, design, repetition):
            if (fit := _next_fit(in_rows.at(file=fits_file), fits)) is None:
                break
            if train is None or test is None:
                continue
            in_fit = in_rows.at(file=fits_file, cell=cell.name)
            findings.counts["fits"] += 1
            if (
                in_fit.value("condition", fit["condition"], cell.name)
                and in_fit.value("repetition", fit["repetition"], repetition)
                and check_fit(in_fit, fit, train.forecasts, train.outcomes, grouped=design.stage == 3)
                and check_predictions(in_rows.at(cell=cell.name, split="test"), cell, fit, test)
            ):
                summaries[cell.name] = summarise(design.stage, cell, fit, test)
    return findings, summaries
