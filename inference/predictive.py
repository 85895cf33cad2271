"""Predictions from fitted counts, in NumPy and float64. No unit's result depends on another's.

Each sample of the posterior has its own distributions, and predictions are averaged over the samples.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.inference.conditional import Parameters
from queryzoo.inference.tally import Distributions, Tally
from queryzoo.zoo.categorical import Categorical, draw_rows, predictive
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.model import Model
from queryzoo.zoo.observations import Domain, Emitted, Observations, observe

BATCH_CELLS = 2**19  # Units × samples × topics at a time: small enough to stay in the cache.


class Batch(NamedTuple):
    """The factors of consecutive units, as [units, samples, topics]."""

    session: NDArray
    log_mix: NDArray
    log_likelihood: NDArray

    def posterior(self) -> tuple[NDArray, NDArray]:
        """Each unit's topic probabilities, and its log probability."""
        weights = self.log_mix + self.log_likelihood
        top = weights.max(axis=(1, 2))
        weights -= top[:, None, None]
        weights = np.exp(weights, out=weights).mean(axis=1)
        total = weights.sum(axis=1)
        return weights / total[:, None], top + np.log(total)


@dataclass(frozen=True)
class Predictive:
    """All that predictions need. Only `mix` is about particular users."""

    model: Model
    domain: Domain
    mix: Tally
    mix_prior: NDArray[np.float64]
    distributions: tuple[Distributions, ...]
    parameters: tuple[NDArray, ...]  # Of the families.

    @classmethod
    def of(cls, observed: Observations, samples: NDArray, parameters: Parameters) -> "Predictive":
        topics = observed.model.topics
        distributions = [
            Distributions(Tally.of(each.pair, each.unit, samples, topics), np.asarray(prior, float))
            for each, prior in zip(observed.emitted, parameters.priors, strict=True)
        ]
        mix = Tally.of(observed.unit_user, slice(None), samples, topics)
        mix_prior, families = np.asarray(parameters.mix_prior, float), tuple(map(np.asarray, parameters.families))
        return cls(observed.model, observed.domain, mix, mix_prior, tuple(distributions), families)

    @cached_property
    def coefficients(self) -> tuple[NDArray, ...]:
        families = zip(self.model.families, self.parameters, strict=True)
        return tuple(np.asarray(jax.jit(each.coefficients)(values), float) for each, values in families)

    @property
    def samples(self) -> int:
        return self.mix.counts.shape[1] // self.model.topics

    def profiles(self, user: NDArray) -> NDArray:
        """Topic mixes as [users, samples, topics]. An unknown user has the prior's."""
        counts = self.mix(user).reshape(len(user), self.samples, self.model.topics)
        return predictive(counts, counts.sum(axis=2, keepdims=True), self.mix_prior, self.mix_prior.sum())

    def mixes(self, user: NDArray) -> NDArray:
        """Topic mixes averaged over the samples, [users, topics]. Every sample has as many units of a user."""
        counts = self._mean_mix[self.mix.rows(user)].toarray()
        return predictive(counts, counts.sum(axis=1, keepdims=True), self.mix_prior, self.mix_prior.sum())

    @cached_property
    def _mean_mix(self) -> sparse.csr_array:
        return self.mix.mean(self.model.topics)

    def column(self, name: str) -> Distributions | None:
        """The distributions over one column's values alone, if the model emits it."""
        return self._columns.get(name)

    @cached_property
    def _columns(self) -> dict[str, Distributions]:
        return {
            name: whole.within(sum(sizes[:place]), sizes[place])
            for emission, sizes, whole in zip(
                self.model.categoricals, self.domain.sizes, self.distributions, strict=True
            )
            for place, name in enumerate(emission.columns)
        }

    def only(self, columns: Collection[str]) -> "Predictive":
        """The marginal model of some categorical columns, each renormalised over its own values.

        Counts are summed over a condition that is not among the columns, unless it is the query.
        """
        emits, distributions = [], []
        for emission in self.model.categoricals:
            for name in (name for name in emission.columns if name in columns):
                each, given = self._columns[name], emission.given
                if given is not None and given != "query" and given not in columns:
                    each, given = each.unconditional(), None
                emits.append(Categorical(name, given=given))
                distributions.append(each)
        return replace(
            self,
            model=Model(self.model.topics, self.model.unit, emits),
            domain=Domain(tuple((len(each.prior),) for each in distributions), ()),
            distributions=tuple(distributions),
            parameters=(),
        )

    def observe(self, corpus: CorpusArrays) -> Observations:
        return observe(self.model, corpus, self.domain)

    def batches(self, observed: Observations) -> Iterator[Batch]:
        """Every unit's factors, with the distributions held fixed. Weights play no part."""
        size = max(1, BATCH_CELLS // self.mix.counts.shape[1])
        edges = np.append(np.arange(0, observed.units, size), observed.units).astype(np.int32)
        cuts = [np.searchsorted(each.unit, edges) for each in observed.emitted]
        for number, (first, last) in enumerate(pairwise(edges.tolist())):
            logp = np.zeros((last - first, self.samples, self.model.topics))
            for each, emitted, cut in zip(self.distributions, observed.emitted, cuts, strict=True):
                _add_items(logp.reshape(len(logp), -1), each, emitted.where(slice(*cut[number : number + 2])), first)
            for statistics, coefficients in zip(observed.statistics, self.coefficients, strict=True):
                logp += np.einsum("nf,kf->nk", statistics[first:last].astype(float), coefficients)[:, None]
            users, user = np.unique(observed.unit_user[first:last], return_inverse=True)
            yield Batch(observed.unit_session[first:last], np.log(self.profiles(users))[user], logp)

    def log_probability(self, corpus: CorpusArrays) -> NDArray:
        """log p(what each session emits | its user, and how many items it has)."""
        observed = self.observe(corpus)
        by_unit = np.concatenate([np.zeros(0), *(batch.posterior()[1] for batch in self.batches(observed))])
        return np.bincount(observed.unit_session, by_unit, corpus.sessions).astype(float)

    def draw_topics(self, observed: Observations, rng: np.random.Generator) -> NDArray:
        """One topic for each unit of a corpus whose vocabularies extend this model's, from its known items alone."""
        known = [
            each.within(sizes, before)
            for each, sizes, before in zip(observed.emitted, observed.domain.sizes, self.domain.sizes, strict=True)
        ]
        timeless = replace(self, model=replace(self.model, emits=self.model.categoricals), parameters=())
        batches = timeless.batches(replace(observed, emitted=tuple(known), statistics=()))
        return np.concatenate([draw_rows(rng, each.posterior()[0], np.arange(len(each.session))) for each in batches])


def _add_items(logp: NDArray, distributions: Distributions, items: Emitted, first: int) -> None:
    step = max(1, 8 * BATCH_CELLS // logp.shape[1])  # Bounds the memory of one enormous session.
    for start in range(0, len(items.unit), step):
        part = items.where(slice(start, start + step))
        pairs, pair = np.unique(part.pair, return_inverse=True)
        has = sparse.csr_array((np.ones(len(pair)), (part.unit - first, pair)), (len(logp), len(pairs)))
        logp += has @ np.log(distributions.probability(pairs))
