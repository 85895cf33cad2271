"""Learning the priors and the families' parameters from the topics that a sweep draws."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from queryzoo.inference.blocks import Block
from queryzoo.inference.conditional import Counts, Factors, Parameters, group_of
from queryzoo.inference.layout import padded, roomy
from queryzoo.inference.processes import ALONE, Processes
from queryzoo.inference.sums import NOWHERE, add_rows, read, read_cells
from queryzoo.zoo.model import Model
from queryzoo.zoo.observations import Observations
from queryzoo.zoo.priors import Dirichlet


class Draws(NamedTuple):
    """The arguments of `Dirichlet.update`."""

    fresh: Array
    expected: Array

    def plus(self, prior: Dirichlet, entry: Array, fresh: Array, expected: Array) -> "Draws":
        if not prior.learn:
            return self
        fresh = jnp.where(entry == NOWHERE, 0, fresh)
        summed = self.fresh + fresh.sum() if prior.symmetric else add_rows(self.fresh, entry.ravel(), fresh.ravel())
        return Draws(summed, self.expected + jnp.where(entry == NOWHERE, 0, expected).sum())


class Evidence(NamedTuple):
    mix: Draws
    priors: tuple[Draws, ...]
    totals: tuple[Array, ...]  # [topics, F] for each family
    log_likelihood: Array
    units: Array


def initial_parameters(observed: Observations, processes: Processes = ALONE) -> Parameters:
    """The declared priors, padded with zeros, and families that do not yet tell topics apart."""
    model = observed.model
    priors = [
        emission.prior.initial(processes.total(np.bincount(emitted.value, minlength=max(emitted.size, 1))) + 1.0)
        for emission, emitted in zip(model.categoricals, observed.emitted, strict=True)
    ]
    return Parameters(
        model.prior.initial(1 / (np.arange(model.topics) + np.sqrt(model.topics))),
        tuple(padded(prior, roomy(len(prior))) for prior in priors),
        tuple(
            np.zeros(
                jax.eval_shape(family.update, np.zeros((model.topics, each.shape[1]), np.float32)).shape, np.float32
            )
            for family, each in zip(model.families, observed.statistics, strict=True)
        ),
    )


def no_evidence(model: Model, parameters: Parameters, block: Block) -> Evidence:
    def draws(prior: Dirichlet, values: Array) -> Draws:
        return Draws(jnp.zeros(() if prior.symmetric else values.shape, jnp.float32), jnp.float32(0))

    return Evidence(
        draws(model.prior, parameters.mix_prior),
        tuple(draws(each.prior, values) for each, values in zip(model.categoricals, parameters.priors, strict=True)),
        tuple(jnp.zeros((model.topics, each.shape[1]), jnp.float32) for each in block.statistics),
        jnp.float32(0),
        jnp.float32(0),
    )


def gather(evidence: Evidence, factors: Factors, counts: Counts, block: Block, topic: Array, logp: Array) -> Evidence:
    """Add what a block's topics say. `counts` leaves the block out, and `logp` is each unit's log probability."""

    def share(prior: Array, count: Array) -> Array:
        return prior / (prior + count.astype(jnp.float32))

    mix = evidence.mix.plus(
        factors.model.prior,
        topic,
        share(read(factors.mix_prior, topic), read_cells(counts.mix, block.user, topic)),
        share(factors.mix_prior.sum(), read(counts.units, block.user)),
    )
    priors = []
    for index, (table, rows, chunks) in enumerate(zip(counts.tables, factors.rows, block.chunks, strict=True)):
        chosen = read(topic, chunks.owner)[:, None]
        silent = chunks.row == NOWHERE
        if block.echoed is not None:  # A token that its own session predicts would make the prior too small for others.
            silent |= block.echoed[:, None]
        priors.append(
            evidence.priors[index].plus(
                factors.model.categoricals[index].prior,
                jnp.where(silent, NOWHERE, read(rows.value, chunks.row)),
                share(read(factors.row_priors[index], chunks.row), read_cells(table.counts, chunks.row, chosen)),
                share(factors.prior_sums[index], read_cells(table.totals, group_of(chunks.row, rows, table), chosen)),
            )
        )
    totals = [add_rows(total, topic, each) for total, each in zip(evidence.totals, block.statistics, strict=True)]
    log_likelihood = evidence.log_likelihood + jnp.where(block.real, logp, 0).sum()
    return Evidence(
        mix, tuple(priors), tuple(totals), log_likelihood, evidence.units + block.real.sum(dtype=jnp.float32)
    )


def learn(model: Model, parameters: Parameters, evidence: Evidence, slack: Array) -> Parameters:
    priors = zip(model.categoricals, parameters.priors, evidence.priors, strict=True)
    return Parameters(
        model.prior.update(parameters.mix_prior, *evidence.mix, slack),
        tuple(each.prior.update(values, *draws, slack) for each, values, draws in priors),
        tuple(each.update(total) for each, total in zip(model.families, evidence.totals, strict=True)),
    )
