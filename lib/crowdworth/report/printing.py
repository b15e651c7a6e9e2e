"""Numbers and names as the report prints them."""

from math import isfinite

UNKNOWN = "–"
# A group less stable than this is called doubtful.
STEADY = 0.5
WITHOUT_OUTCOMES = "assuming that the forecasters are calibrated and that yes and no are about as common"


def percent(probability: float) -> str:
    """Never 0% or 100%, which would claim a certainty that the pool does not have."""
    if not isfinite(probability):
        return UNKNOWN
    if probability < 0.001:
        return "<0.1%"
    if probability > 0.999:
        return ">99.9%"
    return f"{probability:.0%}" if 0.01 <= probability <= 0.99 else f"{probability:.1%}"


def number(value: float, digits: int = 0, sign: str = "") -> str:
    return f"{value:{sign}z,.{digits}f}".replace("-", "−") if isfinite(value) else UNKNOWN


def count(value: float) -> str:
    """An effective count, to no more digits than it deserves."""
    return number(value, 1 if value < 20 else 0).removesuffix(".0")


def counted(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def points(before: float, after: float) -> str:
    """The step between two probabilities as `percent` shows them, so that what is shown adds up."""
    first, last = (float(percent(each).strip("<>%")) for each in (before, after))
    return number(last - first, 1, "+").removesuffix(".0").replace("+0", "0", int(first == last))
