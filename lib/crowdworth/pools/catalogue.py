"""Every method once: the name that results use, its label, its colour and its estimator."""

from typing import Any, NamedTuple

from sklearn.base import clone

from crowdworth.errors import InputError
from crowdworth.pools import rivals, rules
from crowdworth.pools.base import Pool
from crowdworth.pools.crowd import CrowdPool
from crowdworth.pools.learned import ScalarDiscount, SourceGroups


class Method(NamedTuple):
    label: str
    colour: str
    pool: type[Pool] | None = None  # None for the baselines that only the study's experiment computes
    phrase: str = ""


# The colours are Okabe and Ito's and Paul Tol's, which colour-blind readers can tell apart.
METHODS = {
    "crowd_pool": Method(
        "CrowdPool", "#332288", CrowdPool, "a model of who shares errors, held to its record"
    ),
    "arithmetic_mean": Method("Mean", "#E69F00", rules.MeanPool, "the plain average"),
    "median": Method("Median", "#DDCC77", rules.MedianPool, "the middle forecast"),
    "geometric_odds": Method("Geometric odds", "#88CCEE", rules.GeometricOdds, "the average of the log odds"),
    "neyman_roughgarden": Method(
        "Neyman–Roughgarden",
        "#999933",
        rules.NeymanRoughgarden,
        "the average of the log odds, made bolder by a fixed amount",
    ),
    "extremized": Method(
        "Fitted extremizing",
        "#CC6677",
        rules.FittedExtremizing,
        "the average of the log odds, made as bold as suits the record",
    ),
    "scalar": Method(
        "Learned discount",
        "#0072B2",
        ScalarDiscount,
        "the sum of the log odds, scaled down to suit the record",
    ),
    "inferred_groups": Method(
        "Learned groups", "#009E73", SourceGroups, "a sum that counts each group of echoes about once"
    ),
    "ridge_stack": Method(
        "Ridge stack", "#882255", rivals.RidgeStack, "a logistic regression with a weight for each forecaster"
    ),
    "greedy": Method(
        "Greedy selection", "#44AA99", rivals.GreedySelection, "the average of a team, picked one by one"
    ),
    "shrunk_lda": Method(
        "Shrunk LDA", "#AA4499", rivals.ShrunkDiscriminant, "weights from the covariance of the errors"
    ),
    "prior": Method("Prior", "#999999"),
    "individual": Method("One forecaster", "#56B4E9"),
    "independent": Method("Plain sum", "#D55E00"),
    "exchangeable_formula": Method("One-group formula", "#CC79A7"),
    "oracle": Method("Oracle", "#222222"),
}
LABELS = {name: method.label for name, method in METHODS.items()}
COLOURS = {name: method.colour for name, method in METHODS.items()}
POOLS = {name: method.pool for name, method in METHODS.items() if method.pool}


def unfitted(method: Any, log_odds: bool = False) -> Pool:
    """A fresh pool, from a name in `POOLS`, a class, a pool or any classifier with `predict_proba`."""
    if isinstance(method, str):
        if method not in POOLS:
            raise InputError(f"There is no method named {method!r}. The names are {', '.join(POOLS)}.")
        method = POOLS[method]
    estimator = method() if isinstance(method, type) else method
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
        raise InputError(f"{estimator!r} cannot be scored: a method needs `fit` and `predict_proba`.")
    pool = clone(estimator) if isinstance(estimator, Pool) else rivals.Classifier(estimator)
    # Not `set_params`: a subclass's own constructor need not offer this one.
    pool.log_odds = log_odds
    return pool


def label_of(method: Any) -> str:
    """The catalogue's label for anything that `unfitted` takes, or else its class's name."""
    if isinstance(method, str):
        return LABELS.get(method, method)
    kind = method if isinstance(method, type) else type(method)
    return next((known.label for known in METHODS.values() if known.pool is kind), kind.__name__)


def difference_label(method: str, against: str) -> str:
    return f"{LABELS[method]} − {LABELS[against].lower()}"
