"""The loaders, on invented files in the publishers' formats."""

import json
import re
from dataclasses import replace
from hashlib import sha256

import pandas as pd
import pytest

from crowdworth.datasets.loaders import READERS, load
from crowdworth.datasets.registry import DATA_SETS, FILES
from crowdworth.errors import CheckFailed, InputError


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDWORTH_DATA", str(tmp_path))


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    def load_invented(name, *texts):
        files = []
        for file, text in zip(DATA_SETS[name].files, texts, strict=True):
            (tmp_path / file.name).write_bytes(text.encode())
            files.append(replace(file, sha256=sha256(text.encode()).hexdigest()))
        monkeypatch.setitem(DATA_SETS, name, replace(DATA_SETS[name], files=tuple(files)))
        return load(name).to_numpy().tolist()

    return load_invented


def test_solar_flares_skip_both_kinds_of_gap_and_resolve_next_day(loaded):
    rows = loaded("solar-flares-c1", "VALID_DATE,A,B,C,rlz.C1\n2001-01-31,0,NA,-0.01,1\n")
    assert rows == [["C1-2001-01-31", "A", 0, 1, pd.Timestamp("2001-01-31"), pd.Timestamp("2001-02-01")]]


def test_language_models_keep_only_the_complete_series(loaded):
    text = """question_id,resolution,forecast_id,stage,condition,model,info_label,position,probability
7,1,7-m-info2,independent,,m,info2,,60
7,1,7-m-full-1,independent,,m,full,1,61
7,1,7-diverse_none-m-3,deliberative,diverse_none,m,none,3,25
7,1,7-homo_none-m-3,deliberative,homo_none,m,none,3,26
"""
    assert loaded("llm-deliberation", text) == [
        ["metaculus7", "m-none-delib", 0.25, 1],
        ["metaculus7", "m-third-indep", 0.6, 1],
    ]


def test_surveys_drop_nameless_rows_and_keep_names_as_text(loaded):
    surveys = "project,finding_id,forecaster_id,response\nX,5,007,0.3\nX,5,NA,0.4\n"
    outcomes = "project,finding_id,replicated\nX,4,1\nX,5,0\n"
    assert loaded("replication-surveys", surveys, outcomes) == [["X-005", "007", 0.3, 0]]


def test_superforecasters_join_markets_by_id_and_series_by_horizon(loaded):
    near, far = "2001-02-01", "2001-03-01"
    said = [("infer", "m", None, 0.1), ("infer", "open", None, 0.2), ("fred", "s", near, 0.3)]
    said.append(("fred", "s", far, 0.4))
    known = [
        ("infer", "m", near, None, True, 1),
        ("infer", "open", near, None, False, 0.6),
        ("fred", "s", near, None, True, 0),
        ("fred", "s", far, None, True, 1),
        ("fred", ["s", "t"], far, [1, -1], True, 0),
    ]
    key = ["source", "id", "resolution_date"]
    forecasts = [dict(zip([*key, "forecast"], row, strict=True), user_id="u") for row in said]
    fields = [*key, "direction", "resolved", "resolved_to"]
    rows = loaded(
        "forecastbench-supers",
        json.dumps({"forecast_due_date": "2001-01-01", "forecasts": forecasts}),
        json.dumps({"resolutions": [dict(zip(fields, row, strict=True)) for row in known]}),
    )
    asked = pd.Timestamp("2001-01-01")
    assert rows == [
        [f"fred:s@{near}", "u", 0.3, 0, asked, pd.Timestamp(near), "fred:s"],
        [f"fred:s@{far}", "u", 0.4, 1, asked, pd.Timestamp(far), "fred:s"],
        ["infer:m", "u", 0.1, 1, asked, pd.Timestamp(near), "infer:m"],
    ]


def test_unknown_missing_and_damaged_data_are_refused(tmp_path):
    with pytest.raises(InputError, match="choose from"):
        load("weather")
    with pytest.raises(InputError, match=r"is missing.*crowdworth fetch"):
        load("solar-flares-c1")
    (tmp_path / "solar-flares-c1.csv").write_text("VALID_DATE\n")
    with pytest.raises(CheckFailed, match="wrong checksum"):
        load("solar-flares-c1")


def test_every_data_set_has_a_reader_and_pinned_files():
    assert READERS.keys() == DATA_SETS.keys()
    for file in FILES:
        assert re.fullmatch(r"https://.*/[0-9a-f]{40}/\S+", file.url)
        assert re.fullmatch(r"[0-9a-f]{64}", file.sha256)
