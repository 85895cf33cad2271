"""What the log says of each topic: its volume over time, its trend, and how often it ends without a click."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from queryzoo.inference.links import pair
from queryzoo.inference.sessions import column_counts, time_curves
from queryzoo.topics.fitted import Fitted

CLEAR = 3.0  # Standard errors from which a difference is reported.
WIDESPREAD = 2.0  # The same with users as the unit, where a log has at least this many:
MANY_USERS = 20
LEAST_CHANGE = 1.2  # A smaller ratio of shares is no trend, however certain.
MOST_CELLS = 2**24  # Users × topics. A larger log's words are judged on a sample of its users.
ROUNDING = 1e-7  # Of a share, in float32.
MOST_PERIODS = 100
MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 7 * 86_400
PERIODS = {
    "minute": MINUTE,
    "10 minutes": 10 * MINUTE,
    "hour": HOUR,
    "6 hours": 6 * HOUR,
    "day": DAY,
    "week": WEEK,
    "4 weeks": 4 * WEEK,
    "52 weeks": 52 * WEEK,
}


class Timeline(NamedTuple):
    period: str
    edges: NDArray  # Seconds since 1970.
    volume: NDArray  # Sessions, [topics, periods].
    expected: NDArray | None  # The same under the fitted curves, if the model has them.
    unfinished: bool  # Whether the log ends well before its last period does.


class Trends(NamedTuple):
    """Each topic's share of the earliest and of the latest third of the sessions."""

    early: NDArray
    late: NDArray
    change: NDArray  # The log of their ratio, or 0 where it is slight, could be chance, or has turned since.


class Gaps(NamedTuple):
    """The share of searches without a click."""

    overall: float
    rate: NDArray
    searches: NDArray  # How many they are.
    floor: NDArray  # A lower bound of the rate, by which no tiny topic leads by luck.
    clear: NDArray  # Whether the rate is above the overall one by more than chance.


def timeline(fitted: Fitted) -> Timeline | None:
    times = fitted.corpus.arrays.start_times()
    if not len(timed := _timed(times)):
        return None
    first, last = times[timed[[0, -1]]]
    period = next((name for name, length in PERIODS.items() if last - first < MOST_PERIODS * length), "52 weeks")
    length = PERIODS[period]
    start = first - first % min(length, DAY)
    index = ((times[timed] - start) // length).astype(int)
    edges = start + length * np.arange(index[-1] + 2)
    in_period = sparse.csr_array((np.ones(len(timed)), (index, timed)), (index[-1] + 1, len(times)))
    volume, expected = (in_period @ fitted.session_topics).T.toarray(), None
    if curves := time_curves(fitted.predictive):
        family, shapes, span = curves
        position = family.position(edges, span).clip(0, 1)
        position[[0, -1]] = 0, 1
        expected = np.diff(special.betainc(shapes[:, :1], shapes[:, 1:], position)) * volume.sum(axis=1, keepdims=True)
    return Timeline(period, edges, volume, expected, bool(edges[-1] - last > length / 5))


def trends(fitted: Fitted) -> Trends | None:
    """Shares, not counts, so that growth of the whole site makes no topic rise."""
    times = fitted.corpus.arrays.start_times()
    if not len(timed := _timed(times)):
        return None
    third = len(timed) // 3
    # Cut by time, so that sessions of one instant are not parted by their order in the log.
    ends = times <= times[timed[third]], times >= times[timed[-1 - third]]
    (early, before), (late, after) = ((end.astype(float) @ fitted.session_topics, end.sum()) for end in ends)
    pooled = (early + late) / (before + after)
    error = np.sqrt(np.maximum(pooled * (1 - pooled), 0) * (1 / before + 1 / after))
    change = np.log((late + 1) / after) - np.log((early + 1) / before)
    clear = (np.abs(late / after - early / before) > CLEAR * error) & (np.abs(change) >= np.log(LEAST_CHANGE))
    contrast = ends[1] / after - ends[0] / before
    clear &= _widespread(fitted, contrast)
    if "time" in fitted.model.numbers:
        clear &= np.sign(change) * _shift_of_words(fitted, contrast) > CLEAR
    if (middle := (times > times[timed[third]]) & (times < times[timed[-1 - third]])).any():
        lately = np.log((late + 1) / after) - np.log((middle.astype(float) @ fitted.session_topics + 1) / middle.sum())
        clear &= np.sign(change) * lately > -np.log(LEAST_CHANGE) - CLEAR / np.sqrt(late + 1)
    return Trends(early / before, late / after, change * clear)


def gaps(fitted: Fitted) -> Gaps:
    arrays = fitted.corpus.arrays
    unanswered = arrays.search_clicks == 0
    asked, failed = (np.bincount(arrays.search_session, each, arrays.sessions) * 1.0 for each in (None, unanswered))
    searches, missed, overall = asked @ fitted.session_topics, failed @ fitted.session_topics, float(unanswered.mean())
    n = np.maximum(searches, 1e-9)
    rate = np.minimum(missed / n, 1)
    wilson = (missed + CLEAR**2 / 2 - CLEAR * np.sqrt(missed * (1 - rate) + CLEAR**2 / 4)) / (n + CLEAR**2)
    return Gaps(overall, rate, missed, wilson, (wilson > overall) & _widespread(fitted, failed - overall * asked))


def _widespread(fitted: Fitted, differences: NDArray) -> NDArray[np.bool_]:
    """Whether a topic's sum of the sessions' differences is more than a few busy users' doing."""
    arrays = fitted.corpus.arrays
    by_user = sparse.csr_array((differences, (arrays.session_user, np.arange(arrays.sessions)))) @ fitted.session_topics
    return (by_user.sum(axis=0) ** 2 > WIDESPREAD**2 * by_user.power(2).sum(axis=0)) | (arrays.users < MANY_USERS)


def _shift_of_words(fitted: Fitted, contrast: NDArray) -> NDArray:
    """Each topic's sum of the sessions' contrasts, in standard errors, with sessions placed by their words alone.

    A model that emits time also groups sessions by it, and can make topics rise and fade where nothing changed. Here a
    user's word counts towards the topics in which the other users typed it, which the user's own times did not choose.
    """
    arrays, topics = fitted.corpus.arrays, fitted.session_topics
    terms, users = arrays.columns["term"], arrays.users if arrays.users >= MANY_USERS else arrays.sessions
    session = arrays.session_of(terms)
    user = arrays.session_user[session] if arrays.users >= MANY_USERS else session
    _, own_term, own_uses = np.unique(pair(user, terms.value), return_inverse=True, return_counts=True)
    others = np.bincount(terms.value)[terms.value] - own_uses[own_term]
    weight = contrast[session] / np.bincount(session)[session] / np.where(others > 0, others, np.inf)
    by_term = sparse.csr_array((weight, (user, terms.value)), (users, terms.size))
    by_session = sparse.csr_array((np.bincount(own_term, weight)[own_term], (user, session)), (users, arrays.sessions))
    judged = slice(None, None, 1 + users * topics.shape[1] // MOST_CELLS)
    by_user = by_term[judged] @ column_counts(arrays, "term", topics) - by_session[judged] @ topics
    return by_user.sum(axis=0) / np.sqrt(by_user.power(2).sum(axis=0) + ROUNDING**2)


def _timed(times: NDArray) -> NDArray[np.intp]:
    """The sessions that have a time, the earliest first. None, if all are of one instant."""
    order = np.argsort(times)[: np.count_nonzero(~np.isnan(times))]
    return order if len(order) and times[order[0]] < times[order[-1]] else order[:0]
