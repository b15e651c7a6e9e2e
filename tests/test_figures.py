"""The book's figures of a user's own crowd."""

import warnings
from io import BytesIO
from types import SimpleNamespace

import pytest
from test_report import crowd

from crowdworth import pool_crowd
from crowdworth.figures.crowd import backtest_chart, correlation_map
from crowdworth.figures.names import name_labels


@pytest.fixture(scope="module")
def pooled():
    return pool_crowd(crowd())


def test_a_bitmap_draws_any_name_without_boxes(pooled):
    with warnings.catch_warnings(action="error", category=UserWarning):
        groups = pooled.forecasters.set_index("forecaster")["group"]
        correlation_map(pooled.correlations, groups).savefig(BytesIO(), format="png")
    assert name_labels(["王明", "李明", "Zoë"]) == ["?? (1)", "?? (2)", "Zoë"]


def test_a_collapsed_method_does_not_hide_the_close_contests(pooled):
    scores = pooled.backtest.scores.copy()
    scores.loc[1, ["log_loss_lower", "log_loss_difference", "log_loss_upper"]] = [40, 50, 60]
    axes = backtest_chart(SimpleNamespace(scores=scores)).axes[0]
    assert axes.get_xlim()[1] < 5
    assert "+50.00 →" in [text.get_text() for text in axes.texts]
