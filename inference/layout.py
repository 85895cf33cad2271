"""Dealing a problem's units into blocks, on the host."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.blocks import Block, Blocks, BlockShape, Chunks
from queryzoo.inference.devices import Devices
from queryzoo.inference.problem import Problem
from queryzoo.inference.sums import NOWHERE
from queryzoo.zoo.observations import Emitted

WIDEST_CHUNK = 4  # A product of more counts could leave float32's range.


class Layout(NamedTuple):
    """One device's share of a problem."""

    problem: Problem
    blocks: Blocks
    slot: NDArray[np.int32]  # Where each of its units lies in the blocks.

    def spread(self, values: NDArray | int, fill: int = NOWHERE) -> NDArray[np.int32]:
        """One value for each unit, by slot."""
        return _spread(np.asarray(values, np.int32), self.slot, len(self.blocks.joined.user), fill)


def roomy(size: int, *, fine: bool = False) -> int:
    """Round a size up, so that logs of similar size share a compiled loop: to a power of two, or finer if large."""
    size = max(int(size), 1)
    step = max(1, (1 << (size - 1).bit_length()) // (16 if fine or size > 2**16 else 1))
    return -(-size // step) * step


def padded(values: NDArray, length: int) -> NDArray:
    return np.pad(values, (0, length - len(values)))


def lay_out(problem: Problem, size: int, seed: int, devices: Devices) -> list[Layout]:
    """Blocks of `size` random units, for each device of this process. All have one shape."""
    split = problem.split(len(devices.own))
    number = max(1, -(-split.most_units // size))
    capacity = roomy(number + 1, fine=number * size > 2**20)
    lengths = (np.bincount(each.unit, minlength=len(problem.units)) for each in problem.items)
    widths = [problem.processes.largest(_cheapest_width(each)) for each in lengths]
    parts = [split.part(shard) for shard in range(split.shards)]
    slots = [_deal(part, size, number, [seed, shard]) for part, shard in zip(parts, devices.own, strict=True)]
    chunked = [
        _chunk([part.items[index] for part in parts], slots, width, (capacity, size), problem.processes.largest)
        for index, width in enumerate(widths)
    ]
    shape = BlockShape(size, tuple(most for most, _ in chunked))

    def layout(part: Problem, slot: NDArray, *columns: tuple[NDArray, Chunks]) -> Layout:
        starts, chunks = zip(*columns, strict=True)
        statistics = tuple(_spread(each[part.units], slot, capacity * size, 0) for each in part.observed.statistics)
        echoed = _spread(_echoed(part), slot, capacity * size, 0) if part.observed.model.unit == "token" else None
        joined: Any = _spread(part.unit_user, slot, capacity * size, NOWHERE), chunks, statistics, echoed
        return Layout(part, Blocks(shape, np.int32(number), starts, Block(*joined)), slot)  # type: ignore[arg-type]

    return list(map(layout, parts, slots, *(columns for _, columns in chunked)))


def _spread(values: NDArray, slot: NDArray, length: int, fill: int) -> NDArray:
    result = np.full((length, *values.shape[1:]), fill, values.dtype)
    result[slot] = values
    return result


def _deal(part: Problem, size: int, number: int, seed: list[int]) -> NDArray[np.int32]:
    """Each unit's slot. Dealing in order of length gives every block the same share of long units."""
    units = len(part.units)
    lengths = np.sum([np.bincount(each.unit, minlength=units) for each in part.items], axis=0)
    shuffled = np.random.default_rng(seed).permutation(units)
    order = shuffled[np.argsort(np.minimum(lengths, 2**16 - 1).astype(np.uint16)[shuffled], kind="stable")]
    place, block = np.divmod(np.arange(units, dtype=np.int32), number)
    return _spread(block * size + place, order, units, 0)


def _echoed(part: Problem) -> NDArray[np.bool_]:
    echoed, session = np.zeros(len(part.units), bool), part.observed.unit_session[part.units]
    for items in part.items:
        _, index, times = np.unique(_keys(session[items.unit], items.value), return_inverse=True, return_counts=True)
        echoed[items.unit] = times[index] > 1
    return echoed


def _keys(first: NDArray, second: NDArray) -> NDArray[np.int64]:
    return first.astype(np.int64) << 32 | second


def _cheapest_width(lengths: NDArray) -> int:
    """A chunk's logarithm costs about as much as one more item, and adding a spilled chunk as much as two."""
    units = np.bincount(lengths, minlength=1)

    def cost(width: int) -> int:
        return len(lengths) * (width + 1) + int(units @ _spills(np.arange(len(units)), width)) * (width + 3)

    return min(range(1, WIDEST_CHUNK + 1), key=cost)


def _spills(lengths: NDArray, width: int) -> NDArray:
    return np.maximum(lengths - 1, 0) // width


def _chunk(
    items: list[Emitted],
    slots: list[NDArray],
    width: int,
    grid: tuple[int, int],
    largest: Callable[[int], int],
) -> tuple[int, list[tuple[NDArray, Chunks]]]:
    """How many chunks a block may have, and for each shard where its blocks' chunks begin and the chunks."""
    capacity, size = grid
    spills = [
        _spills(np.bincount(slot[each.unit], minlength=capacity * size), width).reshape(grid)
        for each, slot in zip(items, slots, strict=True)
    ]
    most = largest(max(each.sum(axis=1).max() for each in spills))
    step = max(size // 4, roomy(most) // 4, 1)
    most = size + -(-most // step) * step
    # Room for every block to be full keeps the shape steady, unless one enormous session would make that wasteful.
    length = min(capacity * most, roomy(2 * (capacity * size + largest(max(each.sum() for each in spills))))) + most
    return most, [_fill(*each, width, length) for each in zip(items, slots, spills, strict=True)]


def _fill(items: Emitted, slot: NDArray, spills: NDArray, width: int, length: int) -> tuple[NDArray, Chunks]:
    capacity, size = spills.shape
    starts = np.concatenate([[0], np.cumsum(size + spills.sum(axis=1))])
    own = (starts[:-1, None] + np.arange(size)).ravel()
    before_spills = (starts[:-1, None] + size - 1 + np.cumsum(spills, axis=1) - spills).ravel()
    nth, where = _place_in_run(items.unit), slot[items.unit]
    cell = np.where(nth < width, own[where], before_spills[where]) * width + nth
    owner = _spread(np.tile(np.arange(size, dtype=np.int32), capacity), own, length, NOWHERE)
    owner[cell // width] = where % size

    def cells(values: NDArray, fill: int) -> NDArray:
        return _spread(values, cell, length * width, fill).reshape(length, width)

    repeat = _earlier(items.unit, items.value) if nth.any() else nth
    position = _earlier(items.unit, items.given) if items.given.any() else nth
    chunks: Any = owner, cells(items.value, NOWHERE), cells(repeat, 0), cells(position, 0)
    return starts.astype(np.int32), Chunks(*chunks)


def _place_in_run(ascending: NDArray) -> NDArray[np.int32]:
    index = np.arange(len(ascending), dtype=np.int32)
    return index - np.maximum.accumulate(np.where(np.diff(ascending, prepend=-1) != 0, index, 0))


def _earlier(unit: NDArray, value: NDArray) -> NDArray[np.int32]:
    """For each item, how many earlier ones have its unit and value."""
    key = _keys(unit, value)
    order = np.argsort(key, kind="stable")
    return _spread(_place_in_run(key[order]), order, len(key), 0)
