"""The fallback's weights. Who is good carries over to new kinds of question, where a bias may not."""

import numpy as np

from crowdworth.pools.crowd.priors import EQUAL_WEIGHT_QUESTIONS
from crowdworth.pools.crowd.record import Record

_STEPS = 12
_MOMENTUM = 0.8


def skill_weights(record: Record, changed: np.ndarray) -> np.ndarray:
    """Weights for a mean of probabilities that does well on log loss: a mixture, fitted by EM with momentum.

    A voice that has `changed`, or has no record, gets no more than the median weight.
    """
    table, options = record.table, record.options
    chances = options.probabilities(table)
    right = table.matrix(np.where(table.spread(record.outcomes) == 1, chances, 1 - chances))
    counted = record.weights * np.where(options.single, 1, record.outcomes)
    prior = EQUAL_WEIGHT_QUESTIONS
    by_voice = [(part, part.T) for part in (right, table.present)]
    weights, step = np.ones(table.width), np.zeros(table.width)
    for _ in range(_STEPS):
        # A voice gains weight when it is right more often than the mean that it takes part in.
        earned, expected = (turned @ (counted / (part @ weights + 1e-300)) for part, turned in by_voice)
        step = _MOMENTUM * step + np.log((weights * earned + prior) / (weights * (expected + prior)))
        weights *= np.exp(step)
        weights /= weights.mean()
    return np.where(changed | (table.answers == 0), weights.clip(max=np.median(weights)), weights)
