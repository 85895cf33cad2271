"""The variational guide, and its natural gradient.

The guide is a point for each user's mix and each topic's distributions: pseudo-counts, normalised. As a point in the
softmax basis, its optimum is the posterior mean given the expected counts, not the mode. The natural gradient of the
ELBO moves the pseudo-counts towards prior + expected counts, as stochastic collapsed variational Bayes does.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpyro
import optax
from jax import Array, lax
from numpyro.distributions import Delta

from queryzoo.inference.devices import Devices
from queryzoo.inference.problem import Rows
from queryzoo.inference.program import MIX
from queryzoo.inference.sums import add, read
from queryzoo.zoo.model import Model
from queryzoo.zoo.priors import SMALLEST

SITE = "pseudo_counts"


class PseudoCounts(NamedTuple):
    """The guide's parameters, priors included. A conditional table ends with a row per group, as in `prior_of`."""

    mix: Array  # [users, topics]
    tables: tuple[Array, ...]  # [rows, topics]

    def totals(self, rows: Sequence[Rows]) -> list[Array]:
        """Each table's sums, [groups, topics]."""
        return [
            table.sum(axis=0, keepdims=True)
            if len(table) == len(each.group)
            else add(table[len(each.group) :], each.group, table[: len(each.group)])
            for table, each in zip(self.tables, rows, strict=True)
        ]

    def point(self, rows: Sequence[Rows]) -> tuple[Array, list[Array]]:
        """The mixes and the tables. Normalisers are held fixed, so that the gradient holds the expected counts."""
        fixed = lax.stop_gradient(self)
        tables = [
            table / (total if len(total) == 1 else jnp.concatenate([read(total, each.group), total]))
            for table, total, each in zip(self.tables, fixed.totals(rows), rows, strict=True)
        ]
        return self.mix / fixed.mix.sum(axis=1, keepdims=True), tables


def guide(model: Model, rows: Sequence[Rows], initial: PseudoCounts, shards: int) -> None:
    def point(site: str, value: Array) -> None:
        numpyro.sample(site, Delta(value, -jnp.log(value).sum(axis=1), event_dim=1, validate_args=False))

    mix, tables = numpyro.param(SITE, initial).point(rows)
    point(MIX, mix)
    with numpyro.handlers.scale(scale=1 / shards):
        for emission, table in zip(model.categoricals, tables, strict=True):
            point(emission.name, table.T)


def natural_gradient(devices: Devices) -> optax.GradientTransformation:
    """From the loss's gradient to how far the pseudo-counts lie above their target, pseudo-counts × ∇ELBO."""

    def excess(gradient: Array, counts: Array) -> Array:
        return counts - jnp.maximum(-gradient * counts, SMALLEST)

    def update(gradients: Any, parameters: Any) -> Any:
        mix, tables = gradients[SITE]
        return jax.tree.map(excess, {SITE: PseudoCounts(mix, devices.sum(tables))}, parameters)

    return optax.stateless(update)
