"""Observations numbered for an engine's tables, and split by user among devices."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.processes import ALONE, Processes
from queryzoo.zoo.observations import Emitted, Observations


class Rows(NamedTuple):
    """The rows of a categorical's table: its values, or its observed (given, value) pairs."""

    value: NDArray[np.int32]
    group: NDArray[np.int32]  # Ascending. A topic has one distribution per group.

    @property
    def groups(self) -> int:
        return int(self.group.max(initial=0)) + 1


class Size(NamedTuple):
    """Of the whole fit, over all its processes. Whatever they must choose alike follows from this."""

    users: int
    sessions: int
    units: int
    items: tuple[int, ...]  # Of each categorical.


@dataclass(frozen=True)
class Problem:
    """Some of this process's units. `items` has rows for values and groups for conditions."""

    observed: Observations
    processes: Processes
    size: Size
    rows: tuple[Rows, ...]
    units: NDArray[np.int32]  # Their indices in `observed`.
    users: int
    unit_user: NDArray[np.int32]
    items: tuple[Emitted, ...]

    @classmethod
    def of(cls, observed: Observations, processes: Processes = ALONE) -> Self:
        emissions = zip(observed.model.categoricals, observed.emitted, strict=True)
        indexed = [_plain_rows(e) if each.given is None else _paired_rows(e, processes) for each, e in emissions]
        items, rows = zip(*indexed, strict=True)
        own = [observed.users, observed.unit_session.max(initial=-1) + 1, observed.units, *(len(e.unit) for e in items)]
        users, sessions, units, *counts = processes.total(own).tolist()
        size, every = Size(users, sessions, units, tuple(counts)), np.arange(observed.units, dtype=np.int32)
        return cls(observed, processes, size, rows, every, observed.users, observed.unit_user, items)

    def split(self, shards: int) -> "Split":
        rank = self._user_ranks()
        shard = _to_and_fro(rank, shards)[self.unit_user]
        most = -(-self.users // shards), np.bincount(shard, minlength=1).max()
        return Split(self, shards, shard, rank // shards, *map(self.processes.largest, most))

    def topics_by_user(self) -> NDArray:
        """A topic for each unit, the same for all of one user's."""
        rank = self._user_ranks() * self.processes.among + self.processes.number
        return _to_and_fro(rank, self.observed.model.topics)[self.unit_user]

    def random_topics(self, seed: int) -> NDArray:
        return np.random.default_rng(seed).integers(self.observed.model.topics, size=len(self.units))

    def _user_ranks(self) -> NDArray[np.int32]:
        """From 0 for the user with the most units."""
        heaviest_first = np.argsort(-np.bincount(self.unit_user, minlength=self.users), kind="stable")
        return np.argsort(heaviest_first).astype(np.int32)

    def tally(self, topic: NDArray | None, lengths: list[int]) -> list[NDArray[np.int32]]:
        """Counts by topic, in tables of these lengths: of the users, then of each categorical's rows and groups."""
        topics = self.observed.model.topics
        keys: list[tuple[NDArray, NDArray | slice]] = [(self.unit_user, slice(None))]
        keys += [(key, each.unit) for each in self.items for key in (each.value, each.given)]
        tables = [np.zeros((length, topics), np.int32) for length in lengths]
        if topic is not None:
            own = topic[self.units]
            for table, (key, unit) in zip(tables, keys, strict=True):
                np.add.at(table.ravel(), key.astype(np.int64) * topics + own[unit], np.int32(1))
        return tables


class Split(NamedTuple):
    whole: Problem
    shards: int
    unit_shard: NDArray
    user_place: NDArray[np.int32]  # Each user's number within their shard.
    most_users: int  # On any device of any process.
    most_units: int

    def part(self, shard: int) -> Problem:
        if self.shards == 1:
            return replace(self.whole, users=self.most_users)
        ours = self.unit_shard == shard
        place = np.cumsum(ours, dtype=np.int32) - 1
        items = [each.where(ours[each.unit]) for each in self.whole.items]
        return replace(
            self.whole,
            units=self.whole.units[ours],
            users=self.most_users,
            unit_user=self.user_place[self.whole.unit_user[ours]],
            items=tuple(each._replace(unit=place[each.unit]) for each in items),
        )


def _to_and_fro(rank: NDArray, piles: int) -> NDArray:
    """Deal users by rank, there and back again, so that the piles get about as many units."""
    round_, turn = np.divmod(rank, piles)
    return np.where(round_ % 2, piles - 1 - turn, turn)


def _plain_rows(emitted: Emitted) -> tuple[Emitted, Rows]:
    size = max(emitted.size, 1)
    return emitted._replace(size=size), Rows(np.arange(size, dtype=np.int32), np.zeros(size, np.int32))


def _paired_rows(emitted: Emitted, processes: Processes) -> tuple[Emitted, Rows]:
    """A group that only one unit uses gives every topic the same factor, so its items are left out."""
    some_unit = np.full(processes.largest(emitted.given.max(initial=0)) + 1, -1, np.int32)
    some_unit[emitted.given] = emitted.unit
    several = np.bincount(emitted.given, some_unit[emitted.given] != emitted.unit, len(some_unit)) > 0
    shared = processes.total(several.astype(np.int32) + (some_unit >= 0)) > 1
    kept = emitted.where(shared[emitted.given])
    if not shared.any():
        return _plain_rows(kept._replace(size=1))
    own, row = np.unique(kept.pair, return_inverse=True)
    pairs, group = processes.distinct(own), np.cumsum(shared, dtype=np.int32) - 1
    given, value = np.divmod(pairs, emitted.size)
    items = Emitted(kept.unit, np.searchsorted(pairs, own).astype(np.int32)[row], group[kept.given], len(pairs))
    return items, Rows(value.astype(np.int32), group[given])
