"""A new kind of emission, fitted by both engines: a Poisson count, such as the number of results a search found."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from scipy.special import gammaln

import queryzoo as qz


@dataclass(frozen=True)
class Poisson(qz.Family):
    """log p(x | k) = -rate[k] + x log rate[k] - log x!. The one parameter is the log of the rate."""

    def statistics(self, values, span):
        return np.stack([np.ones_like(values), values, gammaln(values + 1)], axis=1)

    def update(self, totals):
        return jnp.log((totals[:, 1:2] + self.prior) / (totals[:, :1] + self.prior))

    def coefficients(self, parameters):
        return jnp.concatenate([-jnp.exp(parameters), parameters, -jnp.ones_like(parameters)], axis=1)

    def simulate(self, rng, topic, topics, span):
        return rng.poisson(2.0 + 10 * topic).astype(float)


model = qz.Model(topics=3, emits=[qz.Categorical("term"), Poisson("results")])
corpus = qz.simulate(model).corpus  # For a real log: qz.prepare(log), with a numeric column "results".

for engine in (qz.Gibbs(), qz.SVI()):
    [log_rates] = qz.fit(model, corpus, engine).posterior.parameters.families
    print(
        f"{type(engine).__name__} finds the rates {np.sort(np.exp(log_rates).ravel()).round(1)}; 2, 12, 22 were planted"
    )
