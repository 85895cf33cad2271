"""What is new to each user. A model that recalls explains the rest by copying, so its topics do not count it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.categorical import Categorical
from queryzoo.zoo.corpus import Column, CorpusArrays, Measure
from queryzoo.zoo.model import Model
from queryzoo.zoo.observations import Domain, Observations, observe


class Counted(NamedTuple):
    """The units that topics are fitted to, and how they relate to all of the corpus's units."""

    observed: Observations
    units: NDArray | slice  # Their places among all units.
    origin: NDArray | slice  # For each of all units, the counted one whose topic it has.


def counted(model: Model, corpus: CorpusArrays, domain: Domain | None = None) -> Counted:
    """Everything, unless the model recalls.

    Then sessions count a query once per user and a value once per session, and tokens count a value once per user.
    """
    if not model.recalls:
        return Counted(observe(model, corpus, domain), slice(None), slice(None))
    domain = domain or Domain.of(model, corpus)
    if model.unit == "session":
        first = first_searches(corpus)
        new = first == np.arange(corpus.searches)
        observed = observe(model, _distinct_items(corpus, new), domain)
        origin = np.arange(corpus.sessions)
        origin[corpus.search_session] = corpus.search_session[first]
        origin[corpus.search_session[new]] = corpus.search_session[new]
    else:
        observed = observe(model, corpus, domain)
        origin = np.arange(observed.units)
        for each in observed.emitted:
            pair = np.unique(each.pair, return_inverse=True)[1]
            origin[each.unit] = each.unit[first_equal(observed.unit_user[each.unit], pair)]
    keep = origin == np.arange(len(origin))
    number = np.cumsum(keep, dtype=np.int32) - 1
    kept = replace(
        observed,
        unit_session=observed.unit_session[keep],
        unit_user=observed.unit_user[keep],
        emitted=tuple(each._replace(unit=number[each.unit]).where(keep[each.unit]) for each in observed.emitted),
        statistics=tuple(each[keep] for each in observed.statistics),
    )
    return Counted(kept, np.flatnonzero(keep), number[origin])


def equal_runs(key: NDArray) -> tuple[NDArray, NDArray]:
    """An order that sorts the keys, and where each run of equal ones starts in it. A stable sort is much slower."""
    order = np.argsort(key)
    ascending = key[order]
    return order, np.flatnonzero(np.append(len(key) > 0, ascending[1:] != ascending[:-1]))


def first_equal(group: NDArray, value: NDArray) -> NDArray:
    """For each entry, the first one with the same group and value."""
    order, starts = equal_runs(group.astype(np.int64) << 32 | value)
    first = np.empty_like(order)
    first[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
    return first


def queries(corpus: CorpusArrays) -> NDArray:
    """Each search's query, or -1 for one outside the vocabulary."""
    return Categorical("url", given="query").condition(corpus)


def first_searches(corpus: CorpusArrays) -> NDArray:
    """For each search, its user's first one with the same query."""
    query = queries(corpus)
    first = first_equal(corpus.session_user[corpus.search_session], query + 1)
    return np.where(query < 0, np.arange(corpus.searches), first)


def _distinct_items(corpus: CorpusArrays, searches: NDArray[np.bool_]) -> CorpusArrays:
    """The items of the marked searches, with each term and URL once in a session, and its first time."""
    columns = {}
    for name, column in corpus.columns.items():
        keep = np.flatnonzero(searches[column.search])
        if name in ("term", "url"):
            keep = keep[first_equal(corpus.session_of(column)[keep], column.value[keep]) == np.arange(len(keep))]
        columns[name] = Column(column.search[keep], column.value[keep], column.size)
    measures = {}
    for name, measure in corpus.measures.items():
        keep = np.flatnonzero(searches[measure.search])
        if name == "time":  # A session's times are nearly equal. Counted many times, they make topics of periods.
            keep = keep[np.diff(corpus.session_of(measure)[keep], prepend=-1) > 0]
        measures[name] = Measure(measure.search[keep], measure.value[keep])
    return replace(corpus, columns=columns, measures=measures)
