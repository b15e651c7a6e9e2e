"""What must hold for any table: finite answers, no order, one answer from both paths, and exact saving."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from crowdworth import CrowdPool
from crowdworth.pools.sparse import SparseTable

pytestmark = pytest.mark.filterwarnings("error", "ignore::crowdworth.pools.crowd.LittleHistoryWarning")
ROUNDING = {"rtol": 0, "atol": 1e-6}


def random_table(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([0, 1, 2, 3, 5, 8, 15, 40, 90]), rng.choice([1, 2, 3, 5, 9, 20])
    y = (rng.random(shape[0]) < rng.choice([0, 0.1, 0.5, 0.5, 0.5, 1])).astype(int)
    sources = rng.normal(size=(shape[0], 3))[:, rng.integers(3, size=shape[1])]
    X = expit(
        rng.choice([0, 1, 4]) * (y[:, None] - 0.5) + sources + rng.choice([0.02, 1]) * rng.normal(size=shape)
    )
    steps = rng.choice([1, 2, 4, 10, 10**9])
    X = (X * steps).round() / steps
    X[rng.random(shape) < rng.choice([0, 0, 0.3, 0.6, 0.9])] = np.nan
    for column in (X[:, 0].copy(), 0.5, 1, np.nan, y, 1 - y):
        if rng.random() < 0.15:
            X[:, rng.integers(shape[1], size=2)] = np.reshape(column, (-1, 1))
    return X, y, rng.integers(shape[0] // 2 + 1, size=shape[0]) if seed % 2 else np.arange(shape[0])


def named_tables():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    X = expit(y[:, None] - 0.5 + rng.normal(size=(30, 40)))
    few = X[:, :4]
    tables = {
        "wide": (X, y),
        "one forecaster": (X[:, :1], y),
        "certain": (few.round(), y),
        "constant": (np.tile([0, 0.3, 0.5, 0.5, 1], (30, 1)), y),
        "all gaps": (few * np.nan, y),
        "empty rows": (np.where(few[:, :1] < 0.4, np.nan, few), y),
        "newcomer": (np.c_[few, y * np.nan], y),
        "copies": (np.c_[few, few, 0.999 * few], y),
        "perfect": (np.c_[few, y], y),
        "one outcome": (few, np.ones(30, int)),
        "take turns": (np.where(np.arange(30)[:, None] // 10 == np.arange(3), 0.7, np.nan), y),
        **{f"{n} questions": (few[:n], y[:n]) for n in range(3)},
    }
    return {name: (X, y, np.arange(len(y))) for name, (X, y) in tables.items()}


TABLES = named_tables() | {f"random {seed}": random_table(seed) for seed in [*range(70), 115]}
every_table = pytest.mark.parametrize(("X", "y", "events"), TABLES.values(), ids=TABLES)


def open_questions(width):
    rng = np.random.default_rng(0)
    return np.where(rng.random((8, width)) < np.linspace(0, 1, 8)[:, None], rng.random((8, width)), np.nan)


def summary(pool, X, y, events, order):
    """Everything that a user can see, with the columns put back in their first order."""
    asked, back = open_questions(len(order))[:, order], np.argsort(order)
    again = pool.resample(X, y, events, resamples=2)
    return {
        "pooled": pool.decision_function(asked),
        "counts": pool.effective_counts(asked),
        "state": [pool.n_effective_, pool.shared_overlap_, *pool.blend_.values()],
        "weights": pool.weights_[back],
        "kinds": np.c_[pool.guessers_, pool.newcomers_][back],
        "groups": np.equal.outer(pool.groups_[back], pool.groups_[back]),
        "voices": np.equal.outer(pool.voices_[back], pool.voices_[back]),
        "resampled": np.r_[again.interval, again.counts, again.stability[back]],
    }


@every_table
def test_any_table(X, y, events, tmp_path, monkeypatch):
    for given in (X, y, events):
        given.setflags(write=False)
    pool, columns = CrowdPool().fit(X, y, events), np.arange(X.shape[1])
    expected = summary(pool, X, y, events, columns)
    assert all(np.isfinite(values).all() for name, values in expected.items() if name != "resampled")
    assert 1 <= pool.n_effective_ <= X.shape[1] + 1e-9

    pool.save(tmp_path / "model.json")
    loaded = CrowdPool.load(tmp_path / "model.json")
    assert (loaded.note_, loaded.to_json(), set(vars(loaded))) == (
        pool.note_,
        pool.to_json(),
        set(vars(pool)),
    )
    for name, values in summary(loaded, X, y, events, columns).items():
        assert_array_equal(values, expected[name], err_msg=f"loaded {name}")

    rng = np.random.default_rng(1)
    rows, order = rng.permutation(len(y)), rng.permutation(columns)
    shuffled = X[rows][:, order], y[rows], -events[rows]
    for name, values in summary(CrowdPool().fit(*shuffled), *shuffled, order).items():
        assert_allclose(values, expected[name], err_msg=f"shuffled {name}", **ROUNDING)

    # Tables share their index arrays, so SciPy must never sort one in place.
    def guarded(sparse, values=None, matrix=SparseTable.matrix):
        table = matrix(sparse, values)
        table.indices.setflags(write=False)
        return table

    monkeypatch.setattr(SparseTable, "matrix", guarded)
    monkeypatch.setattr("crowdworth.pools.sparse._DENSE_FILL", 1)
    for name, values in summary(CrowdPool().fit(X, y, events), X, y, events, columns).items():
        assert_allclose(values, expected[name], err_msg=f"sparse {name}", **ROUNDING)


def test_forecasters_who_mirror_each_other(tmp_path, monkeypatch):
    test_any_table(*random_table(76), tmp_path, monkeypatch)
