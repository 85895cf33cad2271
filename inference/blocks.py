"""Units as a compiled loop reads them: in blocks of one shape, with their items cut into short chunks.

The median session has two terms and the longest has thousands. So each unit has one chunk of its own, and longer
units spill into further chunks after the block's own. That leaves little padding.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from queryzoo.inference.sums import NOWHERE, add_rows


class Chunks(NamedTuple):
    """One categorical's items as [chunks, width]."""

    owner: Array  # [chunks]: the unit, within its block.
    row: Array
    repeat: Array  # Earlier items of the unit in the same row: j in the paper's rising factorials.
    position: Array  # Earlier items of the unit in the same group: i.

    def by_unit(self, values: Array, units: int) -> Array:
        """Sum [chunks, ...] over each unit's chunks."""
        own, spilled = values[:units], values[units:]
        return add_rows(own, self.owner[units:], spilled) if len(spilled) else own


class Block(NamedTuple):
    user: Array  # [units]
    chunks: tuple[Chunks, ...]
    statistics: tuple[Array, ...]  # [units, F]
    echoed: Array | None  # [units]: for tokens, whether the session has the same value again.

    @property
    def real(self) -> Array:
        return self.user != NOWHERE


@jax.tree_util.register_static
@dataclass(frozen=True)
class BlockShape:
    units: int
    chunks: tuple[int, ...]


class Blocks(NamedTuple):
    """All blocks, end to end. At least one empty block follows the `number` in use."""

    shape: BlockShape
    number: Array
    starts: tuple[Array, ...]  # [blocks + 1]: where each block's chunks begin.
    joined: Block

    def units(self, values: Array, index: ArrayLike) -> Array:
        """One block's part of an array with an entry per slot."""
        return _cut(values, index * self.shape.units, self.shape.units)

    def with_units(self, values: Array, index: ArrayLike, part: Array) -> Array:
        return lax.dynamic_update_slice_in_dim(values, part, index * self.shape.units, 0, allow_negative_indices=False)

    def block(self, index: ArrayLike) -> Block:
        def chunks(joined: Chunks, starts: Array, length: int) -> Chunks:
            first, last = _cut(starts, index, 2)
            cut = jax.tree.map(lambda values: _cut(values, first, length), joined)
            ours = jnp.arange(length) < last - first
            return cut._replace(
                owner=jnp.where(ours, cut.owner, NOWHERE), row=jnp.where(ours[:, None], cut.row, NOWHERE)
            )

        return Block(
            self.units(self.joined.user, index),
            tuple(map(chunks, self.joined.chunks, self.starts, self.shape.chunks)),
            tuple(self.units(each, index) for each in self.joined.statistics),
            None if self.joined.echoed is None else self.units(self.joined.echoed, index),
        )


def _cut(values: Array, start: ArrayLike, length: int) -> Array:
    return lax.dynamic_slice_in_dim(values, start, length, allow_negative_indices=False)
