"""The scorecard notebook compares all 73 values; these tests show that the comparison can fail."""

from pathlib import Path

import pandas as pd
import pytest

from crowdworth.runs import runner
from crowdworth.runs.design import Design
from crowdworth.runs.results import Phase, Results
from crowdworth.runs.scorecard import (
    AGREES,
    CHANGED,
    DIFFERS,
    ReproductionError,
    require_agreement,
    scorecard,
)

PHASE = "source-inference-sensitivity-m100-v1"
CONFIG = Path(__file__).parents[1] / "configs" / f"{PHASE}.yml"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("published")
    runner.run([Design.load(CONFIG)], out)
    return out / PHASE


def test_only_the_phases_that_ran_are_compared(folder):
    card = scorecard(Results([Phase(folder)]))
    assert len(card) == 73
    assert set(card["verdict"][card["phase"].isin([PHASE, ""])]) == {AGREES}
    assert set(card["verdict"][~card["phase"].isin([PHASE, ""])]) == {CHANGED}


def test_one_wrong_last_digit_fails(folder):
    phase = Phase(folder)
    phase.table("summaries")["alpha"] += 1e-5
    card = scorecard(Results([phase]))
    assert card["ours"][card["verdict"] == DIFFERS].tolist() == ["0.67657"]
    with pytest.raises(ReproductionError, match="alpha"):
        require_agreement(card)


def test_a_changed_config_is_marked_and_not_failed(tmp_path):
    changed = tmp_path / "changed.yml"
    changed.write_text(
        CONFIG.read_text().replace("repetitions: 12", "repetitions: 2").replace(", 1]\n  s", "]\n  s")
    )
    runner.run([Design.load(changed)], tmp_path, jobs=1)
    results = Results([Phase(tmp_path / PHASE)])
    card = scorecard(results)
    assert set(card["verdict"][card["phase"] == PHASE]) == {CHANGED}
    assert set(card["ours"][card["condition"] == "groups-9-1-rho1"]) == {"n/a"}
    assert results.nearest((9, 1), overlap=1, train=100).condition == "groups-9-1-rho0.9"


def test_a_cell_gives_back_its_rows(folder):
    cell = Phase(folder).cell("groups-5-5-rho1")
    forecasts, outcomes = cell.sample(repetition=3, split="train")
    assert forecasts.shape == (100, 10) and outcomes.shape == (100,)
    test = cell.rows(split="test")
    assert len(test) == 24_000
    two_sources = test["forecasts"].map(lambda row: row[0] + row[5])
    pd.testing.assert_series_equal(test["oracle"], two_sources, check_names=False)
