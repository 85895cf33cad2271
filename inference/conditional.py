"""The collapsed conditional of a unit's topic: equations 4, 9 and 12 of "Beyond Click Graph", for any declaration.

    p(z = k | rest) ∝ (mix[user, k] + alpha[k])
                      × Π_items (count[row, k] + j + prior) / (total[group, k] + i + prior_sum)
                      × Π_families exp(statistics · coefficients[k])

The counts leave the unit out. Its own earlier items add j and i, which turns the paper's Gamma ratios into products.
"""

from functools import reduce
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from queryzoo.inference.blocks import Block, Chunks
from queryzoo.inference.elementary import log
from queryzoo.inference.problem import Rows
from queryzoo.inference.sums import NOWHERE, add, add_to_cells, read, read_cells
from queryzoo.zoo.model import Model


class Table(NamedTuple):
    counts: Any  # [rows, topics]
    totals: Any  # [groups, topics]


class Counts(NamedTuple):
    mix: Array  # [users, topics]
    units: Array  # [users]
    tables: tuple[Table, ...]


class Parameters(NamedTuple):
    """What the sampler holds fixed during a sweep, as NumPy or JAX arrays."""

    mix_prior: Any  # [topics]
    priors: tuple[Any, ...]  # [values] for each categorical
    families: tuple[Any, ...]  # [topics, P] for each family


class Factors(NamedTuple):
    """All that the conditional needs beside the counts, worked out once a sweep."""

    model: Model
    rows: tuple[Rows, ...]
    mix_prior: Array
    row_priors: tuple[Array, ...]
    prior_sums: tuple[Array, ...]
    coefficients: tuple[Array, ...]

    @classmethod
    def of(cls, model: Model, rows: tuple[Rows, ...], parameters: Parameters) -> "Factors":
        return cls(
            model,
            rows,
            parameters.mix_prior,
            tuple(read(prior, each.value) for prior, each in zip(parameters.priors, rows, strict=True)),
            tuple(prior.sum() for prior in parameters.priors),
            tuple(
                each.coefficients(values).T for each, values in zip(model.families, parameters.families, strict=True)
            ),
        )


def at(table: Array, rows: Array, topics: Array | None) -> Array:
    """`table[rows]` as floats, at all topics or at each row's own few."""
    return (read(table, rows) if topics is None else read_cells(table, rows[:, None], topics)).astype(jnp.float32)


def group_of(row: Array, rows: Rows, table: Table) -> Array:
    return jnp.zeros_like(row) if len(table.totals) == 1 else read(rows.group, row)


def log_conditional(factors: Factors, counts: Counts, block: Block, topics: Array | None = None) -> Array:
    """Each unit's unnormalised log probability of all topics, or of `topics[units, candidates]`."""
    mix_prior = factors.mix_prior[None] if topics is None else read(factors.mix_prior, topics)
    logits = log(at(counts.mix, block.user, topics) + mix_prior)
    for index, (emission, chunks) in enumerate(zip(factors.model.categoricals, block.chunks, strict=True)):
        asked = None if topics is None else read(topics, chunks.owner)
        by_chunk = _log_ratios(factors, index, counts.tables[index], chunks, asked)
        logits += emission.weight * chunks.by_unit(by_chunk, len(block.user))
    return logits + log_families(factors.model, factors.coefficients, block, topics)


def log_families(model: Model, coefficients: tuple[Array, ...], block: Block, topics: Array | None = None) -> Array:
    total = jnp.zeros(())
    for family, statistics, coefficient in zip(model.families, block.statistics, coefficients, strict=True):
        for statistic, by_topic in zip(statistics.T, coefficient, strict=True):
            total += family.weight * statistic[:, None] * (by_topic[None] if topics is None else read(by_topic, topics))
    return total


def _log_ratios(factors: Factors, index: int, table: Table, chunks: Chunks, topics: Array | None) -> Array:
    """One division and one logarithm per chunk, not per item."""
    prior_sum, width = factors.prior_sums[index], chunks.row.shape[1]
    scale = jnp.maximum(2.0**-24, 2.0**-30 / prior_sum)  # Keeps both products, and their ratio, within float32.

    def terms(row: Array, repeat: Array, position: Array) -> tuple[Array, Array]:
        count = at(table.counts, row, topics) + (read(factors.row_priors[index], row) + _floats(repeat))[:, None]
        total = (
            at(table.totals, group_of(row, factors.rows[index], table), topics)
            + (prior_sum + _floats(position))[:, None]
        )
        padding = row[:, None] == NOWHERE
        return jnp.where(padding, 1, count), jnp.where(padding, 1, total) * scale

    counts, totals = zip(*map(terms, chunks.row.T, chunks.repeat.T, chunks.position.T), strict=True)
    return log(reduce(lax.mul, counts) / reduce(lax.mul, totals)) + width * log(scale)


def _floats(whole: Array) -> Array:
    return whole.astype(jnp.float32)


def recount(rows: tuple[Rows, ...], counts: Counts, block: Block, topic: Array, change: int) -> Counts:
    """Add a block's units to the counts of their topics (+1), or take them out (-1)."""

    def changed(table: Table, rows: Rows, chunks: Chunks) -> Table:
        chosen = jnp.where(chunks.row == NOWHERE, NOWHERE, read(topic, chunks.owner)[:, None])
        return Table(
            add_to_cells(table.counts, chunks.row, chosen, change),
            add_to_cells(table.totals, group_of(chunks.row, rows, table), chosen, change),
        )

    mix = add_to_cells(counts.mix, block.user, topic, change)
    units = add(counts.units, jnp.where(topic == NOWHERE, NOWHERE, block.user), change)
    return Counts(mix, units, tuple(map(changed, counts.tables, rows, block.chunks)))
