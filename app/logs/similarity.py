"""The default rule for where a session ends: the longer the pause, the more alike two queries must be to bridge it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from queryzoo.logs.columnar import Mask, changes, code_points, to_numpy

HORIZON = 12 * 3600  # Seconds at which only a repeat is alike enough, and after which nothing is.
NEIGHBOUR = 0.1  # The likeness that links neighbours with no pause between them.
RETURN, DETOUR = 0.4, 3600  # The same for a return after one other query, and the seconds that it may take.

_BOILERPLATE = r"https?:|www|\bcom\b|\.(?:org|net|gov|edu)\b"
_OWNER_BITS = np.uint64(20)


def breaks(queries: pa.Array, gap: NDArray[np.float64]) -> Mask:
    """Which of up to a million consecutive queries start a session, given the seconds before each."""
    one_back, two_back = _likeness(queries)
    two_gaps = gap + np.append(np.inf, gap[:-1])
    returns = _alike(two_back, two_gaps, RETURN) & (two_gaps <= DETOUR)
    return ~(_alike(one_back, gap, NEIGHBOUR) | returns | np.append(returns[1:], False))


def _alike(likeness: NDArray[np.float64], gap: NDArray[np.float64], least: float) -> Mask:
    return likeness >= least + (1 - least) * gap / HORIZON


def _likeness(queries: pa.Array) -> list[NDArray[np.float64]]:
    """The cosine of each query's set of trigrams with that of the query one back, and two back."""
    count = len(queries)
    keys = _trigrams(pc.replace_substring_regex(queries, _BOILERPLATE, " "))
    gram, owner = keys >> _OWNER_BITS, (keys & ((1 << _OWNER_BITS) - 1)).astype(np.int32)
    size = np.maximum(np.bincount(owner, minlength=count), 1)
    cosines = []
    for lag in (1, 2):
        shared = np.zeros(count)
        for step in range(1, lag + 1):  # In sorted keys, the query between the two may or may not have the gram.
            both = (gram[step:] == gram[:-step]) & (owner[step:] - owner[:-step] == lag)
            shared += np.bincount(owner[step:][both], minlength=count)
        cosine = shared / np.sqrt(size * np.roll(size, lag))
        cosine[lag:][to_numpy(pc.equal(queries[lag:], queries[:-lag]))] = 1
        cosines.append(cosine)
    return cosines


def _trigrams(queries: pa.Array) -> NDArray[np.uint64]:
    """The distinct pairs of a letter in its context and the query that has it, packed and sorted."""
    owner, letter, _ = code_points(queries)
    is_letter = np.array([chr(point).isalnum() for point in range(128)] + [True])
    letter = np.where(is_letter[np.minimum(letter, 128)], letter, 0).astype(np.uint64)
    first = changes(owner)
    # Two Chinese, Japanese or Korean characters say as much as three letters.
    before = np.where(first | (letter >= 0x2E80), 0, np.roll(letter, 1))
    after = np.where(np.roll(first, -1), 0, np.roll(letter, -1))
    hashed = (before << 42 | letter << 21 | after) * np.uint64(0x9E3779B97F4A7C15)
    keys = np.sort((hashed >> _OWNER_BITS << _OWNER_BITS | owner.astype(np.uint64))[letter > 0])
    return keys[changes(keys)]
