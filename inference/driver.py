"""The loop that every engine runs in."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

State = TypeVar("State")

LONGEST_STRETCH = 256  # Steps between two returns to Python.
STRETCH_SECONDS = 0.5  # How long an observer, or Ctrl-C, should have to wait.

# A step is many operations on data that fits one core's cache, so splitting them among threads slows them down.
# Barriers must also survive until fusion, or XLA works out the same array once for each of its readers.
CPU_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,cse_barrier_expander",
}


class Run(NamedTuple, Generic[State]):
    """Where a run stands. `trace` is the engine's info with one entry per step so far, as NumPy arrays."""

    state: State
    trace: Any = None
    steps: int = 0

    @property
    def converged(self) -> bool:
        return self.steps > 0 and bool(np.all(self.trace.converged[-1]))


def drive(
    step: jax.tree_util.Partial,
    run: Run[State],
    *,
    steps: int,
    seed: int = 0,
    observe: Callable[[Run[State]], None] | None = None,
) -> Run[State]:
    """Continue `run` until it has made `steps` steps or its info says `converged`.

    `step(key, state) -> (state, info)` is pure, and `info` is a named tuple with a boolean `converged`.
    Data bound by `Partial` is an argument of the compiled loop, so other data of the same shape compiles nothing.
    Keys follow from the seed and the step number alone, so a run that is stopped and resumed gives the same result.
    `observe` is called about twice a second, for progress and checkpoints. The state's buffers are reused.
    """
    advance = compiled_loop(_platform(run.state))
    stretch = 1 if observe else LONGEST_STRETCH
    while run.steps < steps and not run.converged:
        started, stop = time.monotonic(), min(steps, run.steps + stretch)
        state, report = advance(step, run.state, np.uint32(seed), np.int32(run.steps), np.int32(stop))
        run = _extended(run, state, *jax.device_get(report))
        if observe:
            observe(run)
            fitting = int(stretch * STRETCH_SECONDS / max(time.monotonic() - started, 1e-6))
            # Processes have their own clocks, but must all be observed after the same steps.
            stretch = max(1, min(fitting, LONGEST_STRETCH)) if jax.process_count() == 1 else 1
    return run


def _platform(state: Any) -> str:
    leaf = jax.tree.leaves(state)[0]
    return next(iter(leaf.devices())).platform if isinstance(leaf, jax.Array) else jax.default_backend()


def _extended(run: Run[State], state: State, infos: Any, reached: int) -> Run[State]:
    trace = jax.tree.map(lambda info: info[: reached - run.steps], infos)
    if run.trace is not None:
        trace = jax.tree.map(lambda *parts: np.concatenate(parts), run.trace, trace)
    return Run(state, trace, int(reached))


@cache
def compiled_loop(platform: str) -> Callable[..., Any]:
    return jax.jit(_advance, donate_argnames="state", compiler_options=CPU_OPTIONS if platform == "cpu" else None)


def _advance(step: jax.tree_util.Partial, state: Any, seed: jax.Array, start: jax.Array, stop: jax.Array) -> Any:
    traced_once = jax.jit(step)
    key = jax.random.key(seed)
    _, info = jax.eval_shape(traced_once, key, state)
    infos = jax.tree.map(lambda leaf: jnp.zeros((LONGEST_STRETCH, *leaf.shape), leaf.dtype), info)

    def advance(carry: Any) -> Any:
        number, state, infos, _ = carry
        state, info = traced_once(jax.random.fold_in(key, number), state)
        infos = jax.tree.map(lambda column, entry: column.at[number - start].set(entry), infos, info)
        return number + 1, state, infos, jnp.all(info.converged)

    reached, state, infos, _ = jax.lax.while_loop(
        lambda carry: (carry[0] < stop) & ~carry[3], advance, (start, state, infos, jnp.bool(False))
    )
    return state, (infos, reached)
