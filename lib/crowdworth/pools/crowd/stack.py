"""A free correction for each voice, for crowds in which each is distorted in a way of its own."""

from dataclasses import replace

import numpy as np

from crowdworth.pools.sparse import SparseTable

# Each voice has a coefficient on how far its log odds are from the question's mean, another on how far its
# probability is, and one for answering at all.
KINDS = ("log_odds", "probability", "presence")
_MOST_VOICES = 200


def stack_features(table: SparseTable) -> tuple[np.ndarray, np.ndarray]:
    """A column for each coefficient of the most active voices, and its place in the flattened stack."""
    chosen = table.most_active(_MOST_VOICES)
    columns = np.hstack([table.matrix(values)[:, chosen].toarray() for values in _departures(table)])
    places = (np.arange(len(KINDS))[:, None] * table.width + chosen).ravel()
    varies = columns.std(axis=0) > 1e-9
    return columns[:, varies], places[varies]


def stacked(table: SparseTable, stack: np.ndarray) -> np.ndarray:
    """The correction to each question's log odds. `stack` has a row for each kind."""
    if not stack.any():
        return np.zeros(table.height)
    known = replace(table.only(np.arange(table.width) < stack.shape[1]), width=stack.shape[1])
    return np.sum(
        [known.matrix(values) @ row for values, row in zip(_departures(known), stack, strict=True)], axis=0
    )


def stack_slopes(stack: np.ndarray) -> np.ndarray:
    """How the correction moves with each voice, when all say 50%."""
    slopes = stack[0] + stack[1]
    return slopes - slopes.mean()


def _departures(table: SparseTable) -> list[np.ndarray]:
    # This scale of probability has the slope of the log odds at 50%.
    scales = table.values, 2 * np.tanh(table.values / 2)
    return [*(values - table.spread(table.means(values)) for values in scales), np.ones(len(table.values))]
