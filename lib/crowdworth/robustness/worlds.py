"""Draw a broken world's questions, and give their exact posterior."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from crowdworth.robustness.plan import World


class Questions(NamedTuple):
    signals: np.ndarray  # (n_questions, world.size), NaN for gaps; only the oracle sees them
    forecasts: np.ndarray  # probabilities, with the copies and then the guessers as further columns
    outcomes: np.ndarray
    events: np.ndarray | None


def correlation(world: World) -> np.ndarray:
    """R, the correlation of the forecasters' noise."""
    seats = np.arange(world.size)
    local = world.crowd.correlation
    if world.window:
        local = world.overlap[0] * (1 - np.abs(seats[:, None] - seats) / world.window).clip(min=0)
    if world.second_sources:
        second = seats % world.second_sources
        local = (local + (second[:, None] == second) * world.overlap[0]) / 2
    np.fill_diagonal(local, 1)
    return world.shared + (1 - world.shared) * local


def effective_count(world: World) -> float:
    """1ᵀR⁻¹1."""
    return float(np.linalg.solve(correlation(world), np.ones(world.size)).sum())


def history(world: World, count: int, rng: np.random.Generator) -> Questions:
    """Resolved questions. Only these have related questions, absent newcomers and earlier groups."""
    return _draw(world, np.arange(count) // world.event_size, count // 2, world.newcomers, rng)


def future(world: World, count: int, rng: np.random.Generator) -> Questions:
    """Test questions, each from an event of its own, so that its posterior rests on it alone."""
    return _draw(world, np.arange(count), 0, (), rng)


def posterior(world: World, signals: np.ndarray) -> np.ndarray:
    """The exact log odds of yes, given the signals of those who answered."""
    seen = ~np.isnan(signals)
    errors = np.where(seen, signals - world.crowd.mean_signals(np.array([1, 0]))[:, None], 0)
    if seen.all():
        solved = errors @ np.linalg.inv(correlation(world))
    else:
        # An absent forecaster becomes an independent one with no error, who changes neither distance.
        systems = np.where(seen[:, :, None] & seen[:, None, :], correlation(world), np.eye(world.size))
        solved = np.linalg.solve(systems, errors.transpose(1, 2, 0)).transpose(2, 0, 1)
    if_yes, if_no = (errors * solved).sum(axis=2)
    if (degrees := world.tail_degrees) is None:
        return logit(world.prior) + (if_no - if_yes) / 2
    ratio = (degrees - 2 + if_no) / (degrees - 2 + if_yes)
    return logit(world.prior) + (degrees + seen.sum(axis=1)) / 2 * np.log(ratio)


def _draw(
    world: World, events: np.ndarray, change: int, absent: tuple[int, ...], rng: np.random.Generator
) -> Questions:
    count = len(events)
    outcomes = (rng.random(count) < world.prior).astype(int)[events]
    signals = world.crowd.mean_signals(outcomes) + _noise(world, events, change, rng)
    present = np.setdiff1d(np.arange(world.size), absent)
    seen = np.zeros(signals.shape, dtype=bool)
    seen[:, present] = rng.random((count, len(present))) >= world.gaps
    unanswered = np.flatnonzero(~seen.any(axis=1))
    seen[unanswered, rng.choice(present, len(unanswered))] = True
    signals[~seen] = np.nan
    return Questions(
        signals, _reports(world, signals, rng), outcomes, events if events[-1] < count - 1 else None
    )


def _noise(world: World, events: np.ndarray, change: int, rng: np.random.Generator) -> np.ndarray:
    own, of_event = rng.standard_normal((2, len(events), world.size))
    white = np.sqrt(1 - world.event_overlap) * own + np.sqrt(world.event_overlap) * of_event[events]
    earlier = world.model_copy(update={"groups": world.earlier_groups or world.groups})
    before, after = (np.linalg.cholesky(correlation(each)).T for each in (earlier, world))
    noise = np.vstack([white[:change] @ before, white[change:] @ after])
    if degrees := world.tail_degrees:
        # Scaled to unit variance, so that only the tails differ from the control's.
        noise *= np.sqrt((degrees - 2) / rng.chisquare(degrees, (len(events), 1)))
    return noise


def _reports(world: World, signals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    confidence, bias = (np.resize(values, world.size) for values in (world.confidence, world.bias))
    stated = confidence * (logit(world.prior) + world.crowd.reports(signals)) + bias
    guesses = logit(world.prior) + rng.standard_normal((len(signals), world.guessers))
    guesses[rng.random(guesses.shape) < world.gaps] = np.nan
    forecasts = expit(np.hstack([stated, stated[:, [-1] * world.copies], guesses]))
    return np.round(forecasts * world.rounding) / world.rounding if world.rounding else forecasts
