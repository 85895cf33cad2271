"""What the engines for topic models have in common: their interface, and the schedule of a fit."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from queryzoo.inference.conditional import Parameters
from queryzoo.inference.devices import Devices
from queryzoo.inference.layout import Layout, roomy
from queryzoo.inference.problem import Problem
from queryzoo.zoo.checks import check_count, check_positive
from queryzoo.zoo.errors import QueryzooError

LEAST_UNITS = 2**17  # For each device.
EXCHANGE_BYTES = 20  # For each cell: the counts, the others' part of them, and three arrays while they are summed.
SPARE_BYTES = 4 * 10**9


class Info(NamedTuple):
    """One sweep's diagnostics."""

    log_likelihood: Array  # Per unit, of its items and its drawn topic, given the other units.
    temperature: Array
    converged: Array  # The schedule has ended.


class Start(NamedTuple):
    topic: NDArray | None  # For each unit. None is an empty start.
    parameters: Parameters
    warm: bool  # Whether these come from an earlier fit, whose topics must keep their numbers.


class Schedule(NamedTuple):
    """The temperature falls to 1 by the last sweep, and samples are spread evenly over the second half."""

    sweeps: Any
    hottest: Any
    gap: Any  # Sweeps between samples.

    @classmethod
    def of(cls, sweeps: int, hottest: float, samples: int) -> "Schedule":
        return cls(np.int32(sweeps), np.float32(hottest), np.int32(max(1, round(sweeps / 2 / samples))))

    def temperature(self, sweep: Array) -> Array:
        left = (self.sweeps - 1 - sweep).astype(jnp.float32) / jnp.maximum(self.sweeps - 1, 1).astype(jnp.float32)
        return 1 + (self.hottest - 1) * left * jnp.sqrt(left)

    def slack(self, sweep: Array) -> Array:
        """How far priors may rise. A hot chain looks like noise, and priors that large would keep it so for good."""
        heat = self.temperature(sweep) - 1
        return jnp.where(heat > 0, ((self.hottest - 1) / heat) ** 2, jnp.inf)

    def record(self, samples: Array, sweep: Array, topic: Array) -> Array:
        """Keep the latest samples first. Each slot is written until the sweep that it is meant for."""
        slot = jnp.minimum((self.sweeps - 1 - sweep) // self.gap, len(samples) - 1)
        return jax.lax.dynamic_update_index_in_dim(samples, topic.astype(samples.dtype), slot, 0)

    def info(self, sweep: Array, log_likelihood: Array) -> Info:
        return Info(log_likelihood, self.temperature(sweep), sweep + 1 >= self.sweeps)

    def recorded(self, samples: int) -> int:
        """How many slots hold samples from the second half."""
        return int(min(samples, self.sweeps // 2 // self.gap + 1))


class Plan(NamedTuple):
    """An engine bound to its data. Its state has `samples`, as [samples, slots], and `parameters`."""

    step: jax.tree_util.Partial
    state: Any
    schedule: Schedule
    placed: Sequence[tuple[NDArray, NDArray]]  # For each device of this process, its units and their slots.

    @classmethod
    def of(
        cls, step: Any, data: list[Any], states: list[Any], schedule: Schedule, layouts: Sequence[Layout], on: Devices
    ) -> "Plan":
        """From each device's data and state."""
        return cls(on.bind(step, data), on.put(states), schedule, [(each.problem.units, each.slot) for each in layouts])


class Engine(Protocol):
    def plan(self, problem: Problem, start: Start, seed: int, devices: Devices) -> Plan: ...

    def memory(self, problem: Problem, devices: Devices) -> int:
        """Roughly how many bytes a fit needs on each device."""

    def work(self, problem: Problem, devices: Devices) -> int:
        """Roughly how many cells of the tables are read between two exchanges among devices."""


def worthwhile(devices: Devices, engine: Engine, problem: Problem) -> Devices:
    """Unless the user counted them, no more devices than gain: each copies and exchanges all the tables."""
    if devices.counted:
        return devices
    cells = shared_cells(problem)
    count = min(problem.size.units // LEAST_UNITS, engine.work(problem, devices) // (5 * cells))
    count //= problem.processes.among
    if devices.platform == "cpu":  # Its devices share one memory.
        count = min(count, SPARE_BYTES // (EXCHANGE_BYTES * cells))
    return devices.at_most(max(count, 1))


def check_schedule(sweeps: int | None, temperature: float | None, samples: int | None) -> None:
    for name, value in (("The number of sweeps", sweeps), ("The number of samples", samples)):
        if value is not None:
            check_count(name, value, most=10**7)
    if temperature is not None:
        check_positive("The temperature", temperature)
        if temperature < 1:
            raise QueryzooError(f"The temperature starts at 1 or more, not {temperature}.")


def usual_samples(problem: Problem) -> int:
    if problem.size.units > 2**22:
        return 4
    return 16 if problem.observed.model.unit == "session" else 32


def usual_sweeps(problem: Problem, base: int) -> int:
    """`base` for a log of 100,000 sessions. Sweeps of a small log are cheap, and a large one needs fewer."""
    return int(base * np.clip(2 ** round(np.log2(1e5 / problem.size.sessions) / 4), 0.5, 4))


def items_per_unit(problem: Problem) -> float:
    """The more that a unit emits, the higher the temperature at which it settles in a topic."""
    weights = [each.weight for each in problem.observed.model.categoricals]
    return float(np.dot(weights, problem.size.items)) / problem.size.units


def shared_cells(problem: Problem) -> int:
    """Of the tables that every device holds."""
    return sum(roomy(len(each.value)) + roomy(each.groups) for each in problem.rows) * problem.observed.model.topics


def mix_cells(problem: Problem, devices: Devices) -> int:
    return roomy(problem.size.users // devices.count) * problem.observed.model.topics


def data_bytes(problem: Problem, samples: int, devices: Devices) -> int:
    """The blocks, with the host's copy and scratch, and the samples."""
    statistics = sum(each.shape[1] for each in problem.observed.statistics)
    return (48 * sum(problem.size.items) + (24 + 8 * statistics + 4 * samples) * problem.size.units) // devices.count
