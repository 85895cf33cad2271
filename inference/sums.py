"""Indexed reads and sums that skip needless checks and give the same result on every run."""

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

NOWHERE = 2**31 - 1  # An index that sums drop. It marks padding, and units with no topic yet.


def read(table: ArrayLike, index: ArrayLike) -> Array:
    """`table[index]`. NOWHERE reads some entry, which the caller masks."""
    return jnp.asarray(table).at[index].get(mode="clip", wrap_negative_indices=False)


def add(table: Array, index: ArrayLike, change: ArrayLike) -> Array:
    """`table[index] += change`."""
    return table.at[index].add(change, mode="drop", wrap_negative_indices=False)


def read_cells(table: Array, row: Array, column: Array) -> Array:
    """`table[row, column]`, through one flat index where that fits: a CPU is slow to pair up two."""
    if table.size >= NOWHERE:
        return table.at[row, column].get(mode="clip")
    return read(table.ravel(), row * table.shape[1] + column)


def add_to_cells(table: Array, row: Array, column: Array, change: int) -> Array:
    """`table[row, column] += change`, unless the column is NOWHERE."""
    if table.size >= NOWHERE:
        return table.at[row, column].add(change, mode="drop")
    cell = jnp.where(column == NOWHERE, NOWHERE, row * table.shape[1] + column)
    return add(table.ravel(), cell, change).reshape(table.shape)


def add_rows(table: Array, index: Array, rows: Array) -> Array:
    """`table[index] += rows` for floats. A CPU adds in order; other devices do not, so there integers are added."""
    return lax.platform_dependent(table, index, rows, cpu=add, default=add_in_fixed_point)


def add_in_fixed_point(table: Array, index: Array, rows: Array) -> Array:
    most = add(jnp.zeros(len(table), jnp.int32), index, 1).max().astype(rows.dtype)
    quantum = lax.stop_gradient(jnp.maximum(jnp.abs(rows).max(axis=0) * most / 2**30, 1e-30))
    whole = add(jnp.zeros(table.shape, jnp.int32), index, jnp.round(rows / quantum).astype(jnp.int32))
    floats = add(jnp.zeros_like(table), index, rows)  # Rounding has no gradient; this sum supplies it.
    return table + whole.astype(rows.dtype) * quantum + (floats - lax.stop_gradient(floats))
