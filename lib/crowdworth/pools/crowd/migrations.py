"""Bring a saved model's JSON up to the current version. Released versions must keep opening."""

from typing import Final

import numpy as np

from crowdworth.pools.crowd.features import TERMS
from crowdworth.pools.crowd.priors import FEWEST_TO_MEASURE, LEAST_SPREAD

VERSION: Final = 3


def upgraded(document: dict) -> dict:
    if document["version"] == 1:
        document = _from_version_1(document)
    return _from_version_2(document) if document["version"] == 2 else document


def _from_version_2(old: dict) -> dict:
    voices, zeros = old["voices"], old["forecasters"]["zero"]
    none = [0.0] * len(voices["record"])
    shared, personal = np.array([old["blend"][term] for term in TERMS], float), np.transpose(voices["stack"])
    levels = dict(old["options"]["levels"]) if old.get("options") else {}
    intercept = shared[-1] + levels.pop("", 0)
    if softmax := old.get("options"):
        # The options were pooled one by one, and then raised to powers. This matches the slope at even odds.
        slope = softmax["power"] + softmax["against"] * np.exp(old["base_rate"])
        shared, personal = slope * shared, slope * personal
        shared[TERMS.index("geometric")] += softmax["geometric"]
    shared[-1] = intercept
    # It has no posterior, so it gets that of a logistic regression's slope and intercept on its record.
    slope, level = np.pad([np.append(shared[:-1], 0), np.eye(len(TERMS))[-1]], [(0, 0), (0, len(levels))])
    covariance = (2 * np.outer(slope, slope) + 6 * np.outer(level, level)) / (
        old["sample_size"] + FEWEST_TO_MEASURE
    )
    shared[TERMS.index("record")] -= 1 - shared[0]
    same = "format classes questions sample_size measured base_rate usual_count evidence_tree count_tree"
    return {key: old[key] for key in [*same.split(), "correlations", "changes", "forecasters"]} | {
        "version": 3,
        "floor": None if old["log_odds"] else max(zeros),
        "pair": ("", ""),
        "common_variances": (0, 0),
        "fallback_weight": old["doubt"],
        "options": list(levels),
        "voices": {
            **{key: voices[key] for key in ("newcomer", "informed", "spread", "skill")},
            "weight": voices["record"],
            "known": [not new for new in voices["newcomer"]],
            "bias": [
                middle / spread for middle, spread in zip(voices["middle"], voices["spread"], strict=True)
            ],
            "skill_variance": none,
            "bias_variance": none,
        },
        "calibration": {
            "shared": [*shared, *levels.values()],
            "covariance": covariance.tolist(),
            "model_chance": float(np.clip(shared[0], 0, 1)),
            "personal": personal.ravel().tolist(),
            "personal_variance": none * len(personal),
        },
        # A profile of options was on another scale.
        "profile": _crowd_profile(old["profile"]) if old["profile"] and not softmax else None,
    }


def _crowd_profile(old: dict) -> dict:
    """Version 2 had the crowd's first three statistics, as totals of 1, of each and of its square."""
    count, total, squares = np.pad(old["crowd"], [(0, 0), (0, 1)])
    mean = total / (count + 1e-9)
    spread = np.sqrt((squares - total * mean).clip(min=0) / (count - 1).clip(min=1) + LEAST_SPREAD**2)
    by_statistic = {"mean": mean, "spread": spread, "count": count, "dispersion": np.ones(len(count))}
    watching = {"settled": old["settled"], "centre": old["centre"], "watched": [], "partners": []}
    return watching | {key: [values.tolist()] for key, values in by_statistic.items()}


def _from_version_1(old: dict) -> dict:
    model = old["model"]
    readings, evidence = model["readings"], model["readings"]["evidence"]
    terms, voices = (
        ("evidence", "record", "geometric", "mean", "median", "intercept"),
        len(readings["record"]),
    )
    blend = dict(zip(terms, model["blend"], strict=True))
    return {
        **{key: old[key] for key in ("format", "log_odds", "classes")},
        "version": 2,
        "questions": model["questions"],
        "sample_size": model["lessons"],
        "base_rate": evidence["base_rate"],
        "measured": model["questions"],
        "blend": blend,
        # Whatever boldness it learned must have come from at least that many independent forecasts.
        "usual_count": max(1, sum(blend[term] for term in terms[1:-1])),
        "doubt": 0,
        "changes": [],
        **dict.fromkeys(["correlations", "profile"]),
        "forecasters": {
            "name": old["forecasters"],
            "voice": model["voices"]["labels"],
            "zero": None if old["log_odds"] else [0.001],
        },
        "voices": {
            **{key: evidence[key] for key in ("middle", "spread")},
            "skill": evidence["pull"],
            "stack": [(0, 0, 0)] * voices,
            "record": readings["record"],
            "newcomer": _flags(readings["newcomers"], voices),
            "informed": _flags(model["census"]["informed"], voices),
        },
        "evidence_tree": evidence["tree"],
        "count_tree": model["census"]["tree"],
    }


def _flags(positions: list[int], count: int) -> list[bool]:
    chosen = set(positions)
    flags = [at in chosen for at in range(count)]
    if sum(flags) != len(positions):
        raise ValueError("a voice is listed twice, or does not exist")
    return flags
