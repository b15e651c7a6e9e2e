"""What each method is called in tables, figures and messages."""

LABELS = {
    "prior": "Prior",
    "individual": "One forecaster",
    "arithmetic_mean": "Mean",
    "independent": "Plain sum",
    "scalar": "Learned discount",
    "exchangeable_formula": "One-group formula",
    "inferred_groups": "Learned groups",
    "oracle": "Oracle",
    "crowd_pool": "CrowdPool",
    "median": "Median",
    "geometric_odds": "Geometric odds",
    "neyman_roughgarden": "Neyman–Roughgarden",
    "extremized": "Fitted extremizing",
    "ridge_stack": "Ridge stack",
    "greedy": "Greedy selection",
    "shrunk_lda": "Shrunk LDA",
}


def difference_label(method: str, against: str) -> str:
    return f"{LABELS[method]} − {LABELS[against].lower()}"
