"""A learned mixture of sources, each of which draws uniformly from a pool of earlier items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.novelty import equal_runs

SIZES = (1, 2, 4, 16, 64, 256, 1024)  # A larger pool earns its own weight at each of these sizes.


class Source(NamedTuple):
    """For each row, how many items of the source's pool equal the outcome, and how many it has."""

    matches: NDArray
    size: NDArray | int = 1


class Choice(NamedTuple):
    """p(outcome) = Σ weight[cell] × probability / Σ weight[cell], over the sources whose pool is not empty.

    A weight belongs to a state, a source and a pool size. None of them depends on the outcome, so p sums to 1.
    """

    cell: NDArray[np.intp]  # [sources, rows]
    probability: NDArray  # [sources, rows]
    shape: tuple[int, int, int]  # Of the weights: [states, sources, sizes].

    @classmethod
    def of(cls, sources: Sequence[Source], state: NDArray, states: int) -> Self:
        size = np.stack([np.broadcast_to(each.size, state.shape) for each in sources])
        shape = states, len(sources), len(SIZES) + 1
        cell = (state * len(sources) + np.arange(len(sources))[:, None]) * shape[2] + np.digitize(np.ceil(size), SIZES)
        return cls(cell, np.stack([each.matches for each in sources]) / np.where(size > 0, size, 1), shape)

    def shares(self, weights: NDArray | None) -> NDArray:
        """The chance of choosing each source, [sources, rows]. Without weights, all have the same."""
        chosen = self._table(weights).ravel()[self.cell]
        return chosen / chosen.sum(axis=0)

    def mixed(self, weights: NDArray | None) -> NDArray:
        return (self.shares(weights) * self.probability).sum(axis=0)

    def learned(self, weights: NDArray | None, rows: NDArray | float = 1.0) -> NDArray:
        """A step of expectation-maximisation, in which each row counts as `rows` draws."""
        shares = self.shares(weights)
        parts = shares * self.probability
        return self.improved(weights, shares, parts * (rows / parts.sum(axis=0)))

    def improved(self, weights: NDArray | None, shares: NDArray, used: NDArray) -> NDArray:
        """A minorise-maximise step, given how often each row is expected to have used each source.

        Each weight grows by its use over its expected use. One imaginary use keeps a rare cell's weight near 1.
        """
        table, cell = self._table(weights).ravel(), self.cell.ravel()
        expected = np.bincount(cell, (shares * used.sum(axis=0)).ravel(), table.size)
        growth = (np.bincount(cell, used.ravel(), table.size) + 1) / (expected + table + (table == 0))
        return (table * growth).reshape(self.shape)

    def _table(self, weights: NDArray | None) -> NDArray:
        return np.broadcast_to(np.arange(self.shape[2]) > 0, self.shape).astype(float) if weights is None else weights


@dataclass(frozen=True)
class Occurrences:
    """Where each key occurs in a sequence. Counting within a range takes two binary searches, however long it is."""

    keys: NDArray[np.int64]  # Distinct and ascending, with a last one that nothing has.
    places: NDArray[np.int64]  # The key's number << 32 | its position, ascending.

    @classmethod
    def of(cls, key: NDArray) -> Self:
        order, starts = equal_runs(key)
        places = np.repeat(np.arange(len(starts)) << 32, np.diff(starts, append=len(key))) | order
        return cls(np.append(key[order[starts]], np.int64(2**63 - 1)), np.sort(places))

    def between(self, key: NDArray, start: NDArray | int, stop: NDArray | int) -> tuple[NDArray, NDArray]:
        """The run of `places` that has each key's occurrences from `start` up to `stop`."""
        number = _search(self.keys, key)
        number = np.where(self.keys[number] == key, number, len(self.keys)) << 32
        return _search(self.places, number | start), _search(self.places, number | stop)

    def count(self, key: NDArray, start: NDArray | int, stop: NDArray | int) -> NDArray:
        first, last = self.between(key, start, stop)
        return last - first

    def position(self, place: NDArray) -> NDArray:
        return self.places[place] & 0xFFFFFFFF


def _search(ascending: NDArray, wanted: NDArray) -> NDArray:
    """`np.searchsorted`, with the searches made in order, so that they stay in the cache."""
    order, found = np.argsort(wanted, axis=None), np.empty(wanted.size, np.int64)
    found[order] = np.searchsorted(ascending, wanted.ravel()[order])
    return found.reshape(wanted.shape)


class Items(NamedTuple):
    """Terms or clicks in order. A term's context is the term before it, a click's is its query, and -1 is none."""

    session: NDArray
    value: NDArray
    context: NDArray

    @property
    def pair(self) -> NDArray[np.int64]:
        return self.context.astype(np.int64) << 32 | self.value

    def where(self, keep: NDArray | slice) -> "Items":
        return Items(*(each[keep] for each in self))


class Pool(NamedTuple):
    """Items to copy from. A range of their positions is a session, a user, or everybody."""

    items: Items
    values: Occurrences
    contexts: Occurrences
    pairs: Occurrences

    @classmethod
    def of(cls, items: Items) -> Self:
        return cls(items, *map(Occurrences.of, (items.value, items.context, items.pair)))

    def any(self, drawn: Items, start: NDArray, stop: NDArray) -> Source:
        return Source(self.values.count(drawn.value, start, stop), stop - start)

    def in_context(self, drawn: Items, start: NDArray | int = 0, stop: NDArray | int = 2**32 - 1) -> Source:
        return Source(self.pairs.count(drawn.pair, start, stop), self.contexts.count(drawn.context, start, stop))


def runs(lengths: NDArray) -> tuple[NDArray, NDArray]:
    """For consecutive runs of these lengths, each entry's run and its position in it."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]
