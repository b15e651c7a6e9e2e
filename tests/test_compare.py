"""`compare` against quadrature and closed forms, and with a reader's own pools."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from crowdworth import (
    Crowd,
    GeometricOdds,
    InputError,
    MedianPool,
    Pool,
    ScalarDiscount,
    SourceGroups,
    broken_worlds,
    compare,
    plot_comparison,
)
from crowdworth.book.own_pools import load_pools
from crowdworth.study import exact

LOPSIDED = Crowd((4, 2, 2), overlap=(0.3, 0.8, 0.8), strength=(0.3, 0.8, 0.8))
QUICK = {"repetitions": 3, "test": 50, "jobs": 1, "progress": False}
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


class Oracle(Pool):
    def _pool(self, forecasts):
        return LOPSIDED.posterior(forecasts)


def test_loss_and_regret_are_those_of_quadrature():
    table = compare(LOPSIDED, [GeometricOdds(), Oracle()], 10, jobs=1).set_index("pool")
    least = exact.expected_loss(LOPSIDED, LOPSIDED.weights)
    loss = exact.expected_loss(LOPSIDED, np.full(8, 1 / 8))
    assert table["loss"].tolist() == pytest.approx([loss, least], abs=0.004)
    assert table.loc["Geometric odds", "regret"] == pytest.approx(loss - least, abs=0.002)
    assert table.loc["Oracle", ["regret", "lower", "upper"]].tolist() == [0, 0, 0]


def test_the_interval_covers_a_learners_skewed_regret():
    crowd, settings = Crowd((5,), 0.5), {"test": 100, "jobs": 1, "progress": False}
    runs = pd.concat(compare(crowd, ScalarDiscount(), 400, 30, seed, **settings) for seed in range(60))
    truth = runs["regret"].mean()
    # One fitted coefficient costs about 1/(2M), for a long record.
    assert truth == pytest.approx(1 / 800, rel=0.15)
    assert 0.85 <= ((runs["lower"] < truth) & (truth < runs["upper"])).mean() < 1


def test_groups_are_found_with_enough_history_and_strangers_are_each_a_group():
    crowds = {"pairs": Crowd((2, 2), 0.9), "strangers": Crowd((2, 2), (0.9, 0))}
    table = compare(crowds, [SourceGroups(), "median"], [4, 400], **QUICK)
    assert table[["crowd", "pool", "train"]].to_numpy().tolist() == [
        [crowd, pool, train]
        for crowd in crowds
        for pool in ("Learned groups", "Median")
        for train in (4, 400)
    ]
    np.testing.assert_array_equal(table["groups_found"], [0, 1, np.nan, np.nan] * 2)


def test_a_row_depends_on_the_seed_and_not_on_its_company_or_the_jobs():
    alone = compare(LOPSIDED, SourceGroups(), 60, **QUICK)
    crowds, pools = [Crowd((3,), 0.5), LOPSIDED], [Oracle(), SourceGroups()]
    together = compare(crowds[1:], pools, [30, 60], **QUICK | {"jobs": 2})
    pd.testing.assert_frame_equal(together[-1:].reset_index(drop=True), alone, check_exact=True)
    assert compare(crowds, SourceGroups(), 60, **QUICK)["regret"][1] == alone["regret"][0]
    assert compare(LOPSIDED, SourceGroups(), 60, seed=1, **QUICK)["regret"][0] != alone["regret"][0]


def test_a_class_from_a_file_is_scored_in_every_broken_world(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    pools = load_pools({"Mine": f"{tmp_path}/mine.py:Scaled", "Theirs": "crowdworth:GeometricOdds"})
    table = compare(broken_worlds(), pools, 20, **QUICK).pivot(index="crowd", columns="pool", values="regret")
    assert len(table) == 18
    np.testing.assert_allclose(table["Mine"], table["Theirs"])


def test_a_scikit_learn_classifier_learns_from_more_history():
    short, long = compare(LOPSIDED, LogisticRegression(), [20, 2000], **QUICK)["regret"]
    assert long < short / 3


def test_the_plot_has_every_regret_and_shows_in_a_notebook():
    table = compare([Crowd((n,), 0.5) for n in (2, 3, 4)], ["scalar", MedianPool], [20, 10], **QUICK)
    figure = plot_comparison(table)
    drawn = [y for axes in figure.axes for bars in axes.containers for y in bars[0].get_ydata()]
    assert (len(figure.axes), sorted(drawn)) == (3, sorted(table["regret"]))
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_progress_goes_to_standard_error(capsys):
    compare(LOPSIDED, "median", 10, **QUICK | {"progress": True})
    printed = capsys.readouterr()
    assert (printed.out, "Comparing" in printed.err) == ("", True)


class Broken(Pool):
    def _pool(self, forecasts):
        return np.full(len(forecasts), np.nan)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pools": Broken()}, "Broken did not give"),
        ({"pools": [MedianPool(), MedianPool()]}, "same label"),
        ({"pools": "medain"}, "no method named"),
        ({"pools": []}, "no pools"),
        ({"crowds": [(9, 1)]}, "should be a Crowd"),
        ({"train": [10, 2.5]}, "train takes whole numbers"),
        ({"repetitions": 1}, "from 2"),
    ],
)
def test_bad_input_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        compare(**QUICK | {"crowds": LOPSIDED, "pools": "median", "train": 10} | change)


@pytest.mark.parametrize(
    "place", ["nowhere.py:Mine", "crowdworth:Nothing", "no_such_module:Mine", "two words"]
)
def test_a_class_that_is_not_there_is_named(place):
    with pytest.raises(InputError, match=place):
        load_pools({"Mine": place})
