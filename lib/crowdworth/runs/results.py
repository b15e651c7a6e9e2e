"""Read finished phases back, as data frames."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.runs import ledger
from crowdworth.runs.config import Config
from crowdworth.runs.published import is_published
from crowdworth.study.simulator import Crowd


class Phase:
    """The folder that `crowdworth run` wrote for one phase."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        manifest = json.loads((self.folder / ledger.MANIFEST).read_bytes())
        if (manifest.get("format"), manifest.get("version")) != (ledger.FORMAT, ledger.VERSION):
            raise InputError(f"{self.folder} is not a version {ledger.VERSION} ledger; upgrade crowdworth")
        self.config = Config.model_validate(manifest["config"])
        self.published = is_published(self.config)
        self.table = cache(self._read)

    def _read(self, name: str) -> pd.DataFrame:
        if name == "summaries":
            return pd.read_parquet(self.folder / "summaries.parquet")
        if name == "fits":
            return pd.read_parquet(self.folder / "fits")
        return pd.read_csv(
            self.folder / f"{name}.csv",
            dtype={"condition": str},
            keep_default_na=False,
            na_values=[""],
        )

    def cell(self, condition: str) -> "Cell":
        return Cell(self, condition, self.config.cells[condition])


@dataclass(frozen=True)
class Cell:
    """One condition of a finished phase."""

    phase: Phase
    condition: str
    crowd: Crowd

    @property
    def config(self) -> Config:
        return self.phase.config

    @property
    def test_questions(self) -> int:
        return self.config.test * self.config.repetitions

    def table(self, name: str) -> pd.DataFrame:
        """This cell's rows of `scores`, `methods`, `contrasts`, `gates`, `cells`, `summaries` or `fits`."""
        table = self.phase.table(name)
        return table[table["condition"] == self.condition].drop(columns="condition").reset_index(drop=True)

    @property
    def diagnostics(self) -> pd.Series:
        return self.table("cells").astype(object).iloc[0]

    def score(self, method: str, metric: str = "log_loss") -> float:
        return self.table("methods").set_index("method").loc[method, metric]

    def contrast(self, method: str, against: str, metric: str = "log_loss") -> pd.Series:
        """`mean`, `lower`, `upper` and `level` of one method's score minus another's."""
        return self.table("contrasts").set_index(["metric", "method", "against"]).loc[metric, method, against]

    def differences(self, method: str, against: str) -> pd.Series:
        """One method's log loss minus another's, in each repetition."""
        summaries = self.table("summaries")
        return summaries[f"log_loss_{method}"] - summaries[f"log_loss_{against}"]

    def rows(self, repetition: int | None = None, split: str = "test") -> pd.DataFrame:
        """The questions of one repetition, or of all, with their forecasts and predictions."""
        part = "" if repetition is None else ledger.part_name(repetition)
        filters = [("condition", "=", self.condition), ("split", "=", split)]
        return pd.read_parquet(self.phase.folder / "rows" / part, filters=filters)

    def sample(self, repetition: int, split: str) -> tuple[np.ndarray, np.ndarray]:
        """Log odds of shape (n_questions, n_forecasters), and outcomes."""
        rows = self.rows(repetition, split)
        return np.stack(rows["forecasts"].tolist()), rows["outcome"].to_numpy()


class Results:
    """Several phases, seen as one set of cells."""

    def __init__(self, phases: Iterable[Phase]) -> None:
        self.phases = sorted(phases, key=lambda phase: phase.config.train)
        self.cells = [phase.cell(name) for phase in self.phases for name in phase.config.cells]

    def table(self, name: str) -> pd.DataFrame:
        """One of the phases' tables, stacked, with each row's cell described in front."""
        tables = [phase.table(name).assign(phase=phase.config.phase) for phase in self.phases]
        design = pd.DataFrame([_describe(cell) for cell in self.cells])
        return design.merge(pd.concat(tables), on=["phase", "condition"])

    def nearest(self, partition: Iterable[int], overlap: float, train: int) -> Cell:
        """The cell most like this one, so that a changed grid still has an example to show."""
        wanted = tuple(partition)
        return min(
            self.cells,
            key=lambda cell: (
                cell.crowd.partition != wanted,
                abs(len(cell.crowd.partition) - len(wanted)),
                abs(cell.crowd.overlaps[0] - overlap),
                abs(cell.config.train - train),
            ),
        )

    def counts(self) -> dict[str, int]:
        """The size of the experiment."""
        cells = self.cells
        return {
            "cells": len(cells),
            "fits": sum(cell.config.repetitions for cell in cells),
            "test_questions": sum(cell.test_questions for cell in cells),
            "questions": sum((c.config.train + c.config.test) * c.config.repetitions for c in cells),
            "predictions": sum(c.test_questions * len(c.config.experiment.methods(c.crowd)) for c in cells),
        }

    def all_singletons(self) -> list[Cell]:
        """The stage 3 cells without overlap in which no fit linked anyone."""
        free = [cell for cell in self.cells if cell.crowd.overlap == 0]
        return [cell for cell in free if (cell.table("summaries")["group_count"] == cell.crowd.size).all()]


def partition_label(partition: Iterable[int]) -> str:
    return "+".join(map(str, partition))


def _describe(cell: Cell) -> dict[str, Any]:
    return {
        "phase": cell.config.phase,
        "condition": cell.condition,
        "partition": partition_label(cell.crowd.partition),
        "true_overlap": cell.crowd.overlap,
        "strength": cell.crowd.strength,
        "train": cell.config.train,
    }
