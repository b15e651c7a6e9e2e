"""Questions of two options, and yes-or-no questions beside those with more."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from crowdworth import pool_crowd, predict_crowd

COLUMNS = ["question", "forecaster", "option", "probability", "outcome"]


def calibrated(sizes):
    """Five independent forecasters, on questions with these numbers of options. One means yes or no."""
    rng, rows = np.random.default_rng(1), []
    for question, size in enumerate(sizes):
        won = np.arange(max(size, 2)) == rng.integers(max(size, 2))
        for who in range(5):
            said = softmax(won + rng.normal(size=len(won)))
            rows += [
                (question, f"f{who}", "ABCD"[at] * (size > 1), said[at], won[at] * 1) for at in range(size)
            ]
    return pd.DataFrame(rows, columns=COLUMNS)


@pytest.mark.parametrize("sizes", [[1, 4] * 300, [4] * 300, [1] * 300 + [4] * 30, [4] * 300 + [1] * 10])
def test_even_odds_stay_even_however_many_options_have_lost(sizes, tmp_path):
    toss = pd.DataFrame([("toss", f"f{who}", "", 0.5, None) for who in range(5)], columns=COLUMNS)
    pooled = pool_crowd(pd.concat([calibrated(sizes), toss], ignore_index=True), quick=True)
    # Ten questions leave their base rate uncertain by this much.
    assert pooled.probabilities["probability"].item() == pytest.approx(0.5, abs=0.5 / 10**0.5)
    pooled.pool.save(tmp_path / "model.json")
    again = predict_crowd(tmp_path / "model.json", toss).probabilities
    assert again["probability"].item() == pooled.probabilities["probability"].item()


def test_two_options_have_one_interval_between_them():
    table = calibrated([2] * 60)
    table["outcome"] = table["outcome"].where(table["question"] < 30)
    found = pool_crowd(table, quick=True).probabilities.set_index("option")
    np.testing.assert_allclose(found.loc["A", "lower"], 1 - found.loc["B", "upper"], atol=2e-6)
    np.testing.assert_allclose(found.loc["A", "upper"], 1 - found.loc["B", "lower"], atol=2e-6)
