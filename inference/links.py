"""Counts of pairs, such as a query and the URL clicked for it, indexed by their first member."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.corpus import Ids
from queryzoo.zoo.novelty import equal_runs

NO_IDS: Ids = np.zeros(0, np.int32)


def pair(first: NDArray | int, second: NDArray | int) -> NDArray[np.int64]:
    """One key for two ids. It is negative, and so matches nothing, if either is."""
    return np.asarray(first, np.int64) << 32 | np.asarray(second, np.int64)


def largest(weights: NDArray, count: int) -> NDArray:
    """The positions of the largest weights, largest first. Of equal ones the earlier wins."""
    least = np.partition(weights, -count)[-count] if len(weights) > count else -np.inf
    among = np.flatnonzero(weights >= least)
    return among[np.argsort(-weights[among], kind="stable")[:count]]


def spread(starts: NDArray, rows: NDArray, most: int) -> tuple[Ids, NDArray]:
    """The first items of some rows of a ragged array: each one's place in `rows`, and its position."""
    lengths = np.minimum(starts[rows + 1] - starts[rows], most)
    place = np.repeat(np.arange(len(rows), dtype=np.int32), lengths)
    return place, np.arange(len(place)) + (starts[rows] - np.cumsum(lengths) + lengths)[place]


class Links(NamedTuple):
    """Distinct (key, value) pairs in order. Looking up a key takes two binary searches."""

    key: NDArray[np.int64]
    value: Ids
    times: NDArray[np.int64]
    latest: NDArray[np.int64]  # Where the pair last occurred in the input.

    @classmethod
    def of(cls, key: NDArray, value: Ids) -> Self:
        """Count the pairs. Those with a negative member are left out."""
        kept = np.flatnonzero((key >= 0) & (value >= 0))
        narrow = key[kept] if key.max(initial=0) < 2**31 else np.unique(key[kept], return_inverse=True)[1]
        order, starts = equal_runs(pair(narrow, value[kept]))
        latest = kept[np.maximum.reduceat(order, starts)]
        return cls(key[latest].astype(np.int64), value[latest], np.diff(starts, append=len(order)), latest)

    def where(self, keep: NDArray | slice) -> Self:
        return type(self)(self.key[keep], self.value[keep], self.times[keep], self.latest[keep])

    def under(self, key: NDArray | int) -> Self:
        return self.where(slice(*np.searchsorted(self.key, np.array([key, key + 1], np.int64))))

    def commonest(self, count: int) -> Ids:
        return self.value[largest(self.times, count)]

    def read(self, values: Ids, field: NDArray | None = None) -> NDArray:
        """For one key's links, how often each value occurred, or its entry in `field`. Zero if it has no link."""
        if not len(self.value):
            return np.zeros(len(values))
        index = np.minimum(np.searchsorted(self.value, values), len(self.value) - 1)
        return np.where(self.value[index] == values, (self.times if field is None else field)[index], 0)
