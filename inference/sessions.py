"""What a fit says about whole sessions and users: their topics, their likely times, and new users' mixes."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from queryzoo.inference.predictive import Predictive
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.families import Beta, Span
from queryzoo.zoo.observations import observe

if TYPE_CHECKING:
    from queryzoo.inference.posterior import Posterior

GRID = 256  # Points at which time curves are evaluated.
NEGLIGIBLE = 1e-4  # Smaller topic probabilities are dropped from sparse results.


def session_topics(posterior: "Posterior") -> sparse.csr_array:
    """The share of each training session's samples, and tokens, that lie in each topic: [sessions, topics]."""
    session = observe(posterior.model, posterior.corpus, posterior.domain).unit_session
    shape = posterior.corpus.sessions, posterior.model.topics
    weight = (1 / (np.bincount(session)[session] * len(posterior.samples))).astype(np.float32)
    return sum(
        (sparse.csr_array((weight, (session, sample)), shape) for sample in posterior.samples),
        sparse.csr_array(shape, dtype=np.float32),
    )


def column_counts(corpus: CorpusArrays, column: str, topics: sparse.csr_array) -> sparse.csr_array:
    """How often each value of a column occurs in each topic's sessions, [values, topics]."""
    items = corpus.columns[column]
    ones = np.ones(len(items.value), np.float32)
    return sparse.csr_array((ones, (items.value, corpus.session_of(items))), (items.size, corpus.sessions)) @ topics


def predict_topics(predictive: Predictive, corpus: CorpusArrays) -> sparse.csr_array:
    """p(topic | user, all that a session emits), [sessions, topics]; for tokens, the mean over the session's.

    A session with no token has its user's mix.
    """
    observed = predictive.observe(corpus)
    units = np.bincount(observed.unit_session, minlength=corpus.sessions)
    parts = [_without_negligible(batch.posterior()[0]) for batch in predictive.batches(observed)]
    empty = np.flatnonzero(units == 0)
    users, user = np.unique(corpus.session_user[empty], return_inverse=True)
    parts.append(_without_negligible(predictive.mixes(users))[user])
    session = np.concatenate([observed.unit_session, empty])
    mean = 1 / np.maximum(units, 1)[session], (session, np.arange(len(session)))
    return sparse.csr_array(mean, (corpus.sessions, len(session))) @ sparse.vstack(parts, format="csr")


def _without_negligible(probabilities: NDArray) -> sparse.csr_array:
    least = min(NEGLIGIBLE, 0.01 / probabilities.shape[1])
    return sparse.csr_array(np.where(probabilities < least, 0, probabilities).astype(np.float32))


def time_curves(predictive: Predictive) -> tuple[Beta, NDArray, Span] | None:
    """The Beta family over time, its shapes [topics, 2] and its span, if the model has one and the log had times."""
    for family, parameters, span in zip(
        predictive.model.families, predictive.parameters, predictive.domain.spans, strict=True
    ):
        if isinstance(family, Beta) and family.column == "time" and span != (0, 0):
            return family, np.exp(parameters.astype(float)), span
    return None


def time_quantile(topics: sparse.csr_array, family: Beta, shapes: NDArray, span: Span, level: float = 0.5) -> NDArray:
    """For each row of topic weights, a quantile of the mixed time curves. The median has the least absolute error."""
    return family.value(mixture_quantile(topics, curves_cdf(shapes), level), span)


def curves_cdf(shapes: NDArray) -> NDArray:
    return special.betainc(shapes[:, :1], shapes[:, 1:], np.linspace(0, 1, GRID + 1))


def mixture_quantile(weights: sparse.csr_array, cumulative: NDArray, level: float) -> NDArray:
    """For each row of weights, a quantile in [0, 1] of a mixture whose components' CDFs are given on the grid."""

    def positions(first: int) -> NDArray:
        mixed = weights[first : first + 4096] @ cumulative
        mixed /= mixed[:, -1:]
        rows, after = np.arange(len(mixed)), (mixed >= level).argmax(axis=1)
        low, high = mixed[rows, after - 1], mixed[rows, after]
        return (after - 1) / GRID + (level - low) / (high - low) / GRID

    return np.concatenate([np.zeros(0), *map(positions, range(0, weights.shape[0], 4096))])


def infer_mixes(predictive: Predictive, corpus: CorpusArrays, rounds: int = 20) -> NDArray:
    """Each user's topic mix from this corpus alone, with the topics fixed: [users, topics].

    This is the zeroth-order collapsed variational update: a unit is weighed by the prior and its user's other units.
    """
    topics, prior = predictive.model.topics, predictive.mix_prior.astype(np.float32)
    counts = np.zeros((corpus.users, topics))
    cuts = np.unique(corpus.session_user[:: max(1, 2**22 // topics)])  # Whole users, a few at a time.
    for first, last in zip(cuts, [*cuts[1:], corpus.users], strict=True):
        part = corpus.select((first <= corpus.session_user) & (corpus.session_user < last))
        observed = predictive.observe(part)
        if not observed.units:
            continue
        batches = predictive.batches(replace(observed, unit_user=np.full(observed.units, -1)))
        belief = np.concatenate([batch.posterior()[0].astype(np.float32) for batch in batches])
        likelihood, user = belief / prior, observed.unit_user - first
        by_user = sparse.csr_array(
            (np.ones(len(user), np.float32), (user, np.arange(len(user)))), (last - first, len(user))
        )
        for _ in range(rounds):
            weights = likelihood * (np.maximum((by_user @ belief)[user] - belief, 0) + prior)
            belief = (belief + weights / weights.sum(axis=1, keepdims=True)) / 2  # Damped, as all units move at once.
        counts[first:last] = by_user @ belief
    return (counts + prior) / (counts + prior).sum(axis=1, keepdims=True)
