"""Any declaration as a NumPyro model. The topics are summed out; the mixes and distributions are sample sites."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import Array
from jax.nn import logsumexp
from jax.typing import ArrayLike

from queryzoo.inference.blocks import Block
from queryzoo.inference.conditional import Parameters, log_families
from queryzoo.inference.devices import Devices
from queryzoo.inference.grouped import GroupedDirichlet
from queryzoo.inference.layout import lay_out
from queryzoo.inference.learning import initial_parameters
from queryzoo.inference.problem import Problem, Rows
from queryzoo.inference.sums import NOWHERE, add, read
from queryzoo.zoo.categorical import Categorical
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.model import Model
from queryzoo.zoo.observations import observe
from queryzoo.zoo.priors import SMALLEST

MIX = "topic_mix"


def program_of(model: Model, corpus: CorpusArrays) -> Callable[[], None]:
    """The model of this corpus, under the declared priors, as a function of no arguments."""
    problem = Problem.of(observe(model, corpus))
    [layout] = lay_out(problem, len(problem.units), 0, Devices.choose(count=1))
    sizes = [rows.groups for rows in problem.rows]
    parameters = initial_parameters(problem.observed)
    return partial(program, model, problem.rows, sizes, problem.users, parameters, layout.blocks.block(0))


def program(
    model: Model,
    rows: Sequence[Rows],
    groups: Sequence[int],
    users: int,
    parameters: Parameters,
    block: Block,
    *,
    blocks: ArrayLike = 1.0,
    shards: int = 1,
    temperature: ArrayLike = 1.0,
) -> None:
    """`block` stands for `blocks` like it, on one of `shards` devices that all share the topics."""
    with numpyro.plate("users", users):
        mix = numpyro.sample(MIX, dist.Dirichlet(parameters.mix_prior, validate_args=False))
    tables = []
    for emission, own_rows, own_groups, prior in zip(model.categoricals, rows, groups, parameters.priors, strict=True):
        with numpyro.handlers.scale(scale=1 / shards), numpyro.plate("topics", model.topics):
            tables.append(numpyro.sample(emission.name, prior_of(emission, own_rows, own_groups, prior)).T)
    families = [
        numpyro.param(each.name, value) for each, value in zip(model.families, parameters.families, strict=True)
    ]
    logits = log_joint(model, mix, tables, families, block)
    by_unit = jnp.where(block.real, temperature * logsumexp(logits / temperature, axis=1), 0)
    numpyro.factor("units", blocks * by_unit.sum())


def log_joint(model: Model, mix: Array, tables: Sequence[Array], families: Sequence[Any], block: Block) -> Array:
    """log p(a unit's topic and items) as [units, topics], from `mix[users, topics]` and `tables[rows, topics]`."""
    logits = jnp.log(read(mix, block.user))
    for emission, table, chunks in zip(model.categoricals, tables, block.chunks, strict=True):
        by_item = (jnp.where(row[:, None] == NOWHERE, 0, jnp.log(read(table, row))) for row in chunks.row.T)
        logits += emission.weight * chunks.by_unit(reduce(jnp.add, by_item), len(block.user))
    coefficients = tuple(each.coefficients(values).T for each, values in zip(model.families, families, strict=True))
    return logits + log_families(model, coefficients, block)


def prior_of(emission: Categorical, rows: Rows, groups: int, prior: Array) -> dist.Distribution:
    """One topic's prior over a table's rows. A conditional table gains a row per group, for all unobserved values."""
    observed = read(prior, rows.value)
    if emission.given is None:
        return dist.Dirichlet(observed, validate_args=False)
    rest = jnp.maximum(prior.sum() - add(jnp.zeros(groups), rows.group, observed), SMALLEST)
    return GroupedDirichlet(jnp.concatenate([observed, rest]), jnp.concatenate([rows.group, np.arange(groups)]), groups)
