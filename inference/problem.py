"""Observations numbered for an engine's tables, and split by user among devices."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.observations import Emitted, Observations


class Rows(NamedTuple):
    """The rows of a categorical's table: its values, or its observed (given, value) pairs."""

    value: NDArray[np.int32]
    group: NDArray[np.int32]  # Ascending. A topic has one distribution per group.

    @property
    def groups(self) -> int:
        return int(self.group.max(initial=0)) + 1


@dataclass(frozen=True)
class Problem:
    """Some of the observations' units. `items` has rows for values and groups for conditions."""

    observed: Observations
    rows: tuple[Rows, ...]
    units: NDArray[np.int32]  # Their indices in `observed`.
    users: int
    unit_user: NDArray[np.int32]
    items: tuple[Emitted, ...]

    @classmethod
    def of(cls, observed: Observations) -> Self:
        conditional = [each.given is not None for each in observed.model.categoricals]
        items, rows = zip(*map(_index_rows, observed.emitted, conditional), strict=True)
        return cls(observed, rows, np.arange(observed.units, dtype=np.int32), observed.users, observed.unit_user, items)

    @property
    def item_count(self) -> int:
        return sum(len(each.unit) for each in self.items)

    def split(self, shards: int) -> "Split":
        """Deal the users, the heaviest first and to and fro, so that shards have about as many units."""
        heaviest_first = np.argsort(-np.bincount(self.unit_user, minlength=self.users), kind="stable")
        round_, turn = np.divmod(np.argsort(heaviest_first).astype(np.int32), shards)
        return Split(self, shards, np.where(round_ % 2, shards - 1 - turn, turn)[self.unit_user], round_)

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

    @property
    def most_units(self) -> int:
        return int(np.bincount(self.unit_shard, minlength=1).max())

    def part(self, shard: int) -> Problem:
        if self.shards == 1:
            return self.whole
        ours = self.unit_shard == shard
        place = np.cumsum(ours, dtype=np.int32) - 1
        items = [each.where(ours[each.unit]) for each in self.whole.items]
        return replace(
            self.whole,
            units=self.whole.units[ours],
            users=-(-self.whole.users // self.shards),
            unit_user=self.user_place[self.whole.unit_user[ours]],
            items=tuple(each._replace(unit=place[each.unit]) for each in items),
        )


def _index_rows(emitted: Emitted, conditional: bool) -> tuple[Emitted, Rows]:
    """A group that only one unit uses gives every topic the same factor, so its items are left out."""
    if not conditional:
        size = max(emitted.size, 1)
        return emitted._replace(size=size), Rows(np.arange(size, dtype=np.int32), np.zeros(size, np.int32))
    some_unit = np.zeros(emitted.given.max(initial=0) + 1, np.int32)
    some_unit[emitted.given] = emitted.unit
    shared = np.bincount(emitted.given, some_unit[emitted.given] != emitted.unit, len(some_unit)) > 0
    kept = emitted.where(shared[emitted.given])
    if not len(kept.unit):
        return _index_rows(kept._replace(size=1), conditional=False)
    pairs, row = np.unique(kept.pair, return_inverse=True)
    group = np.cumsum(shared, dtype=np.int32) - 1
    given, value = np.divmod(pairs, emitted.size)
    items = Emitted(kept.unit, row.astype(np.int32), group[kept.given], len(pairs))
    return items, Rows(value.astype(np.int32), group[given])
