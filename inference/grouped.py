"""Many Dirichlet distributions of different sizes in one vector, so that a conditional table stays sparse in NumPyro.

Entries with the same `group` sum to 1. The last `groups` entries are one of each group, in order.
"""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import gammaln
from numpyro.distributions import Distribution, constraints
from numpyro.distributions.transforms import Transform, biject_to


def group_sums(values: Array, group: Array, groups: int) -> Array:
    """Sum the last axis by group."""
    return jnp.moveaxis(jax.ops.segment_sum(jnp.moveaxis(values, -1, 0), group, groups), 0, -1)


def _normalised(logits: Array, group: Array, groups: int) -> Array:
    top = jnp.moveaxis(jax.ops.segment_max(jnp.moveaxis(logits, -1, 0), group, groups), 0, -1)
    weights = jnp.exp(logits - jax.lax.stop_gradient(top)[..., group])
    return jnp.maximum(weights / group_sums(weights, group, groups)[..., group], jnp.finfo(weights.dtype).tiny)


class _Grouped:
    def __init__(self, group: Array, groups: int) -> None:
        self.group, self.groups = group, groups

    def tree_flatten(self) -> Any:
        return (self.group,), (("group",), {"groups": self.groups})


class Simplices(_Grouped, constraints.Constraint):
    event_dim = 1

    def __call__(self, value: Array) -> Array:
        return (value >= 0).all(axis=-1) & (jnp.abs(group_sums(value, self.group, self.groups) - 1) < 1e-4).all(axis=-1)

    def feasible_like(self, prototype: Array) -> Array:
        return _normalised(jnp.zeros_like(prototype), self.group, self.groups)


class GroupedSoftmax(_Grouped, Transform):
    """From free logits to probabilities. Each group's last entry has the logit 0."""

    domain = constraints.real_vector

    @property
    def codomain(self) -> Simplices:
        return Simplices(self.group, self.groups)

    def __call__(self, x: Any) -> Array:
        return _normalised(jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, self.groups)]), self.group, self.groups)

    def _inverse(self, y: Any) -> Array:
        logits = jnp.log(y)
        return (logits - logits[..., -self.groups :][..., self.group])[..., : -self.groups]

    def log_abs_det_jacobian(self, x: Any, y: Any, intermediates: Any = None) -> Array:
        return jnp.log(y).sum(axis=-1)

    def forward_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], shape[-1] + self.groups)

    def inverse_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], shape[-1] - self.groups)


biject_to.register(Simplices, lambda support: GroupedSoftmax(support.group, support.groups))


class GroupedDirichlet(Distribution):
    arg_constraints: ClassVar = {"concentration": constraints.independent(constraints.positive, 1)}
    pytree_data_fields = ("concentration", "group")
    pytree_aux_fields = ("groups",)

    def __init__(self, concentration: Array, group: Array, groups: int) -> None:
        self.concentration, self.group, self.groups = concentration, group, groups
        super().__init__(event_shape=concentration.shape, validate_args=False)

    @constraints.dependent_property(is_discrete=False, event_dim=1)
    def support(self) -> Simplices:
        return Simplices(self.group, self.groups)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        logits = jax.random.loggamma(key, self.concentration, (*sample_shape, *self.event_shape))
        return _normalised(logits, self.group, self.groups)

    def log_prob(self, value: Any, intermediates: Any = None) -> Array:
        totals = group_sums(self.concentration, self.group, self.groups)
        normaliser = gammaln(self.concentration).sum() - gammaln(totals).sum()
        return ((self.concentration - 1) * jnp.log(value)).sum(axis=-1) - normaliser
