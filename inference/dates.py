"""When a session took place, under a model that returns to earlier needs.

The estimate is the median of a mixture of the user's own times. Its constants were chosen on training sessions.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.inference.chain import topic_terms
from queryzoo.inference.choice import Items
from queryzoo.inference.needs import Needs
from queryzoo.inference.sessions import GRID, curves_cdf, mixture_quantile, session_topics
from queryzoo.inference.tally import Tally
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.families import Beta, Span

if TYPE_CHECKING:
    from queryzoo.inference.posterior import Posterior

SPREAD = 0.05  # How far, as a share of the log's span, a session tends to lie from a related one.
HEDGE = 0.2  # The weight of each term's own times, and of the user's usual ones, beside a total of 1 for the needs.
USER_SESSIONS = 8  # In the times of a user's topic, all of the user's times count as this many sessions,
CURVE_SESSIONS = 2  # and in those, the topics' curves count as this many.


def returning_times(
    posterior: "Posterior",
    needs: Needs,
    corpus: CorpusArrays,
    topics: sparse.csr_array,
    curves: tuple[Beta, NDArray, Span],
) -> NDArray:
    """`topics` has each session's topic probabilities."""
    (family, shapes, span), own, median = curves, posterior.corpus, np.zeros(corpus.sessions)
    when, trained = (
        _steps(own.start_times(), *family.value(np.array([0.0, 1.0]), span)),
        session_topics(posterior).tocoo(),
    )
    by_user = _histograms(own.session_user, np.arange(own.sessions), np.ones(own.sessions), when)
    by_topic = _histograms(_keys(own.session_user, trained), trained.row, trained.data, when)
    nearby = np.exp(-np.abs(np.arange(GRID)[:, None] - np.arange(GRID)) / (SPREAD * GRID)).cumsum(axis=1)
    components = np.vstack([curves_cdf(shapes), np.pad(nearby / nearby[:, -1:], [(0, 0), (1, 0)])])
    # Habits have no date, so needs compete with the topics alone, and explain all that the user has said before.
    otherwise, when = topic_terms(posterior.of_terms, corpus), when[needs.session]
    for sessions, items, returns in posterior.memory.returns(corpus, needs):
        user, about, named = corpus.session_user[sessions], topics[sessions].tocoo(), returns.need >= 0
        chance = returns.timeless(posterior.weights, otherwise[items])[named]
        returned = _cells(chance, returns.session[named], returns.need[named], len(user), len(needs.user)) @ when
        rest = np.maximum(1 - returned.sum(axis=1), 0) + HEDGE
        in_topic, rest = _back_off(by_topic, _keys(user, about), about.row, rest[about.row] * about.data, USER_SESSIONS)
        in_any, rest = _back_off(by_user, user, np.arange(len(user)), rest, CURVE_SESSIONS)
        steps = returned + HEDGE * _by_term(needs, returns.terms, user) @ when + in_topic + in_any
        mixture = sparse.hstack([sparse.diags_array(rest) @ about, steps], format="csr")
        median[sessions] = mixture_quantile(mixture, components, 0.5)
    return family.value(median, span)


def _steps(times: NDArray, first: float, last: float) -> sparse.csr_array:
    """Each session's step of the grid, [sessions, GRID]. A session without a time has none."""
    timed = np.flatnonzero(np.isfinite(times))
    step = ((times[timed] - first) / max(last - first, 1) * GRID).astype(int).clip(0, GRID - 1)
    return _cells(np.ones(len(timed)), timed, step, len(times), GRID)


def _keys(user: NDArray, topics: sparse.coo_array) -> NDArray:
    return user[topics.row].astype(np.int64) * topics.shape[1] + topics.col


def _histograms(key: NDArray, session: NDArray, weight: NDArray, when: sparse.csr_array) -> Tally:
    keys, row = np.unique(key, return_inverse=True)
    return Tally(keys, _cells(weight, row, session, len(keys) + 1, when.shape[0]) @ when)


def _back_off(
    times: Tally, key: NDArray, session: NDArray, weight: NDArray, prior: float
) -> tuple[sparse.csr_array, NDArray]:
    """Each session's weighted sum of its keys' histograms, and the weight that the prior leaves to coarser ones."""
    counts = times.counts[times.rows(key)]
    each = weight / (counts.sum(axis=1) + prior)
    left = np.bincount(session, prior * each)
    return _cells(each, session, np.arange(len(key)), len(left), len(key)) @ counts, left


def _by_term(needs: Needs, terms: Items, user: NDArray) -> sparse.csr_array:
    """[sessions, needs]: each term shares a weight of 1 among the needs that have it, so a rare one says more."""
    term, need = needs.sharing(terms, user)
    return _cells(1 / np.bincount(term)[term], terms.session[term], need, len(user), len(needs.user))


def _cells(values: NDArray, row: NDArray, column: NDArray, *shape: int) -> sparse.csr_array:
    return sparse.csr_array((values, (row, column)), shape)
