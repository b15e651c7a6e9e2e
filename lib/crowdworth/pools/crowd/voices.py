"""From what forecasters said to the scores of voices. Copies have one voice, so none buys a second vote."""

from dataclasses import dataclass, replace

import numpy as np

from crowdworth.pools.base import CLIP
from crowdworth.pools.crowd.options import Options
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.priors import COPY_CORRELATION, ZERO_AS_FRACTION
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.sparse import SparseTable

# Log odds past this are certainty in double precision, and would only overflow the variances.
_MOST_LOG_ODDS = 36.0


@dataclass(frozen=True)
class Voices:
    labels: np.ndarray  # each forecaster's voice
    floor: float | None  # no probability counts as nearer to 0 or 1 than this; None if they give log odds

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    def labels_for(self, width: int) -> np.ndarray:
        """Columns past the known forecasters follow, as voices of their own."""
        return np.append(self.labels, self.count + np.arange(width - len(self.labels)))

    def scores(self, said: SparseTable, options: Options) -> SparseTable:
        """A column for each voice."""
        if self.floor is None:
            log_odds = said.values.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
        else:
            lowest = said.spread((self.floor / (options.count - 1)).clip(min=CLIP))
            clipped = said.values.clip(lowest, 1 - self.floor)
            log_odds = np.log(clipped / (1 - clipped))
        return options.as_scores(replace(said, values=log_odds)).merged(self.labels_for(said.width))

    def heard(self, said: Record) -> Record:
        """Without the questions that nobody answered."""
        return replace(said, table=self.scores(said.table, said.options)).weighted(1)


def find_voices(said: Record, asked: Record, log_odds: bool) -> tuple[Voices, Record, Record, Pairs]:
    """The voices, the resolved and the open questions in their scores, and their errors' correlations."""

    def floor(labels: np.ndarray) -> float | None:
        return None if log_odds else meaning_of_zero(*weighted_forecasts(said, asked, labels))

    def measured(voices: Voices, record: Record, current: Record) -> tuple[Voices, Record, Record, Pairs]:
        return voices, record, current, Pairs.of(record.with_events_discounted(), current)

    columns = np.arange(said.table.width)
    each = Voices(columns, floor(columns))
    scores = each.heard(said), each.heard(asked)
    order = _in_order(*scores)
    apart = measured(Voices(order, each.floor), *(replace(r, table=r.table.merged(order)) for r in scores))
    labels = _copies(apart[-1])[order]
    if labels.max() == order.max():
        return apart
    voices = Voices(labels, floor(labels))
    return measured(voices, voices.heard(said), voices.heard(asked))


def weighted_forecasts(said: Record, asked: Record, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The record's forecasts, or without one the open questions'; and weights that count copies once."""
    table = (said if said.size else asked).table
    return table.values, (1 / np.bincount(labels))[labels].take(table.columns)


def _in_order(*records: Record) -> np.ndarray:
    """Columns numbered by what they hold, so that later ties break alike however the columns lie."""
    totals = [
        (record.table.matrix().T @ other).round(7)
        for record in records
        for other in (record.signal, record.consensus, record.consensus**3)
    ]
    return np.argsort(np.lexsort(totals))


def _copies(pairs: Pairs) -> np.ndarray:
    """A label for voices whose errors are all but equal, each with every other: a chain is no copy."""
    count = len(pairs.blocks)
    alone = np.flatnonzero(pairs.sizes[pairs.blocks] == 1)
    at = np.ix_(pairs.blocks[alone], pairs.blocks[alone])
    # Two who are right on every question that they share agree without showing anything. So they must
    # share more errors than any pair would by chance, in a hundred crowds of this size.
    shown = np.minimum(pairs.telling[at], pairs.telling[at].T) > np.log(100 * count**2) / 2
    alike = shown & (pairs.correlations[at] > COPY_CORRELATION)
    voice, free = np.arange(count), alike.any(axis=1)
    for first in np.argsort(-alike.sum(axis=1), kind="stable")[: free.sum()]:
        candidates = alike[first] & free & free[first]
        while candidates.any():
            member = candidates.argmax()
            voice[alone[member]] = alone[first]
            free[[first, member]] = False
            candidates &= alike[member]
    return np.unique(voice, return_inverse=True)[1]


def certain_share(probabilities: np.ndarray, weights: np.ndarray) -> float:
    """The share that are exactly 0 or 1."""
    return float(weights[(probabilities == 0) | (probabilities == 1)].sum() / (weights.sum() or 1))


def meaning_of_zero(probabilities: np.ndarray, weights: np.ndarray) -> float:
    """The probability that a stated 0 stands for: 2.5% in a crowd that gives tenths, and 12.5% for a vote."""
    if not (share := certain_share(probabilities, weights)):
        return CLIP
    doubts = np.minimum(probabilities, 1 - probabilities)
    doubts[doubts == 0] = 0.5
    # A low quantile, since the least doubt of all would let one forecast decide.
    small = np.quantile(doubts, ZERO_AS_FRACTION * share, method="inverted_cdf", weights=weights)
    return float(np.clip(ZERO_AS_FRACTION * small, CLIP, max(share, CLIP)))
