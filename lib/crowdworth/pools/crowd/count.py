"""Who in a crowd knows something, how they group, and how many independent forecasts that makes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.residuals import Residuals
from crowdworth.pools.crowd.sparse import SparseTable
from crowdworth.pools.crowd.tree import Tree

_LEAST_TYPICAL_SKILL = 0.3
# Nobody is called a guesser on fewer than 4 / 0.1 = 40 balanced questions.
_MOST_NOISE = 0.1


@dataclass(frozen=True)
class Count:
    """A tree over the informed voices alone. A guess is independent of everything, yet no evidence."""

    informed: np.ndarray
    tree: Tree

    @classmethod
    def fit(cls, residuals: Residuals, everyone: Tree | None = None) -> Self:
        """`everyone` is the tree over all voices, if that is at hand."""
        informed = np.flatnonzero(residuals.answers.any(axis=1) & ~_guessing(residuals))
        if everyone is not None and len(informed) == len(everyone.source):
            return cls(informed, everyone)
        among = np.ix_(informed, informed)
        return cls(informed, fit_tree(residuals.correlations[among], residuals.shared[among]))

    def counts(self, table: SparseTable) -> np.ndarray:
        """1'R⁻¹1 over each question's informed voices. Any answer at all counts as at least one."""
        among = table.columns_at(self.informed)
        ones = np.ones(len(among.values))
        return np.maximum(among.sums(self.tree.solve_rows(among, ones)), table.answered > 0)

    def total(self, voices: int) -> float:
        """The count when everyone answers."""
        return float(self.counts(SparseTable.from_dense(np.zeros((1, voices))))[0])

    def groups(self, voices: int) -> np.ndarray:
        """A label for each voice. The uninformed stand alone."""
        labels = -1 - np.arange(voices)
        labels[self.informed] = self.tree.groups()
        return labels


def _guessing(residuals: Residuals) -> np.ndarray:
    """Whether each voice's record is likelier with no skill than with a skill like the crowd's."""
    skill, noise = np.diff(residuals.means)[:, 0] / np.sqrt(residuals.variances), residuals.gap_noise
    evident = (skill.clip(min=0) ** 2 - noise).clip(min=0)
    say = evident / (noise + 0.1)
    typical = max(say @ np.sqrt(evident) / max(say.sum(), 1e-9), _LEAST_TYPICAL_SKILL)
    variance = noise + (typical / 3) ** 2
    as_informed = (skill - typical) ** 2 / variance + np.log(variance)
    as_guessing = skill**2 / noise + np.log(noise)
    # A short record convicts nobody, and someone who is reliably wrong knows something.
    clear = (typical - skill > 3 * np.sqrt(noise)) & (np.abs(skill) < 4 * np.sqrt(noise))
    return (noise < _MOST_NOISE) & clear & (as_guessing < as_informed)
