"""The Dirichlet prior of a user's topic mix or of a topic's categorical distribution."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from queryzoo.zoo.checks import check_choice, check_positive
from queryzoo.zoo.errors import QueryzooError

SMALLEST, LARGEST = 1e-7, 1e4  # Products of four ratios must stay within float32.


@dataclass(frozen=True)
class Dirichlet:
    """`each` is the pseudo-count of each entry, not their sum. A learned prior starts from it.

    An asymmetric prior has that mean. If it is learned, so is its shape. If not, it follows the values' frequencies
    in the log, or for a topic mix falls as 1 / (k + sqrt(K)).
    """

    each: float = 0.01
    learn: bool = True
    symmetric: bool = True

    def __post_init__(self) -> None:
        check_positive("A prior's `each`", self.each)
        if not SMALLEST <= self.each <= LARGEST:
            raise QueryzooError(f"A prior's `each` must lie between {SMALLEST:g} and {LARGEST:g}, not {self.each:g}.")
        check_choice("A prior's `learn`", self.learn, (True, False))
        check_choice("A prior's `symmetric`", self.symmetric, (True, False))

    def __str__(self) -> str:
        shape = "" if self.symmetric else ", asymmetric"
        return f"Dirichlet({'learned from ' if self.learn else ''}{self.each:g} each{shape})"

    def initial(self, shape: NDArray) -> NDArray[np.float32]:
        """Pseudo-counts to start from, given the entries' relative sizes."""
        relative = np.ones(len(shape)) if self.symmetric or self.learn else shape / shape.mean()
        return (self.each * relative).clip(SMALLEST, LARGEST).astype(np.float32)

    def update(self, prior: Array, fresh: Array, expected: Array, slack: Array) -> Array:
        """One fixed-point step on the leave-one-out likelihood (Minka 2000, "Estimating a Dirichlet distribution").

        With an item's own unit left out of the counts, `fresh` sums prior / (count + prior) per entry: how often the
        prior explains the item. `expected` sums prior_sum / (total + prior_sum): how often it should.
        The mean rises to at most `slack` × `each`. Entries of `prior` that are zero are padding.
        """
        if not self.learn:
            return prior
        real = prior > 0
        prior_sum = jnp.minimum(prior.sum() * (fresh.sum() + 1) / (expected + 1), slack * self.each * real.sum())
        # One draw is credited to every entry, so that none dies out for good.
        shape = jnp.where(real, 1.0 if self.symmetric else fresh + 1, 0)
        return jnp.where(real, jnp.clip(prior_sum * shape / shape.sum(), SMALLEST, LARGEST), 0)
