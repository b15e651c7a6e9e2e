"""Every method once: the name that results use, its label, its colour and its estimator."""

from typing import NamedTuple

from crowdworth.pools import rivals, rules
from crowdworth.pools.base import Pool
from crowdworth.pools.crowd import CrowdPool
from crowdworth.pools.groups import SourceGroups
from crowdworth.pools.scalar import ScalarDiscount


class Method(NamedTuple):
    label: str
    colour: str
    pool: type[Pool] | None = None  # None for the baselines that only the study's experiment computes


# The colours are Okabe and Ito's and Paul Tol's, which colour-blind readers can tell apart.
METHODS = {
    "crowd_pool": Method("CrowdPool", "#332288", CrowdPool),
    "arithmetic_mean": Method("Mean", "#E69F00", rules.MeanPool),
    "median": Method("Median", "#DDCC77", rules.MedianPool),
    "geometric_odds": Method("Geometric odds", "#88CCEE", rules.GeometricOdds),
    "neyman_roughgarden": Method("Neyman–Roughgarden", "#999933", rules.NeymanRoughgarden),
    "extremized": Method("Fitted extremizing", "#CC6677", rules.FittedExtremizing),
    "scalar": Method("Learned discount", "#0072B2", ScalarDiscount),
    "inferred_groups": Method("Learned groups", "#009E73", SourceGroups),
    "ridge_stack": Method("Ridge stack", "#882255", rivals.RidgeStack),
    "greedy": Method("Greedy selection", "#44AA99", rivals.GreedySelection),
    "shrunk_lda": Method("Shrunk LDA", "#AA4499", rivals.ShrunkDiscriminant),
    "prior": Method("Prior", "#999999"),
    "individual": Method("One forecaster", "#56B4E9"),
    "independent": Method("Plain sum", "#D55E00"),
    "exchangeable_formula": Method("One-group formula", "#CC79A7"),
    "oracle": Method("Oracle", "#222222"),
}
LABELS = {name: method.label for name, method in METHODS.items()}
COLOURS = {name: method.colour for name, method in METHODS.items()}
POOLS = {name: method.pool for name, method in METHODS.items() if method.pool}


def difference_label(method: str, against: str) -> str:
    return f"{LABELS[method]} − {LABELS[against].lower()}"
