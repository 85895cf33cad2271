"""Collapsed Gibbs sampling in blocks, for every declaration."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from queryzoo.inference import engine
from queryzoo.inference.blocks import Blocks
from queryzoo.inference.candidates import Postings, Sources, resample
from queryzoo.inference.conditional import Counts, Factors, Parameters, Table, log_conditional, recount
from queryzoo.inference.devices import Devices
from queryzoo.inference.draw import draw, random_bits
from queryzoo.inference.engine import Info, Plan, Schedule, Start
from queryzoo.inference.layout import Layout, lay_out, padded, roomy
from queryzoo.inference.learning import Evidence, gather, learn, no_evidence
from queryzoo.inference.problem import Problem, Rows
from queryzoo.inference.sums import NOWHERE, read
from queryzoo.zoo.checks import check_count
from queryzoo.zoo.model import Model

SWEEPS = {"session": (64, 192), "token": (160, 960)}  # With all topics, and with candidates.


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class GibbsData:
    model: Model
    devices: Devices
    blocks: Blocks
    rows: tuple[Rows, ...]
    schedule: Schedule
    postings: Postings | None
    candidates: int = field(metadata={"static": True})


class GibbsState(NamedTuple):
    topic: Array  # [slots]
    counts: Counts
    others: tuple[Table, ...] | None  # The part of the counts that is other devices'.
    parameters: Parameters
    samples: Array
    sweep: Array


def init(layout: Layout, start: Start, samples: int, devices: Devices) -> GibbsState:
    part = layout.problem
    lengths = [roomy(part.users), *(roomy(size) for rows in part.rows for size in (len(rows.value), rows.groups))]
    mix, *tallies = part.tally(start.topic, lengths)
    tables: Any = tuple(map(Table, tallies[::2], tallies[1::2]))
    topic = layout.spread(NOWHERE if start.topic is None else start.topic[part.units])
    units = np.zeros(len(mix), np.int32) if start.topic is None else mix.sum(axis=1, dtype=np.int32)
    others = jax.tree.map(lambda table: np.zeros(table.shape, np.int32), tables) if devices.count > 1 else None
    state: Any = topic, Counts(mix, units, tables), others, start.parameters  # type: ignore[arg-type]
    return GibbsState(*state, np.zeros((samples, len(topic)), np.int16), np.int32(0))  # type: ignore[call-arg]


def step(data: GibbsData, key: Array, state: GibbsState) -> tuple[GibbsState, Info]:
    """One sweep. Each block in turn leaves the counts, draws its units' topics at once, and returns."""
    blocks, size = data.blocks, data.blocks.shape.units
    factors = Factors.of(data.model, data.rows, state.parameters)
    coolness = 1 / data.schedule.temperature(state.sweep)
    counts, others = _exchange(data.devices, state.counts, state.others)

    def visit(index: Array, carry: tuple[Array, Counts, Array, Evidence]) -> tuple[Array, Counts, Array, Evidence]:
        topics, counts, drawn, evidence = carry
        # The previous block returns only now: with every write before every read, XLA updates the tables in place.
        previous = jnp.where(index > 0, index - 1, blocks.number)
        topics = blocks.with_units(topics, previous, drawn)
        counts = recount(data.rows, counts, blocks.block(previous), drawn, +1)

        block, present = blocks.block(index), blocks.units(topics, index)
        counts = recount(data.rows, counts, block, present, -1)
        bits = random_bits(key, index * size + jnp.arange(size), 1 + data.candidates)
        if data.postings is None:
            drawn, logit = draw(log_conditional(factors, counts, block), coolness, bits[0])
        else:
            sources = Sources(data.postings, topics, index * size, others and others[0].counts)
            drawn, logit = resample(sources, factors, counts, block, present, coolness, bits)
        drawn = jnp.where(block.real, drawn, NOWHERE)
        logp = logit - jnp.log(read(counts.units, block.user).astype(jnp.float32) + factors.mix_prior.sum())
        return topics, counts, drawn, gather(evidence, factors, counts, block, drawn, logp)

    start = state.topic, counts, jnp.full(size, NOWHERE), no_evidence(data.model, state.parameters, blocks.joined)
    topic, counts, _, evidence = lax.fori_loop(0, blocks.number + 1, visit, start)
    evidence = data.devices.sum(evidence)
    parameters = learn(data.model, state.parameters, evidence, data.schedule.slack(state.sweep))
    samples = data.schedule.record(state.samples, state.sweep, topic)
    info = data.schedule.info(state.sweep, evidence.log_likelihood / evidence.units)
    return GibbsState(topic, counts, others, parameters, samples, state.sweep + 1), info


def _exchange(devices: Devices, counts: Counts, others: Any) -> tuple[Counts, Any]:
    """Bring in the other devices' last sweep. A user's counts stay on one device."""
    if others is None:
        return counts, None
    own = jax.tree.map(jnp.subtract, counts.tables, others)
    everyone = devices.sum(own)
    return counts._replace(tables=everyone), jax.tree.map(jnp.subtract, everyone, own)


def _first_topics(problem: Problem, candidates: int, seed: int) -> NDArray | None:
    """With topics about as many as users, a user's own is a fair guess, which a sampler is slow to find.

    With fewer topics, the first sweep does better by filling empty counts. Candidates cannot: they are others' topics.
    """
    users, topics = problem.size.users, problem.observed.model.topics
    if topics <= 4 * users and (candidates or users <= 4 * topics):
        return problem.topics_by_user()
    return problem.random_topics(seed) if candidates else None


@dataclass(frozen=True)
class Gibbs:
    """Collapsed Gibbs sampling (Griffiths and Steyvers 2004), tempered. Whatever is left out follows the corpus.

    Args:
        sweeps: Passes over the corpus.
        block: Units that draw their topics at once. With 1, the sampler is exact.
        candidates: Topics that a unit tries beside its present one. With 0 it weighs all topics.
        temperature: Where the temperature starts. It falls to 1 by the last sweep.
        samples: States that predictions are averaged over, from the second half of the sweeps.
    """

    sweeps: int | None = None
    block: int | None = None
    candidates: int | None = None
    temperature: float | None = None
    samples: int | None = None

    def __post_init__(self) -> None:
        engine.check_schedule(self.sweeps, self.temperature, self.samples)
        if self.block is not None:
            check_count("The block size", self.block)
        if self.candidates is not None:
            check_count("The number of candidates", self.candidates, least=0, most=15)

    def plan(self, problem: Problem, start: Start, seed: int, devices: Devices) -> Plan:
        model, candidates = problem.observed.model, self._candidates(problem, devices)
        samples = self.samples or engine.usual_samples(problem)
        sweeps = engine.usual_sweeps(problem, SWEEPS[model.unit][candidates > 0])
        heat = float(np.clip(0.8 * engine.items_per_unit(problem) - 0.3, 0.65, 4)) * (0.65 if candidates else 1)
        hottest = 1.0 if start.warm else 1 + heat
        schedule = Schedule.of(self.sweeps or sweeps // (2 if start.warm else 1), self.temperature or hottest, samples)
        if start.topic is None:
            start = start._replace(topic=_first_topics(problem, candidates, seed))
        layouts = lay_out(problem, self._block(problem, devices), seed, devices)
        rows = jax.tree.map(lambda values: padded(values, roomy(len(values))), problem.rows)
        data = [
            GibbsData(
                model, devices, each.blocks, rows, schedule, Postings.of(each) if candidates else None, candidates
            )
            for each in layouts
        ]
        states = [init(each, start, samples, devices) for each in layouts]
        return Plan.of(step, data, states, schedule, layouts, devices)

    def memory(self, problem: Problem, devices: Devices) -> int:
        scratch = 32 * self._block(problem, devices) * self._breadth(problem, devices)
        shared = (4 if devices.count == 1 else engine.EXCHANGE_BYTES) * engine.shared_cells(problem)
        data = engine.data_bytes(problem, self.samples or engine.usual_samples(problem), devices)
        return shared + 4 * engine.mix_cells(problem, devices) + scratch + data

    def work(self, problem: Problem, devices: Devices) -> int:
        return sum(problem.size.items) * self._breadth(problem, devices)

    def _breadth(self, problem: Problem, devices: Devices) -> int:
        """The topics that a unit weighs. A candidate is a scattered read, and costs as much as 32 in a row."""
        return 32 * self._candidates(problem, devices) or problem.observed.model.topics

    def _candidates(self, problem: Problem, devices: Devices) -> int:
        """Candidates need several times the sweeps, which pays once topics are many."""
        if self.candidates is not None:
            return self.candidates
        model = problem.observed.model
        if model.topics <= (512 if devices.platform == "cpu" and model.unit == "session" else 256):
            return 0
        return 3 if model.unit == "session" else 2

    def _block(self, problem: Problem, devices: Devices) -> int:
        """At most a fiftieth of the units, and on a CPU no more than its cache holds."""
        cells = 2**16 if devices.platform == "cpu" else 2**26
        fitting = cells // (32 if self._candidates(problem, devices) else min(problem.observed.model.topics, 256))
        usual = 1 << max(min(fitting, problem.size.units // devices.count // 50), 1).bit_length() - 1
        return min(self.block or usual, problem.size.units)
