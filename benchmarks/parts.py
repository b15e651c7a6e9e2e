"""What each part of CrowdPool earns: its regret with and without that part, on a crowd that needs it."""

import warnings
from unittest.mock import patch

import numpy as np
from scipy.special import expit, logit

from crowdworth import CrowdPool
from crowdworth.pools.crowd import blend, copies, evidence, fitting, learner, memory, pairwise, regression
from crowdworth.pools.crowd.profile import Profile
from crowdworth.robustness import worlds
from crowdworth.robustness.plan import World
from crowdworth.study.scores import expected_regret

REPETITIONS, OPEN = 12, 200
USUAL = {
    "name": "w",
    "title": "",
    "breaks": "",
    "groups": (5, 3, 1, 1),
    "overlap": (0.7,),
    "strength": (0.5,),
}


def crowd(history, open_ones=OPEN, before=None, since=None, edit=None, **settings):
    """Draws a record and open questions. The record follows `before`, but for its last `since` questions."""
    now = World(**USUAL | settings)

    def draw(rng):
        spells = [(now.model_copy(update=before or {}), history - (since or 0)), (now, since)]
        drawn = [worlds.history(world, count, rng) for world, count in spells if count]
        X, y = np.vstack([part.forecasts for part in drawn]), np.hstack([part.outcomes for part in drawn])
        future = worlds.future(now, open_ones, rng)
        exact = worlds.posterior(now, future.signals)
        X, y, current, exact = (edit or (lambda _, *same: same))(rng, X, y, future.forecasts, exact)
        pool = CrowdPool().fit(
            X, y, drawn[0].events, times=np.arange(len(y)) if since else None, unresolved=current
        )
        return expected_regret(pool.guarded(current).log_odds, exact)

    return draw


def near_copies(rng, X, y, current, exact):
    X, current = (np.c_[p, expit(logit(p[:, -1:]) + rng.normal(0, 0.05, (len(p), 20)))] for p in (X, current))
    return X, y, current, exact


def distorted(rng, X, y, current, exact):
    said = 2 * rng.laplace(size=(len(y) + OPEN, 5))
    exact = said @ [0.3, -0.1, 0.2, -0.3, 0] + np.tanh(said[:, 3:] / 2) @ [3, -3]
    outcomes = rng.random(len(y)) < expit(exact[: len(y)])
    return expit(said[: len(y)]), outcomes, expit(said[len(y) :]), exact[len(y) :]


def votes(rng, X, y, current, exact):
    on_no, on_yes = np.sort(rng.uniform(0.02, 0.98, (2, 12)), axis=0)
    outcomes = np.append(y, rng.integers(2, size=OPEN))[:, None]
    said = 1.0 * (rng.random((len(outcomes), 12)) < np.where(outcomes, on_yes, on_no))
    ratios = np.where(said[len(y) :], on_yes / on_no, (1 - on_yes) / (1 - on_no))
    return said[: len(y)], y, said[len(y) :], np.log(ratios).sum(axis=1)


def lone_answers(rng, X, y, current, exact):
    current[:20, 1:], exact[:20] = np.nan, logit(current[:20, 0])
    return X, y, current, exact


def yeses_first(rng, X, y, current, exact):
    resolved = rng.random(len(y)) < np.where(y, 1, 0.12)
    return X[resolved], y[resolved], current, exact


def hindsight(rng, X, y, current, exact):
    X[:, 0] = expit(3 * (2 * y - 1) + rng.normal(size=len(y)))
    return X, y, current, exact


def without(owner, name, stand_in):
    return lambda: patch.object(owner, name, stand_in)


def unchanged(first, *_):
    return first


NO_SHIFT = without(Profile, "shift", lambda *_: (None, 0.0))
PARTS = {
    "Near copies": (
        "20 of one forecaster",
        without(copies.Voices, "without_near_copies", unchanged),
        crowd(40, edit=near_copies, tail_degrees=4.0),
    ),
    "Rounded zeros": (
        "forecasts in tenths",
        without(fitting, "zeros_meaning", lambda table: np.full(table.width, 0.001)),
        crowd(400, rounding=10, strength=(0.7,)),
    ),
    "Heavy tails": (
        "errors from a t",
        without(evidence.Evidence, "with_tails", unchanged),
        crowd(400, tail_degrees=3.5),
    ),
    "Votes": (
        "12 voters, each with a lean",
        without(evidence.Evidence, "_with_voters", unchanged),
        crowd(100, edit=votes),
    ),
    "Blocks": (
        "180 people in 3 teams, 5% answered",
        without(pairwise, "find_blocks", lambda table, _: np.arange(table.width)),
        crowd(600, 40, groups=(60, 60, 60), gaps=0.95),
    ),
    "Overlaps": (
        "each reads a run of sources",
        without(learner, "with_overlaps", unchanged),
        crowd(400, window=5),
    ),
    "Stack": (
        "each is distorted in a way of its own",
        without(regression, "_with_stack", lambda *_: []),
        crowd(2000, edit=distorted),
    ),
    "Open questions": ("20 resolved", without(pairwise, "_PLENTY", 1e-9), crowd(20, overlap=(0.5,))),
    "Who answered": (
        "a tenth of the questions get one answer",
        without(blend, "earned_share", lambda counts, _: np.ones(len(counts))),
        crowd(20, groups=(1,) * 60, shared=0.1, edit=lone_answers),
    ),
    "The crowd's profile": ("the base rate moves", NO_SHIFT, crowd(300, before={"prior": 0.15})),
    "Selection": (
        "yeses resolve first; 4 are open",
        without(Profile, "_selection_odds", lambda *_: -np.inf),
        crowd(400, 4, edit=yeses_first),
    ),
    "Suspects": (
        "one forecaster had hindsight",
        without(Profile, "suspects", lambda *_: ([], 0.0)),
        crowd(200, edit=hindsight),
    ),
    "Changed voices": (
        "a feed was inverted until 100 ago",
        without(memory, "changed_voices", lambda history: ([], np.ones((history.table.width, 3)))),
        crowd(500, before={"confidence": (1,) * 9 + (-1,)}, since=100),
    ),
    "Changed level": (
        "everyone was biased until 100 ago",
        without(memory, "changed_level", lambda _: None),
        crowd(500, before={"bias": (1.0,)}, since=100),
    ),
    "Changed sources": (
        "the groups re-formed 100 ago",
        without(memory, "changed_sources", lambda _: None),
        crowd(500, before={"groups": (1, 1, 3, 5)}, since=100),
    ),
}


def regret(draw):
    return 1000 * np.mean([draw(np.random.default_rng(seed)) for seed in range(REPETITIONS)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Part | Crowd | With it | Without |\n|---|---|---:|---:|")
    for part, (description, removed, draw) in PARTS.items():
        whole = regret(draw)
        with removed():
            print(f"| {part} | {description} | {whole:.1f} | {regret(draw):.1f} |", flush=True)
