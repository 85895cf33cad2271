"""Infomax ICA by natural gradient (Bell and Sejnowski 1995; Amari, Cichocki and Yang 1996).

The engine maximises log |det W| + mean log p(W x) over the unmixing matrix W. The paper's step, μ (I - ψ(S) Sᵀ / N) W,
needs hundreds of steps; dividing it by an approximate Hessian (Ablin, Cardoso and Gramfort 2018) needs tens.
"""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from queryzoo.inference.driver import Run, drive
from queryzoo.zoo.ica import ICA, log_density, score

LEAST_CURVATURE = 0.05  # Keeps steps finite between two sources that both look Gaussian.


class Signals(NamedTuple):
    """Whitened data `values[component, sample]`, padded with zeros past `components` and `samples`."""

    values: jax.Array
    components: jax.Array
    samples: jax.Array

    def mean(self, entries: jax.Array) -> jax.Array:
        """Each component's mean over the real samples, as a column."""
        real = jnp.arange(entries.shape[1]) < self.samples
        return jnp.sum(entries, axis=1, where=real[None], keepdims=True) / self.samples

    @property
    def real(self) -> jax.Array:
        """A column that is false for the components that are padding."""
        return (jnp.arange(len(self.values)) < self.components)[:, None]


class State(NamedTuple):
    unmixing: jax.Array


class Info(NamedTuple):
    """The mean log-likelihood and the largest entry of the relative gradient, both before the step."""

    log_likelihood: jax.Array
    gradient: jax.Array
    converged: jax.Array


def log_likelihood(model: ICA, signals: Signals, unmixing: jax.Array, heavy: jax.Array) -> jax.Array:
    """Equation 4 of the paper, corrected and per sample: log |det W| + mean Σ log p(s)."""
    densities = signals.mean(log_density(model, unmixing @ signals.values, heavy))
    return jnp.linalg.slogdet(unmixing)[1] + jnp.sum(densities, where=signals.real)


def relative_gradient(model: ICA, signals: Signals, sources: jax.Array, heavy: jax.Array) -> jax.Array:
    """The gradient of the negative log-likelihood in E, where W becomes (I + E) W: mean ψ(s) sᵀ - I."""
    psi, _ = score(model, sources, heavy)
    return psi @ sources.T / signals.samples - jnp.diag(jnp.where(signals.real[:, 0], 1.0, 0.0))


def scale_by_curvature(curvature: jax.Array) -> optax.GradientTransformation:
    """Newton's step where entry (i, j) has the given curvature and is coupled to entry (j, i) alone, by 1."""
    smallest_eigenvalue = (curvature + curvature.T - jnp.hypot(curvature - curvature.T, 2)) / 2
    lifted = curvature + jnp.maximum(LEAST_CURVATURE - smallest_eigenvalue, 0)

    def solve(gradient: jax.Array, _: object) -> jax.Array:
        pairs = (lifted.T * gradient - gradient.T) / (lifted * lifted.T - 1)
        return jnp.where(jnp.eye(len(gradient), dtype=bool), gradient / (curvature + 1), pairs)

    return optax.stateless(solve)


def natural() -> optax.GradientTransformation:
    """Turn a relative change E into the change E W of the parameters."""
    return optax.stateless(jnp.matmul)


def init(components: int) -> State:
    """W starts as the identity, as in the paper."""
    return State(jax.device_put(np.eye(components, dtype=np.float32)))


def step(model: ICA, signals: Signals, tolerance: float, key: jax.Array, state: State) -> tuple[State, Info]:
    """One preconditioned natural-gradient step, halved until the likelihood rises. It draws nothing from `key`."""
    with jax.default_matmul_precision("highest"):
        sources = state.unmixing @ signals.values
        heavy = has_heavy_tails(signals, sources)
        gradient = relative_gradient(model, signals, sources, heavy)
        curvature = score(model, sources, heavy)[1] @ (sources**2).T / signals.samples

        def loss(unmixing: jax.Array) -> jax.Array:
            return -log_likelihood(model, signals, unmixing, heavy)

        optimiser = optax.chain(
            scale_by_curvature(curvature),
            optax.clip_by_global_norm(2.0),
            natural(),
            optax.scale(-1.0),
            # With no slope asked for, a step only has to lose less than float32 can tell.
            optax.scale_by_backtracking_linesearch(10, slope_rtol=0.0, decrease_factor=0.5, atol=1e-5),
        )
        value = loss(state.unmixing)
        updates, _ = optimiser.update(
            gradient, optimiser.init(state.unmixing), state.unmixing, value=value, grad=gradient, value_fn=loss
        )
    largest = jnp.max(jnp.abs(gradient))
    return State(state.unmixing + updates), Info(-value, largest, largest < tolerance)


def has_heavy_tails(signals: Signals, sources: jax.Array) -> jax.Array:
    """The sign test of extended infomax, mean sech²(s) · mean s² > mean s tanh(s), for each component."""
    tanh = jnp.tanh(sources)
    return signals.mean(1 - tanh**2) * signals.mean(sources**2) >= signals.mean(sources * tanh)


def unmix(
    model: ICA, whitened: np.ndarray, *, shape: tuple[int, int] | None = None, steps: int = 500, tolerance: float = 1e-4
) -> tuple[np.ndarray, Run[State]]:
    """The unmixing matrix of `whitened[component, sample]`, with each source flipped to positive skew, and its run.

    Calls that pad to the same `shape` share one compilation.
    """
    components, samples = whitened.shape
    values = np.zeros(shape or whitened.shape, np.float32)
    values[:components, :samples] = whitened
    signals = Signals(values, np.int32(components), np.float32(samples))  # type: ignore[arg-type]
    padded = replace(model, components=len(values))
    run = drive(jax.tree_util.Partial(step, padded, signals, tolerance), Run(init(len(values))), steps=steps)
    unmixing = np.asarray(run.state.unmixing, float)[:components, :components]
    sources = unmixing @ whitened
    return unmixing * np.where((sources * sources * sources).sum(1, keepdims=True) < 0, -1, 1), run
