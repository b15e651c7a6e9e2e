"""The fast random streams against the study's vectors and CPython's `random`."""

import json
import random
from pathlib import Path

import numpy as np
import plain_study as plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from crowdworth.study import streams, twister
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Stream, derive_seed, draw

VECTORS = json.loads((Path(__file__).parent / "data" / "stream-vectors.json").read_text())
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
# Sines and logarithms may differ in the last bit between maths libraries; a wrong draw differs in the first.
LAST_BITS = {"rtol": 0, "atol": 1e-14}


def packed(seeds):
    return b"".join(seed.to_bytes(32) for seed in seeds)


def cpython_words(seeds, count):
    return np.array([[each.getrandbits(32) for _ in range(count)] for each in map(random.Random, seeds)]).T


def assert_plain_draws(stream, questions, groups, forecasters):
    draws = draw(stream, questions, groups, forecasters)
    expected = [plain.question(*stream, number, groups, forecasters) for number in range(questions)]
    outcomes, shared, own = zip(*expected, strict=True)
    assert_array_equal(draws.outcomes, outcomes)
    assert_allclose(draws.group_noise, shared, **LAST_BITS)
    assert_allclose(draws.private_noise, own, **LAST_BITS)


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["split"])
def test_stream_vectors(vector):
    stream, number = Stream(int(vector["stream_seed"]), vector["split"]), vector["question"]
    crowd = Crowd(tuple(vector["partition"]), vector["overlap"], vector["strength"])
    draws = draw(stream, number + 1, len(crowd.partition), crowd.size)
    assert derive_seed(*stream, number) == int(vector["question_seed"])
    assert draws.outcomes[number] == vector["outcome"]
    assert_allclose(draws.group_noise[number], vector["group_noise"], **LAST_BITS)
    assert_allclose(draws.private_noise[number], vector["private_noise"], **LAST_BITS)
    assert_allclose(crowd.forecasts(draws)[number], vector["logits"], **LAST_BITS)


@seeded
@given(st.integers(0, 2**300), st.text(), st.integers(1, 5), st.integers(1, 5), st.integers(1, 21))
def test_draws_equal_cpythons_on_any_stream(seed, split, questions, groups, forecasters):
    assert_plain_draws(Stream(seed, split), questions, groups, forecasters)


@pytest.mark.parametrize("forecasters", [1, 111, 112, 113, 150, 313])
def test_crowds_on_both_sides_of_the_fast_path(forecasters):
    assert_plain_draws(Stream(7, '100% "odd" é'), 3, 12, forecasters)


@pytest.mark.parametrize("questions", [4, 5, 6, 10, 11])
def test_draws_across_batch_boundaries(monkeypatch, questions):
    monkeypatch.setattr(streams, "_DRAWS_AT_ONCE", 5 * (4 * 2 + 3))
    monkeypatch.setattr(twister, "_BATCH", 8)
    assert_plain_draws(Stream(1, "test"), questions, 2, 3)


@pytest.mark.parametrize("count", [1, 4, 226, 227, 228, 700])
def test_seeds_with_leading_zero_words(count):
    seeds = [0, *(2 ** (32 * words) - less for words in range(8) for less in (0, 1)), 2**256 - 1]
    assert_array_equal(twister.first_words([(packed(seeds), count)])[0], cpython_words(seeds, count))


def test_mixed_requests_wider_than_a_batch():
    source = random.Random(0)
    sizes = [(twister._BATCH - 1, 2), (3, 300), (2, 9)]
    requests = [([source.getrandbits(256) for _ in range(seeds)], count) for seeds, count in sizes]
    results = twister.first_words([(packed(seeds), count) for seeds, count in requests])
    for words, request in zip(results, requests, strict=True):
        assert_array_equal(words, cpython_words(*request))
