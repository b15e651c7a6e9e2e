"""Bring a saved model's JSON up to the current version. Released versions must keep opening."""

from typing import Final

VERSION: Final = 2


def upgraded(document: dict) -> dict:
    return _from_version_1(document) if document["version"] == 1 else document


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
        # A pool that had learned nothing of boldness has no reason to clip a rare event.
        "blend": blend | {"tail": float(model["lessons"] == 0)},
        # Whatever boldness it learned must have come from at least that many independent forecasts.
        "usual_count": max(1, sum(blend[term] for term in terms[1:-1])),
        "doubt": 0,
        "changes": [],
        **dict.fromkeys(["freedom", "correlations", "profile"]),
        "forecasters": {
            "name": old["forecasters"],
            "voice": model["voices"]["labels"],
            "share": model["voices"]["shares"],
            "zero": None if old["log_odds"] else [0.001] * len(model["voices"]["shares"]),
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
