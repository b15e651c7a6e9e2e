"""The study's definitions as plain loops over the standard library: the tests' independent answers."""

import hashlib
import json
import math
import random
import statistics
from itertools import combinations


def seed(*parts):
    text = json.dumps(["shared-evidence-v1", *parts], separators=(",", ":"))
    return int(hashlib.sha256(text.encode("ascii")).hexdigest(), 16)


def question(stream_seed, split, number, groups, forecasters):
    """The outcome, each group's noise and each forecaster's own."""
    base = seed(stream_seed, split, number)
    private = random.Random(seed(base, "private"))
    return (
        int(random.Random(seed(base, "outcome")).random() < 0.5),
        [random.Random(seed(base, "group", group)).gauss(0, 1) for group in range(groups)],
        [private.gauss(0, 1) for _ in range(forecasters)],
    )


def simulate(stream_seed, split, questions, partition, overlap, strength):
    groups = [group for group, size in enumerate(partition) for _ in range(size)]
    rows, outcomes = [], []
    for number in range(questions):
        y, shared, own = question(stream_seed, split, number, len(partition), len(groups))
        noise = [overlap**0.5 * shared[g] + (1 - overlap) ** 0.5 * own[i] for i, g in enumerate(groups)]
        rows.append([2 * strength * (strength * (2 * y - 1) + value) for value in noise])
        outcomes.append(y)
    return rows, outcomes


def sigmoid(x):
    return 1 / (1 + math.exp(-x)) if x >= 0 else math.exp(x) / (1 + math.exp(x))


def bisected_multiplier(evidence, outcomes):
    def gradient(factor):
        return math.fsum((sigmoid(factor * x) - y) * x for x, y in zip(evidence, outcomes, strict=True))

    if gradient(0) >= 0:
        return 0.0
    if gradient(1) <= 0:
        return 1.0
    low, high = 0.0, 1.0
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if gradient(middle) < 0 else (low, middle)
    return (low + high) / 2


def source_groups(rows, outcomes):
    """Groups, overlap, weights and multiplier, for columns that all vary."""
    n = len(rows[0])
    signed = [[row[i] * (2 * y - 1) for row, y in zip(rows, outcomes, strict=True)] for i in range(n)]
    threshold = min(1, math.sqrt(2 * math.log(n * (n - 1) / 0.05) / (len(rows) - 1))) if n > 1 else 1
    pairs = {(i, j): statistics.correlation(signed[i], signed[j]) for i, j in combinations(range(n), 2)}
    labels = list(range(n))
    for (i, j), correlation in pairs.items():
        if min(correlation, 1) > threshold or signed[i] == signed[j]:
            keep, drop = sorted((labels[i], labels[j]))
            labels = [keep if label == drop else label for label in labels]
    groups = [sorted(set(labels)).index(label) for label in labels]
    within = [correlation for (i, j), correlation in pairs.items() if groups[i] == groups[j]]
    overlap = min(1, max(0, statistics.fmean(within))) if within else 0
    weights = [1 / (1 + (groups.count(group) - 1) * overlap) for group in groups]
    return groups, overlap, weights, bisected_multiplier([dot(weights, row) for row in rows], outcomes)


def dot(left, right):
    return math.fsum(a * b for a, b in zip(left, right, strict=True))


def bootstrap(values, bootstrap_seed, resamples=10_000):
    generator, units = random.Random(bootstrap_seed), len(values)
    return [sum(values[generator.randrange(units)] for _ in range(units)) / units for _ in range(resamples)]


def interval(means, level):
    ordered, ends = sorted(means), []
    for share in ((1 - level) / 2, (1 + level) / 2):
        index, fraction = divmod((len(ordered) - 1) * share, 1)
        low, high = ordered[int(index)], ordered[int(index) + 1]
        ends.append(low + fraction * (high - low))
    return ends
