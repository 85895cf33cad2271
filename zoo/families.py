"""Emissions of numbers, such as times: the protocol, and the Beta and periodic families."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from queryzoo.zoo.checks import check_choice, check_column, check_positive
from queryzoo.zoo.errors import QueryzooError

Span = tuple[float, float]  # The least and the greatest value in the training log.


@dataclass(frozen=True)
class Family(ABC):
    """An exponential family with one member per topic: log p(x | k) = statistics(x) · coefficients(parameters)[k].

    To add a kind of emission, subclass this as a frozen dataclass and write the four abstract methods. The class's
    name in lower case is its `kind` in model files. `prior` is how many imaginary observations `update` should add,
    so that an empty topic has finite parameters. `weight` is the power of the likelihood while fitting.
    """

    kinds: ClassVar[dict[str, type["Family"]]] = {}

    column: str = "time"
    _: KW_ONLY
    prior: float = 2.0
    weight: float = 1.0

    def __init_subclass__(cls) -> None:
        Family.kinds[cls.__name__.lower()] = cls

    def __post_init__(self) -> None:
        check_column(self.column)
        if self.column in ("term", "url", "query"):
            raise QueryzooError(f"'{self.column}' is a category, not a number. Declare it as a Categorical.")
        check_positive(f"The prior of {type(self).__name__}", self.prior)
        check_positive("An emission's weight", self.weight)

    @property
    def name(self) -> str:
        return f"{self.column}.{type(self).__name__.lower()}"

    def __str__(self) -> str:
        return f"each {self.column} ~ {type(self).__name__}[topic]"

    @abstractmethod
    def statistics(self, values: NDArray[np.float64], span: Span) -> NDArray:
        """Sufficient statistics, [values, F], in NumPy. A row of zeros is no evidence."""

    @abstractmethod
    def update(self, totals: Array) -> Array:
        """Parameters, [topics, P], from each topic's summed statistics. Any real numbers must be valid parameters."""

    @abstractmethod
    def coefficients(self, parameters: Array) -> Array:
        """What multiplies each statistic in the log density, [topics, F]. It must be differentiable."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator, topic: NDArray, topics: int, span: Span) -> NDArray[np.float64]:
        """Plant a member for each of `topics`, and draw one value for each entry of `topic`."""


@dataclass(frozen=True)
class Beta(Family):
    """A curve over the log's span: p(t) ∝ t^(a-1) (1-t)^(b-1), fitted by moments. The parameters are log a, log b."""

    MARGIN: ClassVar[float] = 1e-3  # Keeps the first and last values off 0 and 1, where the density is 0 or infinite.
    SHARPEST: ClassVar[float] = 2e3  # Bounds a + b, whose log-gamma would cancel in float32.

    def __str__(self) -> str:
        return f"{super().__str__()} over the log's span"

    def position(self, values: NDArray, span: Span) -> NDArray:
        """Where values lie on the unit interval."""
        return self.MARGIN + (1 - 2 * self.MARGIN) * (values - span[0]) / ((span[1] - span[0]) or 1)

    def value(self, position: NDArray, span: Span) -> NDArray:
        return np.clip(span[0] + (position - self.MARGIN) / (1 - 2 * self.MARGIN) * (span[1] - span[0]), *span)

    def statistics(self, values: NDArray[np.float64], span: Span) -> NDArray:
        # A curve says nothing of values outside its span, nor of a span of one instant.
        informative = (span[0] <= values) & (values <= span[1]) & (span[0] < span[1])
        t = self.position(values.clip(*span), span)
        return np.stack([np.ones_like(t), t, t * t, np.log(t), np.log1p(-t)], axis=1) * informative[:, None]

    def update(self, totals: Array) -> Array:
        count = totals[:, 0] + self.prior  # The imaginary observations are uniform.
        mean, square = (totals[:, 1] + self.prior / 2) / count, (totals[:, 2] + self.prior / 3) / count
        sharpness = jnp.clip(mean * (1 - mean) / jnp.maximum(square - mean**2, 1e-9) - 1, 1e-2, self.SHARPEST)
        return jnp.log(jnp.stack([mean, 1 - mean], axis=1) * sharpness[:, None])

    def coefficients(self, parameters: Array) -> Array:
        a, b = jnp.exp(parameters).T
        log_gamma = lax.lgamma(jnp.stack([a + b, a, b]))
        unused = jnp.zeros_like(a)
        return jnp.stack([log_gamma[0] - log_gamma[1] - log_gamma[2], unused, unused, a - 1, b - 1], axis=1)

    def simulate(self, rng: np.random.Generator, topic: NDArray, topics: int, span: Span) -> NDArray[np.float64]:
        peak = (topic + 0.5) / topics  # Topic 0 is the earliest.
        return self.value(rng.beta(1 + 6 * peak, 1 + 6 * (1 - peak)), span)


@dataclass(frozen=True)
class Periodic(Family):
    """A von Mises curve over the hours of the day or the days of the week, in UTC.

    The parameters are κ cos μ and κ sin μ, for the peak μ and the concentration κ.
    """

    SECONDS: ClassVar[dict[str, int]] = {"day": 86_400, "week": 7 * 86_400}

    period: str = "day"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("A period", self.period, tuple(self.SECONDS))

    @property
    def name(self) -> str:
        return f"{self.column}.{self.period}"

    def __str__(self) -> str:
        return f"each {self.column} ~ VonMises[topic] over the {self.period}"

    def statistics(self, values: NDArray[np.float64], span: Span) -> NDArray:
        angle = 2 * np.pi * (values / self.SECONDS[self.period] % 1)
        return np.stack([np.ones_like(angle), np.cos(angle), np.sin(angle)], axis=1)

    def update(self, totals: Array) -> Array:
        resultant = totals[:, 1:] / (totals[:, :1] + self.prior)
        square = jnp.minimum((resultant**2).sum(axis=1, keepdims=True), 0.998)
        return resultant * (2 - square) / (1 - square)  # The estimate of κ by Banerjee et al. (2005).

    def coefficients(self, parameters: Array) -> Array:
        concentration = jnp.sqrt((parameters**2).sum(axis=1, keepdims=True) + 1e-12)
        log_normaliser = jnp.log(2 * jnp.pi * lax.bessel_i0e(concentration)) + concentration
        return jnp.concatenate([-log_normaliser, parameters], axis=1)

    def simulate(self, rng: np.random.Generator, topic: NDArray, topics: int, span: Span) -> NDArray[np.float64]:
        seconds = self.SECONDS[self.period]
        phase = rng.vonmises(2 * np.pi * topic / topics, 3.0) / (2 * np.pi) % 1
        return (rng.uniform(*span, len(topic)) // seconds + phase) * seconds
