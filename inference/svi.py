"""Stochastic variational inference by NumPyro, on minibatches, for every declaration."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import optax
from jax import Array, lax
from numpy.typing import NDArray

from queryzoo.inference import engine
from queryzoo.inference.blocks import Blocks
from queryzoo.inference.conditional import Counts, Factors, Parameters, Table, recount
from queryzoo.inference.devices import Devices
from queryzoo.inference.draw import draw, random_bits
from queryzoo.inference.engine import Info, Plan, Schedule, Start
from queryzoo.inference.guide import SITE, PseudoCounts, guide, natural_gradient
from queryzoo.inference.layout import Layout, lay_out
from queryzoo.inference.learning import Evidence, gather, learn, no_evidence
from queryzoo.inference.problem import Problem, Rows
from queryzoo.inference.program import log_joint, prior_of, program
from queryzoo.inference.sums import NOWHERE
from queryzoo.zoo.checks import check_count, check_positive
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.model import Model

KEPT_PER_SWEEP = 0.002  # By default, the share of the pseudo-counts that outlasts a sweep.
NOISE = 0.1  # How much of each count starts in a random topic. The rest starts evenly in all.


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class SVIData:
    model: Model
    devices: Devices
    blocks: Blocks
    rows: tuple[Rows, ...]
    schedule: Schedule
    step_size: Any
    groups: tuple[int, ...] = field(metadata={"static": True})


class SVIState(NamedTuple):
    counts: PseudoCounts
    parameters: Parameters
    samples: Array
    sweep: Array


def init(layouts: Sequence[Layout], start: Start, samples: int) -> list[SVIState]:
    """Each device's state. All start from the same tables."""
    problem = layouts[0].problem
    lengths = [problem.users, *(size for rows in problem.rows for size in (len(rows.value), rows.groups))]
    own = [each.problem.tally(start.topic, lengths) for each in layouts]
    tallies = [problem.processes.total(sum(parts)) for parts in list(zip(*own, strict=True))[1::2]]

    def softened(tally: NDArray) -> NDArray:
        counts = tally.astype(np.float32)
        return counts if start.warm else NOISE * counts + (1 - NOISE) * counts.mean(axis=1, keepdims=True)

    tables = []
    for emission, rows, tally, prior in zip(
        problem.observed.model.categoricals, problem.rows, tallies, start.parameters.priors, strict=True
    ):
        concentration = np.asarray(prior_of(emission, rows, rows.groups, prior).concentration)
        tables.append(np.pad(softened(tally), [(0, len(concentration) - len(tally)), (0, 0)]) + concentration[:, None])
    unfilled: Any = np.zeros((samples, len(layouts[0].blocks.joined.user)), np.int16), np.int32(0)
    counts: Any = [(softened(mix) + start.parameters.mix_prior, tuple(tables)) for mix, *_ in own]
    return [SVIState(PseudoCounts(*each), start.parameters, *unfilled) for each in counts]


def step(data: SVIData, key: Array, state: SVIState) -> tuple[SVIState, Info]:
    """One epoch. Before its update, each minibatch draws topics: they are the samples, and teach the parameters."""
    model, blocks, shards, size = data.model, data.blocks, data.devices.count, data.blocks.shape.units
    temperature = data.schedule.temperature(state.sweep)
    optimiser = optax.chain(natural_gradient(data.devices), optax.sgd(data.step_size))
    bound = partial(program, model, data.rows, data.groups, len(state.counts.mix), state.parameters)

    def visit(index: Array, carry: tuple[PseudoCounts, Array, Array]) -> tuple[PseudoCounts, Array, Array]:
        (counts, topics, logp), block = carry, blocks.block(index)
        logits = log_joint(model, *counts.point(data.rows), state.parameters.families, block)
        drawn, logit = draw(logits, 1 / temperature, *random_bits(key, index * size + jnp.arange(size), 1))
        topics = blocks.with_units(topics, index, jnp.where(block.real, drawn, NOWHERE))

        minibatch = partial(bound, block, blocks=blocks.number.astype(float), shards=shards, temperature=temperature)
        svi = numpyro.infer.SVI(
            numpyro.handlers.block(minibatch, hide=[each.name for each in model.families]),  # They have `update`.
            partial(guide, model, data.rows, counts, shards),
            optimiser,
            numpyro.infer.Trace_ELBO(),
        )
        updated, _ = svi.update(svi.init(key))  # The optimiser has no state beside the pseudo-counts.
        return svi.get_params(updated)[SITE], topics, blocks.with_units(logp, index, logit)

    slots = len(blocks.joined.user)
    start = state.counts, jnp.full(slots, NOWHERE), jnp.zeros(slots, jnp.float32)
    counts, topic, logp = lax.fori_loop(0, blocks.number, visit, start)
    evidence = data.devices.sum(_evidence(data, state, topic, logp))
    samples = data.schedule.record(state.samples, state.sweep, topic)
    info = data.schedule.info(state.sweep, evidence.log_likelihood / evidence.units)
    return SVIState(
        counts, learn(model, state.parameters, evidence, data.schedule.slack(state.sweep)), samples, state.sweep + 1
    ), info


def _evidence(data: SVIData, state: SVIState, topic: Array, logp: Array) -> Evidence:
    """From counts of the drawn topics. Pseudo-counts cannot leave a unit out, and would drive the priors to zero."""
    blocks, factors = data.blocks, Factors.of(data.model, data.rows, state.parameters)

    def zeros(rows: int) -> Array:
        return jnp.zeros((rows, data.model.topics), jnp.int32)

    def counted(index: Array, counts: Counts, change: int = 1) -> Counts:
        return recount(data.rows, counts, blocks.block(index), blocks.units(topic, index), change)

    def left_out(index: Array, evidence: Evidence) -> Evidence:
        drawn = blocks.units(topic, index), blocks.units(logp, index)
        return gather(evidence, factors, counted(index, counts, -1), blocks.block(index), *drawn)

    tables = [Table(zeros(len(rows.value)), zeros(groups)) for rows, groups in zip(data.rows, data.groups, strict=True)]
    mix = zeros(len(state.counts.mix))
    counts = lax.fori_loop(0, blocks.number, counted, Counts(mix, mix[:, 0], tuple(tables)))
    counts = counts._replace(tables=data.devices.sum(counts.tables))
    return lax.fori_loop(0, blocks.number, left_out, no_evidence(data.model, state.parameters, blocks.joined))


@dataclass(frozen=True)
class SVI:
    """Stochastic variational inference with a point guide, tempered. Whatever is left out follows the corpus.

    Args:
        sweeps: Epochs.
        batch: Units in a minibatch.
        step_size: The share of the way to a minibatch's target that one natural-gradient step goes.
        temperature: Where the temperature starts. It falls to 1 by the last sweep.
        samples: Draws of every unit's topic that make up the result, from the second half of the sweeps.
    """

    sweeps: int | None = None
    batch: int | None = None
    step_size: float | None = None
    temperature: float | None = None
    samples: int | None = None

    def __post_init__(self) -> None:
        engine.check_schedule(self.sweeps, self.temperature, self.samples)
        if self.batch is not None:
            check_count("The batch size", self.batch)
        if self.step_size is not None:
            check_positive("The step size", self.step_size)
            if self.step_size > 1:
                raise QueryzooError(f"The step size is at most 1, not {self.step_size}.")

    def plan(self, problem: Problem, start: Start, seed: int, devices: Devices) -> Plan:
        model, samples = problem.observed.model, self.samples or engine.usual_samples(problem)
        sweeps = engine.usual_sweeps(problem, (32 if model.unit == "session" else 64) // (2 if start.warm else 1))
        hottest = 1.0 if start.warm else min(0.7 + 0.5 * max(engine.items_per_unit(problem), 1), 4.0)
        schedule = Schedule.of(self.sweeps or sweeps, self.temperature or hottest, samples)
        if start.topic is None:
            start = start._replace(topic=problem.random_topics(seed))
        layouts = lay_out(problem, self._batch(problem, devices), seed, devices)
        step_size = np.float32(self.step_size or 1 - KEPT_PER_SWEEP ** (1 / layouts[0].blocks.number))
        groups = tuple(each.groups for each in problem.rows)
        data = [SVIData(model, devices, each.blocks, problem.rows, schedule, step_size, groups) for each in layouts]
        return Plan.of(step, data, init(layouts, start, samples), schedule, layouts, devices)

    def memory(self, problem: Problem, devices: Devices) -> int:
        scratch = 16 * (2 + engine.items_per_unit(problem)) * self._batch(problem, devices)
        data = engine.data_bytes(problem, self.samples or engine.usual_samples(problem), devices)
        cells = engine.shared_cells(problem) + engine.mix_cells(problem, devices)
        return 32 * cells + int(scratch) * problem.observed.model.topics + data

    def work(self, problem: Problem, devices: Devices) -> int:
        share = self._batch(problem, devices) * devices.count / problem.size.units
        return int(share * sum(problem.size.items)) * problem.observed.model.topics

    def _batch(self, problem: Problem, devices: Devices) -> int:
        """An eighth of the units. Each step passes over all parameters, so a batch may grow as large as they are."""
        rows = sum(len(each.value) for each in problem.rows) + problem.size.users // devices.count
        usual = min(-(-problem.size.units // devices.count // 8), max(2**16, rows // 2))
        return min(self.batch or usual, problem.size.units)
