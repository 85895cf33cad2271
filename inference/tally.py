"""Fitted counts and distributions, held sparsely for every sample of the posterior."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.zoo.categorical import predictive


class Tally(NamedTuple):
    """Sparse counts by key, sample and topic."""

    keys: NDArray[np.int64]  # Ascending.
    counts: sparse.csr_array  # [keys + 1, samples × topics]. The last row is empty, and stands for any other key.

    @classmethod
    def of(cls, key: NDArray, unit: NDArray | slice, samples: NDArray, topics: int) -> "Tally":
        """Count items, each with a key and a unit. `samples[samples, units]` has the units' topics."""
        keys, row = np.unique(key, return_inverse=True)

        def one(sample: NDArray) -> sparse.csr_array:
            return sparse.csr_array((np.ones(len(row), np.int32), (row, sample[unit])), shape=(len(keys) + 1, topics))

        return cls(keys.astype(np.int64), sparse.hstack([one(sample) for sample in samples], format="csr"))

    def rows(self, key: NDArray) -> NDArray:
        index = np.searchsorted(self.keys, key)
        found = self.keys[np.minimum(index, len(self.keys) - 1)] == key if len(self.keys) else False
        return np.where(found, index, len(self.keys))

    def __call__(self, key: NDArray) -> NDArray:
        """Dense counts, [keys asked for, samples × topics]."""
        return self.counts[self.rows(key)].toarray()

    def grouped(self, group: NDArray) -> "Tally":
        """The counts summed over keys in the same group. Keys in group -1 are left out."""
        kept = np.flatnonzero(group >= 0)
        groups, row = np.unique(group[kept], return_inverse=True)
        members = sparse.csr_array((np.ones(len(kept), np.int32), (row, kept)), (len(groups) + 1, len(self.keys) + 1))
        return Tally(groups, members @ self.counts)

    def mean(self, topics: int) -> sparse.csr_array:
        """Counts averaged over the samples, [keys + 1, topics]."""
        cells = np.arange(self.counts.shape[1])
        average = sparse.csr_array((np.full(len(cells), topics / len(cells)), (cells, cells % topics)))
        return self.counts @ average


@dataclass(frozen=True)
class Distributions:
    """One categorical's fitted distributions. Counts are keyed by given × values + value."""

    counts: Tally
    prior: NDArray[np.float64]  # [values]

    @cached_property
    def totals(self) -> Tally:
        return self.counts.grouped(self.counts.keys // max(len(self.prior), 1))

    def probability(self, pair: NDArray) -> NDArray:
        """p(value | topic, given) as [pairs, samples × topics]."""
        given, value = np.divmod(pair, max(len(self.prior), 1))
        total = self.totals(given if given.any() else given[:1])
        return predictive(self.counts(pair), total, self.prior[value, None], self.prior.sum())

    def mean_counts(self, topics: int) -> sparse.csr_array:
        """Counts as [values, topics], averaged over the samples and summed over the conditions."""
        counts = self.unconditional().counts
        return counts.mean(topics)[counts.rows(np.arange(len(self.prior)))]

    def unconditional(self) -> "Distributions":
        """With the counts summed over the conditions."""
        return Distributions(self.counts.grouped(self.counts.keys % max(len(self.prior), 1)), self.prior)

    def within(self, first: int, size: int) -> "Distributions":
        """Renormalised over one column of a shared vocabulary."""
        if size == len(self.prior):
            return self
        given, value = np.divmod(self.counts.keys, len(self.prior))
        key = np.where((first <= value) & (value < first + size), given * size + value - first, -1)
        return Distributions(self.counts.grouped(key), self.prior[first : first + size])
