"""A researcher's own pool meets the same questions as ours, and is scored the same way."""

import numpy as np
import pytest

from crowdworth import InputError, MedianPool, Pool, ScalarDiscount
from crowdworth.errors import CheckFailed
from crowdworth.pools import catalogue
from crowdworth.robustness import stage4
from crowdworth.robustness.challengers import in_the_study, in_the_worlds, load_pools
from crowdworth.robustness.frozen import Stage4
from crowdworth.shipped import CONFIGS
from crowdworth.study.runs.results import Phase

ROOT = CONFIGS.parent
MINE = """
import numpy as np
from crowdworth import Pool

class Scaled(Pool):
    def __init__(self, factor=1.0):
        super().__init__()
        self.factor = factor

    def _pool(self, forecasts):
        return self.factor * np.nanmean(forecasts, axis=1)
"""


@pytest.fixture(scope="module")
def cell():
    phase = Phase(ROOT / "tests/data/ledger-v1/tiny-stage-3")
    return phase.cell(next(iter(phase.config.cells)))


def test_a_twin_of_a_study_method_gets_the_ledgers_figures(cell):
    twin = in_the_study({"Twin": ScalarDiscount()}, cell).set_index("method").loc["Twin"]
    contrast = cell.contrast("inferred_groups", "scalar")
    assert twin["log_loss"] == pytest.approx(cell.score("scalar"))
    assert list(-twin[["excess", "upper", "lower"]]) == pytest.approx(
        list(contrast[["mean", "lower", "upper"]])
    )


def test_a_class_from_a_file_meets_stage_fours_own_questions(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    plan = Stage4.load(CONFIGS / "stage4/assumptions-v3.yml").config
    plan = plan.model_copy(update={"worlds": plan.worlds[:1], "histories": (100,), "repetitions": 2})
    pools = load_pools({"Mine": f"{tmp_path}/mine.py:Scaled", "Theirs": "crowdworth:MedianPool"})
    table = in_the_worlds(pools, plan, train=100, repetitions=2)
    frozen = stage4.regrets(plan, jobs=1).pivot_table("regret", "world", "method", sort=False)
    np.testing.assert_allclose(table, frozen[["geometric_odds", "median", "crowd_pool", "inferred_groups"]])


def test_a_method_added_to_the_catalogue_takes_part(monkeypatch):
    monkeypatch.setitem(catalogue.POOLS, "new", MedianPool)
    monkeypatch.setitem(catalogue.LABELS, "new", "New")
    assert list(load_pools({})) == ["New"]


@pytest.mark.parametrize(
    "place", ["nowhere.py:Mine", "crowdworth:Nothing", "no_such_module:Mine", "two words"]
)
def test_a_class_that_is_not_there_is_named(place):
    with pytest.raises(InputError, match=place):
        load_pools({"Mine": place})


def test_a_taken_name_or_a_broken_pool_is_refused(cell):
    class Broken(Pool):
        def _pool(self, forecasts):
            return np.full(len(forecasts), np.nan)

    with pytest.raises(InputError, match="another name"):
        in_the_study({"Oracle": MedianPool()}, cell)
    with pytest.raises(InputError, match="instance"):
        in_the_study({"Mine": MedianPool}, cell)
    with pytest.raises(CheckFailed, match="Mine"):
        in_the_study({"Mine": Broken()}, cell)
