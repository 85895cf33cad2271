"""Independent component analysis: each row of a matrix is a linear mix of independent sources."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import jax
import jax.numpy as jnp

from queryzoo.zoo.errors import QueryzooError


@dataclass(frozen=True)
class ICA:
    """x = A s, where the `components` entries of s are independent.

    With `tails="heavy"` every source has the density 1 / (π cosh s) of Bell and Sejnowski (1995), which suits sparse
    sources such as topics and speech. With `tails="any"` each has exp(-s²/2) cosh(s)^∓1, whichever fits it, so flat
    sources such as sine waves separate too (Lee, Girolami and Sejnowski 1999).
    `centre=False` keeps the origin where it is, for data such as text that lie on rays from it.
    """

    components: int
    tails: Literal["any", "heavy"] = "any"
    centre: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.components, Integral) or self.components < 1:
            raise QueryzooError(f"components must be a whole number of at least 1, not {self.components!r}.")
        if self.tails not in ("any", "heavy"):
            raise QueryzooError(f"tails must be 'any' or 'heavy', not {self.tails!r}.")


jax.tree_util.register_static(ICA)

_LOG_HEAVY_NORMALISER = 0.61954046  # log ∫ exp(-s²/2) / cosh(s) ds, by quadrature.
_LOG_FLAT_NORMALISER = (math.log(2 * math.pi) + 1) / 2


def log_density(model: ICA, sources: jax.Array, heavy: jax.Array) -> jax.Array:
    """log p(s) of each entry of `sources[component, sample]`; `heavy[component, 1]` says which have heavy tails."""
    log_cosh = jnp.logaddexp(sources, -sources) - math.log(2)
    if model.tails == "heavy":
        return -log_cosh - math.log(math.pi)
    return -(sources**2) / 2 - jnp.where(heavy, log_cosh + _LOG_HEAVY_NORMALISER, _LOG_FLAT_NORMALISER - log_cosh)


def score(model: ICA, sources: jax.Array, heavy: jax.Array) -> tuple[jax.Array, jax.Array]:
    """ψ(s) = -d log p(s) / ds, and its derivative."""
    tanh = jnp.tanh(sources)
    if model.tails == "heavy":
        return tanh, 1 - tanh**2
    sign = jnp.where(heavy, 1.0, -1.0)
    return sources + sign * tanh, 1 + sign * (1 - tanh**2)
