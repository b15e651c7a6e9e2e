"""Read each public data set's original files as one long table."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from crowdworth.datasets.cache import data_folder, is_intact
from crowdworth.datasets.registry import DATA_SETS
from crowdworth.errors import CheckFailed, InputError

_COLUMNS = ["question", "forecaster", "probability", "outcome", "forecast_at", "resolved_at", "event"]
_MARKETS = ["manifold", "metaculus", "polymarket", "infer"]


def load(name: str) -> pd.DataFrame:
    """A data set with one row for each forecast, as `read_panel` takes it. This never downloads."""
    if name not in DATA_SETS:
        raise InputError(f"There is no data set {name!r}; choose from {', '.join(DATA_SETS)}.")
    paths = [data_folder() / file.name for file in DATA_SETS[name].files]
    for file, path in zip(DATA_SETS[name].files, paths, strict=True):
        if not is_intact(file):
            if path.exists():
                raise CheckFailed(f"{path} has the wrong checksum. Run `crowdworth fetch` to replace it.")
            raise InputError(f"{path} is missing. Run `crowdworth fetch`.")
    rows = READERS[name](*paths).astype({"outcome": int})
    return rows.filter(_COLUMNS).sort_values(["question", "forecaster"], ignore_index=True)


def _superforecasters(forecasts: Path, resolutions: Path) -> pd.DataFrame:
    published = json.loads(forecasts.read_bytes())
    said = pd.DataFrame(published["forecasts"])
    known = pd.DataFrame(json.loads(resolutions.read_bytes())["resolutions"])
    # A direction marks a combination of questions, and an unresolved market still carries its last price.
    known = known[known["direction"].isna() & known["resolved"]]
    rows = said[["user_id", "forecast"]].assign(question=_question(said))
    rows = rows.merge(known.assign(question=_question(known)), on="question", validate="many_to_one")
    return rows.assign(
        forecaster=rows["user_id"],
        probability=rows["forecast"],
        outcome=rows["resolved_to"],
        forecast_at=pd.Timestamp(published["forecast_due_date"]),
        resolved_at=pd.to_datetime(rows["resolution_date"]),
        event=rows["source"] + ":" + rows["id"],
    )


def _question(rows: pd.DataFrame) -> pd.Series:
    """A market is one question. A data series is one for each horizon."""
    horizon = ("@" + rows["resolution_date"].fillna("")).mask(rows["source"].isin(_MARKETS), "")
    return rows["source"] + ":" + rows["id"] + horizon


def _language_models(forecasts: Path) -> pd.DataFrame:
    """The series that cover every question, named model-information-stage."""
    rows = pd.read_csv(forecasts, dtype={"question_id": str, "condition": "str"})
    plain_id = rows["question_id"] + "-" + rows["model"] + "-" + rows["info_label"]
    alone = (rows["stage"] == "independent") & (rows["forecast_id"] == plain_id)
    in_mixed_team = (rows["stage"] == "deliberative") & rows["condition"].str.startswith("diverse")
    rows = rows[alone | in_mixed_team]
    # Each of info1 to info3 is a random third of the information.
    information = rows["info_label"].str.replace(r"info\d", "third", regex=True)
    stage = rows["stage"].map({"independent": "indep", "deliberative": "delib"})
    return rows.assign(
        question="metaculus" + rows["question_id"],
        forecaster=rows["model"] + "-" + information + "-" + stage,
        probability=rows["probability"] / 100,
        outcome=rows["resolution"],
    )


def _solar_flares(forecasts: Path) -> pd.DataFrame:
    wide = pd.read_csv(forecasts).rename(columns={"rlz.C1": "outcome"})
    rows = wide.melt(["VALID_DATE", "outcome"], var_name="forecaster", value_name="probability")
    # A gap is either NA or −0.01.
    rows = rows[rows["probability"] >= 0]
    day = pd.to_datetime(rows["VALID_DATE"])
    return rows.assign(
        question="C1-" + rows["VALID_DATE"], forecast_at=day, resolved_at=day + pd.Timedelta(days=1)
    )


def _replications(surveys: Path, outcomes: Path) -> pd.DataFrame:
    """All four surveys. A question's name starts with its survey's, and a hyphen."""
    said = pd.read_csv(surveys, dtype={"forecaster_id": str}).dropna(subset="forecaster_id")
    known = pd.read_csv(outcomes, usecols=["finding_id", "replicated"], encoding_errors="replace")
    rows = said.merge(known, on="finding_id", validate="many_to_one")
    return rows.assign(
        question=rows["project"] + "-" + rows["finding_id"].map("{:03d}".format),
        forecaster=rows["forecaster_id"],
        probability=rows["response"],
        outcome=rows["replicated"],
    )


READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "forecastbench-supers": _superforecasters,
    "llm-deliberation": _language_models,
    "solar-flares-c1": _solar_flares,
    "replication-surveys": _replications,
}
