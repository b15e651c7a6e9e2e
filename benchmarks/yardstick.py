"""Y, the unit of the speed targets: CPU seconds to draw a million 9+1 questions in a plain loop.

It uses the standard library alone, so that no change to the package can move the unit.
"""

import json
from hashlib import sha256
from random import Random
from time import process_time

SAMPLE = 20_000
ATTEMPTS = 3


def _seed(*address: int | str) -> int:
    compact = json.dumps(["shared-evidence-v1", *address], separators=(",", ":"))
    return int.from_bytes(sha256(compact.encode()).digest())


def _draw_question(stream: int, number: int) -> None:
    question = _seed(stream, "test", number)
    Random(_seed(question, "outcome")).random()
    Random(_seed(question, "group", 0)).gauss(0, 1)
    Random(_seed(question, "group", 1)).gauss(0, 1)
    own_noise = Random(_seed(question, "private"))
    for _ in range(10):
        own_noise.gauss(0, 1)


def _seconds_per_question() -> float:
    stream, began = _seed(1, "unit"), process_time()
    for number in range(SAMPLE):
        _draw_question(stream, number)
    return (process_time() - began) / SAMPLE


def measure_yardstick() -> float:
    """The fastest of a few samples, since other work on the machine can only slow one down."""
    return 1_000_000 * min(_seconds_per_question() for _ in range(ATTEMPTS))


if __name__ == "__main__":
    print(f"Y = {measure_yardstick():.1f} CPU seconds")
