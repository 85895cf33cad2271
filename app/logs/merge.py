"""Joining a later corpus to an earlier one, whose ids stay as they are."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from queryzoo.cells import texts
from queryzoo.logs.assemble import query_of_search
from queryzoo.logs.columnar import (
    Lists,
    Mask,
    encode,
    find,
    joint,
    lookup,
    matches,
    positions,
    ranks,
    scatter,
    take,
    to_arrow,
    to_numpy,
)
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.rows import time_ranks
from queryzoo.zoo.corpus import Column, CorpusArrays, Ids, Measure

REPEAT = 1800.0  # Seconds within which an overlapping export's first row of a search may be a request for a next page.
VISIT = 86_400.0  # A given id that returns after more seconds than this has been used again for another session.


def merge(old: Corpus, new: Corpus) -> tuple[Corpus, Ids]:
    """Both corpora as one, and the position in it of each old session."""
    if "url" in new.vocabularies and "url" not in old.vocabularies:  # The log has begun to record clicks.
        old = old.in_vocabularies({**old.vocabularies, "url": texts([])})
    vocabularies = {name: _union(names, new.vocabularies.get(name, names)) for name, names in old.vocabularies.items()}
    new = replace(new.in_vocabularies(vocabularies), unknown=new.unknown)
    both = _stacked(old.arrays, new.arrays)
    people = encode(pa.concat_arrays([old.session_users(), new.session_users()]), ordered=False).codes
    ids = pa.concat_arrays([old.session_ids, new.session_ids])
    given = np.full(both.sessions, -1, np.int32) if _numbered(new) else encode(ids, ordered=False).codes
    twin, home = _overlap(both, old.arrays.searches, people, given)

    # Of a search that both have, the copy with more clicks stays: an export may have ended between two of them.
    keep, repeated = np.ones(both.searches, bool), np.flatnonzero(twin >= 0)
    fuller = both.search_clicks[repeated] > both.search_clicks[twin[repeated]]
    fuller &= np.bincount(twin[repeated], minlength=1)[twin[repeated]] == 1
    keep[np.where(fuller, twin[repeated], repeated)] = False
    search_home = home[both.search_session]
    search_home[repeated] = both.search_session[twin[repeated]]

    alive = np.bincount(search_home[keep], minlength=both.sessions) > 0
    alive[: old.arrays.sessions] = True
    users, session_user = _users(old, new, alive[old.arrays.sessions :])
    sessions = np.flatnonzero(alive)[
        np.argsort(joint(session_user, time_ranks(both.start_times()))[alive], kind="stable")
    ]
    position = np.full(both.sessions, -1, np.int32)
    position[sessions] = np.arange(len(sessions))
    searches = np.flatnonzero(keep)
    searches = searches[np.argsort(joint(position[search_home], time_ranks(_times(both)))[keep], kind="stable")]
    arrays = replace(
        _reordered(both, searches),
        users=len(users),
        session_user=session_user[sessions],
        search_session=position[search_home[searches]],
    )

    dropped = dict(new.dropped)
    if new.origin and (known := int((lookup(twin[old.arrays.searches :], new.origin.row_search) >= 0).sum())):
        dropped["already in the corpus"] = known
    ids = pa.concat_arrays([old.session_ids, _continued(old, new) if _numbered(new) else new.session_ids])
    merged = Corpus(arrays, users, take(ids, sessions), vocabularies, old.preparation, dropped, new.notes, new.unknown)
    return replace(merged, dated=old.dated and new.dated), position[: old.arrays.sessions]


def _union(old: pa.Array, new: pa.Array) -> pa.Array:
    return pa.concat_arrays([old, take(new, np.flatnonzero(find(new, old) < 0)).cast(old.type)])


def _numbered(corpus: Corpus) -> bool:
    """Whether the session ids are our own numbers rather than the log's."""
    return not (corpus.origin and corpus.origin.given)


def _continued(old: Corpus, new: Corpus) -> pa.Array:
    """Numbers for the new sessions that no old one has."""
    numbers = old.session_ids.filter(to_arrow(matches(old.session_ids, "^[0-9]{1,18}$"))).cast(pa.int64())
    return to_arrow(to_numpy(numbers).max(initial=0) + 1 + np.arange(new.arrays.sessions)).cast(pa.string())


def _users(old: Corpus, new: Corpus, alive: Mask) -> tuple[pa.Array, Ids]:
    """The old users and then the new, and the user of every session. A nameless user is always new."""
    known = np.where(new.named(), find(new.users, old.users), -1)
    added = (known < 0) & (np.bincount(new.arrays.session_user[alive], minlength=len(known)) > 0)
    user = np.where(added, len(old.users) + positions(added), known).astype(np.int32)
    users = pa.concat_arrays([old.users, take(new.users, np.flatnonzero(added))])
    return users, np.concatenate([old.arrays.session_user, user[new.arrays.session_user]])


def _overlap(both: CorpusArrays, old_searches: int, people: Ids, given: Ids) -> tuple[Ids, Ids]:
    """For each search, the old one that it repeats or -1; for each session, the old one that it continues or itself."""
    session, time, start = both.search_session, _times(both), both.start_times()
    is_old = np.arange(both.searches) < old_searches
    named, timeless = people[session] >= 0, np.isnan(time)
    exact = timeless | ~named | (time > np.nanmax(time[is_old], initial=-np.inf))
    key = joint(people[session], query_of_search(both), np.where(timeless | ~named, given[session], -1))
    twin = _latest_old(key, time, is_old, np.where(exact, 0, np.where(given[session] >= 0, VISIT, REPEAT)))
    twin[(twin >= 0) & (given[session] != given[session[twin]]) & (time != time[twin])] = -1
    twin[timeless & ~named] = -1  # Nothing tells such a search from another person's.

    was_old = np.bincount(session[is_old], minlength=both.sessions) > 0
    home = _latest_old(joint(people, given), start, was_old, np.full(both.sessions, VISIT))
    home = np.where((home >= 0) & (given >= 0) & ((people >= 0) | ~np.isnan(start)), home, np.arange(both.sessions))
    home[session[twin >= 0]] = session[twin[twin >= 0]]
    return twin, home.astype(np.int32)


def _latest_old(key: NDArray, time: NDArray, is_old: Mask, within: NDArray) -> Ids:
    """For each new entry, the last old one with its key and at most so much earlier, or -1. NaN matches NaN."""
    order = np.argsort(joint(ranks(key), time_ranks(time)), kind="stable")
    last = np.maximum.accumulate(np.where(is_old[order], np.arange(len(order)), -1))
    latest = scatter(lookup(order, last), order)
    near = (time - time[latest] <= within) | (np.isnan(time) & np.isnan(time[latest]))
    return np.where(~is_old & (key == key[latest]) & near, latest, -1).astype(np.int32)


def _times(arrays: CorpusArrays) -> NDArray[np.float64]:
    time = np.full(arrays.searches, np.nan)
    if "time" in arrays.measures:
        time[arrays.measures["time"].search] = arrays.measures["time"].value
    return time


def _stacked(old: CorpusArrays, new: CorpusArrays) -> CorpusArrays:
    """The new searches after the old. Users are not yet matched."""

    def items(first: Column | Measure, second: Column | Measure) -> tuple[Ids, NDArray]:
        return np.concatenate([first.search, second.search + old.searches]), np.concatenate([first.value, second.value])

    measures, none = {**old.measures, **new.measures}, Measure(np.zeros(0, np.int32), np.zeros(0))
    return CorpusArrays(
        old.users,
        np.concatenate([old.session_user, new.session_user]),
        np.concatenate([old.search_session, new.search_session + old.sessions]),
        np.concatenate([old.search_clicks, new.search_clicks]),
        {name: Column(*items(old.columns[name], later), later.size) for name, later in new.columns.items()},
        {name: Measure(*items(*(each.measures.get(name, none) for each in (old, new)))) for name in measures},
    )


def _reordered(arrays: CorpusArrays, searches: NDArray) -> CorpusArrays:
    """The items of these searches, in this order."""

    def items(of: Column | Measure) -> tuple[Ids, NDArray]:
        return Lists(of.search, of.value, arrays.searches).of(searches)[:2]

    return replace(
        arrays,
        search_clicks=arrays.search_clicks[searches],
        columns={name: Column(*items(column), column.size) for name, column in arrays.columns.items()},
        measures={name: Measure(*items(measure)) for name, measure in arrays.measures.items()},
    )
