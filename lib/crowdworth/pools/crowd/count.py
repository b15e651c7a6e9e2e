"""Who in a crowd knows something, how they group, and how many independent forecasts that makes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.priors import FEWEST_ANSWERS, FEWEST_TO_MEASURE, LEAST_SKILL
from crowdworth.pools.crowd.record import Residuals
from crowdworth.pools.crowd.tree import Tree
from crowdworth.pools.sparse import SparseTable

# A gap with more noise than this has not seen both outcomes.
_UNMEASURED = 1e4


@dataclass(frozen=True)
class Count:
    """A tree over the informed voices alone. A guess is independent of everything, yet no evidence."""

    informed: np.ndarray
    tree: Tree

    @classmethod
    def fit(cls, pairs: Pairs, everyone: Tree, guessing: np.ndarray) -> Self:
        """`everyone` is the tree over all voices."""
        informed = np.flatnonzero(~guessing)
        return cls(informed, everyone if len(informed) == len(guessing) else fit_tree(pairs.among(informed)))

    def counts(self, table: SparseTable) -> np.ndarray:
        """1'R⁻¹1 over each question's informed voices. Any answer at all counts as at least one."""
        among = table.columns_at(self.informed)
        return np.maximum(among.sums(self.tree.solve_rows(among, among.present.data)[0]), table.answered > 0)

    @property
    def total(self) -> float:
        """The count when everyone answers."""
        return max(float(self.tree.independence().sum()), 1.0)

    def groups(self, everyone: Tree) -> np.ndarray:
        """A label for each voice. The uninformed can be grouped only with one another."""
        labels = -1 - everyone.groups()
        labels[self.informed] = self.tree.groups()
        return labels


def uninformed(residuals: Residuals, pairs: Pairs, everyone: Tree) -> np.ndarray:
    """Whether each voice has next to no record, or shows no skill and no tie to anyone who has some."""
    unheard = (residuals.answers <= FEWEST_ANSWERS) & (pairs.answers < FEWEST_TO_MEASURE)
    guessing, groups = _without_skill(residuals, everyone), everyone.groups()
    # Someone who shares a skilled voice's errors helps to cancel them.
    return unheard | (guessing & ~np.isin(groups, groups[~guessing & ~unheard]))


def _without_skill(residuals: Residuals, tree: Tree) -> np.ndarray:
    skill, noise = residuals.skills, residuals.gap_noise
    heard = noise < _UNMEASURED
    if not heard.any():
        return heard
    # Together, a crowd shows its lack of skill long before any member does.
    weights = heard / noise / np.sum(heard / noise)
    mean, scaled = weights @ skill, weights * np.sqrt(noise) * heard
    error = np.sqrt(scaled @ tree.multiply(tree.shared, tree.own, scaled))
    someone = np.abs(skill / np.sqrt(noise)).max() > np.sqrt(2 * np.log(100 * heard.sum()))
    if not someone and abs(mean) < 3 * error and mean < LEAST_SKILL - 2 * error:
        return residuals.answers > 0
    evident = (skill.clip(min=0) ** 2 - noise).clip(min=0)
    weights = evident / (noise + LEAST_SKILL**2)
    typical = max(weights @ np.sqrt(evident) / max(weights.sum(), 1e-9), LEAST_SKILL)
    variance = noise + (typical / 3) ** 2
    as_informed = (skill - typical) ** 2 / variance + np.log(variance)
    as_guessing = skill**2 / noise + np.log(noise)
    # A short record convicts nobody, and someone who is reliably wrong knows something.
    clear = (typical - skill > 3 * np.sqrt(noise)) & (np.abs(skill) < 4 * np.sqrt(noise))
    return (noise < LEAST_SKILL**2) & clear & (as_guessing < as_informed)
