"""Drawing from many categorical distributions at once, far faster on a CPU than `jax.random.categorical`."""

from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.lax import optimization_barrier as computed_once
from jax.typing import ArrayLike

from queryzoo.inference.elementary import exp
from queryzoo.inference.sums import read_cells

LANES = 16


def random_bits(key: Array, slots: Array, streams: int) -> list[Array]:
    """32 random bits for each slot, in several streams: two keyed rounds of MurmurHash3's finaliser on a counter.

    Threefry, which `jax.random` would run for each, costs a third of a sweep with candidates.
    """

    def mixed(bits: Array) -> Array:
        for word in jax.random.key_data(key)[:2]:
            bits += word
            bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
            bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
            bits ^= bits >> 16
        return bits

    return [mixed(slots.astype(jnp.uint32) * streams + stream) for stream in range(streams)]


def below(bound: Array, bits: Array) -> Array:
    """A whole number in [0, bound), from the upper 24 of the random bits."""
    uniform = (bits >> 8).astype(jnp.float32) * 2.0**-24
    return jnp.minimum((uniform * bound.astype(jnp.float32)).astype(jnp.int32), bound - 1)


def draw(logits: Array, coolness: ArrayLike, bits: Array) -> tuple[Array, Array]:
    """One index per row of `logits[n, K]`, in proportion to exp(coolness × logits), and its logit.

    Weights are whole numbers that sum to about 2^30 at most, so every partial sum is exact, in any order.
    """
    logits, narrow = computed_once(logits), logits.shape[1] <= LANES
    top = reduce(jnp.maximum, logits.T) if narrow else logits.max(axis=1)
    weights = exp((logits - top[:, None]) * coolness) * (2**30 // logits.shape[1])
    index, _ = _invert(computed_once((weights + 0.5).astype(jnp.int32)), bits)
    return index, read_cells(logits, jnp.arange(len(index)), index)


def _invert(weights: Array, bits: Array) -> tuple[Array, Array]:
    """Where a random point falls among the weights: the entry, and the offset within it.

    A wide row is searched first among 16 lanes and then within one, so that no scan runs over all of it.
    """
    rows, width = weights.shape
    if width <= LANES:
        return _locate(weights, below(reduce(jnp.add, weights.T), bits))
    weights = jnp.pad(weights, [(0, 0), (0, -width % LANES)])
    lane, point = computed_once(_invert(computed_once(weights.reshape(rows, -1, LANES).sum(axis=1)), bits))
    within = read_cells(weights, jnp.arange(rows)[:, None], lane[:, None] + jnp.arange(0, width, LANES)[None])
    index, offset = _locate(computed_once(within), point)
    return index * LANES + lane, offset


def _locate(weights: Array, point: Array) -> tuple[Array, Array]:
    if weights.shape[1] > LANES:
        passed = jnp.cumsum(weights, axis=1) <= point[:, None]
        return passed.sum(axis=1, dtype=jnp.int32), point - jnp.where(passed, weights, 0).sum(axis=1)
    index, left, offset = jnp.zeros_like(point), point, point
    for weight in weights.T[:-1]:  # Unrolled, this is one pass that runs along the rows.
        left -= weight
        index, offset = index + (left >= 0).astype(jnp.int32), jnp.where(left >= 0, left, offset)
    return index, offset
