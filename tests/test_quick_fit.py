"""The coverage study's short cut gives the study's own fit."""

import numpy as np
import pytest

from crowdworth.pools.groups import SourceGroups
from crowdworth.robustness.coverage import learned_weights
from crowdworth.robustness.drawing import questions
from crowdworth.study.simulator import Crowd


@pytest.mark.parametrize("train", [12, 60, 400])
@pytest.mark.parametrize("overlap", [0.0, 0.4, 0.9, 1.0])
@pytest.mark.parametrize("partition", [(9, 1), (4, 3, 1), (1,)])
def test_it_is_the_learners(partition, overlap, train):
    rng = np.random.default_rng(0)
    for _ in range(10):
        history = questions(Crowd(partition, overlap), train, rng)
        fit = SourceGroups(log_odds=True).fit(*history)
        assert learned_weights(*history) == pytest.approx(fit.multiplier_ * fit.weights_, abs=1e-10)
