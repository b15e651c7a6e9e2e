"""CPython's `random.Random`, for thousands of seeds at once.

The study seeds a new Mersenne Twister for every draw, and seeding takes 1,247 dependent steps. Taking each
step for a whole batch in NumPy gives the same numbers several times faster.
"""

import random
from functools import cache

import numpy as np
from scipy.special import xlogy

KEY_WORDS = 8
_STATE_WORDS = 624
_TWIST_OFFSET = 397
# Up to here an output word depends on the seeded state alone, not on earlier output.
_MOST_FAST_WORDS = _STATE_WORDS - _TWIST_OFFSET
_BATCH = 15_000


def first_words(requests: list[tuple[bytes, int]]) -> list[np.ndarray]:
    """For each (seeds, count): the first `count` 32-bit outputs of every seed, of shape (count, n_seeds).

    Seeds are 32 big-endian bytes each, joined. Requests are seeded together, since wide batches are cheaper.
    """
    fast = [(seeds, count) for seeds, count in requests if count <= _MOST_FAST_WORDS]
    keys = np.frombuffer(b"".join(seeds for seeds, _ in fast), ">u4").reshape(-1, KEY_WORDS)
    keys = keys[:, ::-1].T.astype(np.uint32, order="C")
    most = max((count for _, count in fast), default=0)
    batches = np.array_split(keys, 1 + keys.shape[1] // _BATCH, axis=1)
    batched = np.hstack([_output(_seeded_state(batch), most) for batch in batches])

    results = []
    for seeds, count in requests:
        # CPython drops a seed's leading zero words, which changes the key's length.
        slow = np.frombuffer(seeds, ">u4")[::KEY_WORDS] == 0
        if count <= _MOST_FAST_WORDS:
            words, batched = batched[:count, : len(slow)], batched[:, len(slow) :]
        else:
            words, slow[:] = np.empty((count, len(slow)), np.uint32), True
        for at in np.flatnonzero(slow):
            generator = random.Random(int.from_bytes(seeds[32 * at : 32 * at + 32]))
            words[:, at] = np.frombuffer(generator.randbytes(4 * count), "<u4")
        results.append(words)
    return results


def uniforms(words: np.ndarray) -> np.ndarray:
    """Successive `random()` values; each takes two words."""
    return ((words[0::2] >> 5) * 2.0**26 + (words[1::2] >> 6)) / 2.0**53


def gaussians(words: np.ndarray) -> np.ndarray:
    """Successive `gauss(0, 1)` values; each pair takes four words."""
    uniform = uniforms(words)
    angle = uniform[0::2] * (2 * np.pi)
    # xlogy calls the C library's log, as CPython does; NumPy's own can differ in the last bit.
    radius = np.sqrt(xlogy(-2.0, 1.0 - uniform[1::2]))
    uniform[0::2], uniform[1::2] = np.cos(angle) * radius, np.sin(angle) * radius
    return uniform


@cache
def _unseeded_state() -> list[np.ndarray]:
    # Zero-dimensional arrays are the cheapest constants to hand to a ufunc.
    state = np.random.RandomState(19650218).get_state(legacy=False)["state"]["key"]
    return [np.array(word) for word in state]


@cache
def _positions() -> list[np.ndarray]:
    return [np.array(at, np.uint32) for at in range(_STATE_WORDS)]


def _aligned(rows: int, columns: int) -> np.ndarray:
    """Empty words whose every row starts a 64-byte cache line, which makes seeding a tenth faster."""
    padded = -(-columns // 16) * 16
    buffer = np.empty(rows * padded + 16, np.uint32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + rows * padded].reshape(rows, padded)[:, :columns]


def _seeded_state(keys: np.ndarray) -> np.ndarray:
    """MT19937's `init_by_array`, with one column for each generator."""
    unseeded, positions = _unseeded_state(), _positions()
    work = _aligned(_STATE_WORDS + KEY_WORDS + 1, keys.shape[1])
    state, rows, mixed = work[:_STATE_WORDS], list(work[:_STATE_WORDS]), work[-1]
    addends = list(np.add(keys, np.arange(KEY_WORDS, dtype=np.uint32)[:, None], work[_STATE_WORDS:-1]))
    shift, first_factor, second_factor = (np.array(n, np.uint32) for n in (30, 1664525, 1566083941))

    def mix(previous: np.ndarray, factor: np.ndarray, old: np.ndarray) -> np.ndarray:
        np.right_shift(previous, shift, mixed)
        np.bitwise_xor(mixed, previous, mixed)
        np.multiply(mixed, factor, mixed)
        return np.bitwise_xor(mixed, old, mixed)

    rows[0][:] = unseeded[0]
    for at in range(1, _STATE_WORDS):
        np.add(mix(rows[at - 1], first_factor, unseeded[at]), addends[(at - 1) % KEY_WORDS], rows[at])
    np.add(mix(rows[-1], first_factor, rows[1]), addends[(_STATE_WORDS - 1) % KEY_WORDS], rows[1])
    for at in range(2, _STATE_WORDS):
        np.subtract(mix(rows[at - 1], second_factor, rows[at]), positions[at], rows[at])
    np.subtract(mix(rows[-1], second_factor, rows[1]), positions[1], rows[1])
    rows[0][:] = 0x80000000
    return state


def _output(state: np.ndarray, count: int) -> np.ndarray:
    """Twist and temper the first `count` words."""
    joined = (state[:count] & 0x80000000) | (state[1 : count + 1] & 0x7FFFFFFF)
    words = state[_TWIST_OFFSET : _TWIST_OFFSET + count] ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)
    words ^= words >> 11
    words ^= (words << 7) & 0x9D2C5680
    words ^= (words << 15) & 0xEFC60000
    return words ^ (words >> 18)
