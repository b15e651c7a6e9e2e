"""The pools that a backtest compares, by the names that results use."""

from crowdworth.pools import rules
from crowdworth.pools.base import Pool
from crowdworth.pools.crowd import CrowdPool
from crowdworth.pools.groups import SourceGroups
from crowdworth.pools.scalar import ScalarDiscount

POOLS: dict[str, type[Pool]] = {
    "crowd_pool": CrowdPool,
    "arithmetic_mean": rules.MeanPool,
    "median": rules.MedianPool,
    "geometric_odds": rules.GeometricOdds,
    "neyman_roughgarden": rules.NeymanRoughgarden,
    "extremized": rules.FittedExtremizing,
    "scalar": ScalarDiscount,
    "inferred_groups": SourceGroups,
}
