"""A draw whose cost does not grow with the number of topics: importance resampling among a few candidates.

Each candidate is the topic of another unit of the same user, of another occurrence of one of the unit's first items,
or any topic. The unit then takes one of the candidates or its present topic, in proportion to conditional / proposal.
That is iterated sampling importance resampling, which leaves the conditional invariant if the proposal ignores the
present topic. So a pick that lands in the unit's own block, which is out of the counts, is void: it has weight zero,
and the counts give the proposal's density exactly.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.lax import optimization_barrier as computed_once

from queryzoo.inference.blocks import Block
from queryzoo.inference.conditional import Counts, Factors, at, log_conditional
from queryzoo.inference.draw import below, draw
from queryzoo.inference.elementary import log
from queryzoo.inference.layout import Layout, padded, roomy
from queryzoo.inference.sums import NOWHERE, read, read_cells

# Shares of the 256 values of a random byte. BY_ITEM divides evenly among one to four items.
BY_ITEM, BY_USER, ANY = 120, 128, 8


class Postings(NamedTuple):
    """The slots of the units that have each key. The keys are the users, then the rows of the first categorical."""

    slot: Any
    first: Any
    number: Any  # At least 1. A key that never occurs is never picked.

    @classmethod
    def of(cls, layout: Layout) -> "Postings":
        part, items = layout.problem, layout.problem.items[0]
        key = np.concatenate([part.unit_user, roomy(part.users) + items.value])
        slot = np.concatenate([layout.slot, layout.slot[items.unit]])[np.argsort(key, kind="stable")]
        number = np.bincount(key, minlength=roomy(part.users) + roomy(items.size)).astype(np.int32)
        room = len(layout.blocks.joined.user) + layout.blocks.joined.chunks[0].row.size
        return cls(padded(slot, room), np.cumsum(number, dtype=np.int32) - number, np.maximum(number, 1))


class Sources(NamedTuple):
    """What a block's candidates are drawn from: the units of its own device."""

    postings: Postings
    topic: Array  # Of every slot.
    first_slot: Array  # Of the block.
    foreign: Any  # What other devices add to the first categorical's counts, if there are any.


def resample(
    sources: Sources, factors: Factors, counts: Counts, block: Block, present: Array, coolness: Array, bits: list[Array]
) -> tuple[Array, Array]:
    """New topics for a block, and the log conditional at each. `bits` has one entry more than there are candidates."""
    postings, units = sources.postings, jnp.arange(len(present))
    topics, users = factors.model.topics, len(counts.mix)
    anchors = block.chunks[0].row[: len(units)]
    anchored = jnp.maximum(sum((row != NOWHERE).astype(jnp.int32) for row in anchors.T), 1)

    def propose(bits: Array) -> Array:
        byte = (bits & 255).astype(jnp.int32)
        anchor = read_cells(anchors, units, byte * anchored // BY_ITEM)
        key = computed_once(jnp.where(byte < BY_ITEM, users + anchor, block.user))
        place = read(postings.first, key) + below(read(postings.number, key), bits)
        slot = computed_once(read(postings.slot, place))
        in_block = (sources.first_slot <= slot) & (slot < sources.first_slot + len(units))
        picked = jnp.where(in_block | (byte < BY_ITEM) & (anchor == NOWHERE), NOWHERE, read(sources.topic, slot))
        return jnp.where(byte < BY_ITEM + BY_USER, picked, below(jnp.int32(topics), bits))

    def per(count: Array, key: Array) -> Array:
        return count / read(postings.number, key).astype(jnp.float32)[:, None]

    def by_item(row: Array) -> Array:
        foreign = 0 if sources.foreign is None else at(sources.foreign, row, candidates)
        share = per(at(counts.tables[0].counts, row, candidates) - foreign, users + row)
        return jnp.where(row[:, None] == NOWHERE, 0, share) / anchored.astype(jnp.float32)[:, None]

    candidates = computed_once(jnp.stack([present, *map(propose, bits[1:])], axis=1))
    by_user = per(at(counts.mix, block.user, candidates), block.user)
    density = BY_ITEM * sum(map(by_item, anchors.T)) + BY_USER * by_user + ANY / topics
    logits = computed_once(log_conditional(factors, counts, block, candidates))
    chosen, _ = draw(jnp.where(candidates == NOWHERE, -1e30, logits * coolness - log(density)), 1.0, bits[0])
    return read_cells(candidates, units, chosen), read_cells(logits, units, chosen)
