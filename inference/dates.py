"""When a session took place, under a model that returns to earlier needs."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.inference.sessions import GRID, time_quantile
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.families import Beta, Span

if TYPE_CHECKING:
    from queryzoo.inference.recall import Memory

TOPIC_SESSIONS = 2.0  # In a user's activity over time, the topics' curves count as this many sessions.


def returning_times(
    memory: "Memory", corpus: CorpusArrays, topics: sparse.csr_array, family: Beta, shapes: NDArray, span: Span
) -> NDArray:
    """The median of a mixture: the time of the need returned to, or else the user's times and the topics' curves."""
    own, needs, median = memory.posterior.corpus, memory.needs, np.zeros(corpus.sessions)
    assert needs is not None
    first, last = family.value(np.array([0.0, 1.0]), span)
    place = (own.start_times() - first) / max(last - first, 1)
    timed = np.flatnonzero(np.isfinite(place))
    when = _cells(np.ones(len(timed)), timed, (place[timed] * GRID).astype(int).clip(0, GRID - 1), (own.sessions, GRID))
    # The last row is that of user -1.
    activity = _cells(np.ones(len(timed)), own.session_user[timed], timed, (own.users + 1, own.sessions)) @ when
    otherwise = memory.unreturned(corpus)
    for sessions, items, returns in memory.returns(corpus):
        named, usual = returns.need >= 0, activity[corpus.session_user[sessions]]
        chance = returns.timeless(memory.posterior.weights, otherwise[items])[named]
        shape = usual.shape[0], own.sessions
        returned = _cells(chance, returns.session[named], needs.session[returns.need[named]], shape) @ when
        rest = sparse.diags_array(np.maximum(1 - returned.sum(axis=1), 0) / (usual.sum(axis=1) + TOPIC_SESSIONS))
        mixture = sparse.hstack([TOPIC_SESSIONS * rest @ topics[sessions], returned + rest @ usual], format="csr")
        median[sessions] = time_quantile(mixture, family, shapes, span)
    return median


def _cells(values: NDArray, row: NDArray, column: NDArray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((values, (row, column)), shape)
