"""From sorted rows to a corpus: its searches with their terms, clicks and times."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.logs import outliers
from queryzoo.logs.columnar import Coded, Mask, joint, positions, release_memory, scatter, tally
from queryzoo.logs.corpus import Corpus, Origin
from queryzoo.logs.log import Log
from queryzoo.logs.rows import Rows
from queryzoo.logs.sessions import find_sessions, group, session_names
from queryzoo.logs.settings import Preparation
from queryzoo.logs.terms import tokenize
from queryzoo.zoo.corpus import Column, CorpusArrays, Ids, Measure


class Draft(NamedTuple):
    """A corpus with every row of its log, and the robots in it."""

    corpus: Corpus
    robot: Mask  # For each user.


def assemble(log: Log, rows: Rows, target: Coded, settings: Preparation, keep_stray_dates: bool = False) -> Draft:
    """Every row's search, as yet without terms. `target` is what each row of the log clicked."""
    robot = outliers.robots(rows)
    sessions = find_sessions(rows, settings)
    row_search, first_row = _searches(rows, sessions.of_row)
    search_session, query = sessions.of_row[first_row], rows.query.codes[first_row]
    time, stray = _first_times(rows.time[first_row], keep_stray_dates)
    clicks = _clicks(row_search, target)
    session_ids, session_user = session_names(rows, sessions), rows.user.codes[sessions.first_row]
    users = Coded(positions(np.arange(len(robot)) < len(rows.user.names)), rows.user.names).spelled()
    del sessions, first_row

    search_clicks, asked = tally(clicks.search, len(query)), np.arange(len(query), dtype=np.int32)[query >= 0]
    columns, vocabularies = {"query": Column(asked, query[asked], len(rows.query.names))}, {"query": rows.query.names}
    if len(clicks.value):
        columns["url"], vocabularies["url"] = clicks, target.names

    measures = {"time": time} if len(time.value) else {}
    arrays = CorpusArrays(len(users), session_user, search_session, search_clicks, columns, measures)
    origin = Origin(log.source, row_search, given=len(rows.given.names) > 0)
    notes = (*log.caveats, *_notes(rows, arrays, stray))
    described = settings, log.dropped, notes
    return Draft(Corpus(arrays, users, session_ids, vocabularies, *described, origin=origin, dated=log.dated), robot)


def add_terms(draft: Draft) -> Draft:
    """A step of its own, so that the rows' memory is free by now."""
    corpus, arrays = draft.corpus, draft.corpus.arrays
    query_terms, names = tokenize(corpus.vocabularies["query"], corpus.preparation)
    release_memory()
    terms = Column(*query_terms.of(query_of_search(arrays))[:2], len(names))
    arrays = replace(arrays, columns={"term": terms, **arrays.columns})
    return Draft(replace(corpus, arrays=arrays, vocabularies={"term": names, **corpus.vocabularies}), draft.robot)


def query_of_search(arrays: CorpusArrays) -> Ids:
    """Each search's query, or -1."""
    query = np.full(arrays.searches, -1, np.int32)
    query[arrays.columns["query"].search] = arrays.columns["query"].value
    return query


def _searches(rows: Rows, session: Ids) -> tuple[Ids, Ids]:
    """The search of each row in the log's order, and each search's first row in sorted order."""
    searches = group(joint(session, rows.query.codes))
    order = np.argsort(session[searches.first_row], kind="stable")  # Given sessions may interleave.
    number = scatter(np.arange(len(order), dtype=np.int32), order)
    return scatter(number[searches.of_row], rows.position), searches.first_row[order]


def _first_times(time: NDArray[np.float64], keep_stray: bool) -> tuple[Measure, NDArray[np.float64]]:
    """The times that count, and the stray ones."""
    stray = np.zeros(len(time), bool) if keep_stray else outliers.stray(time)
    timed = np.arange(len(time), dtype=np.int32)[~stray & ~np.isnan(time)]
    return Measure(timed, time[timed]), time[stray]


def _clicks(row_search: Ids, target: Coded) -> Column:
    search, value = row_search[target.codes >= 0], target.codes[target.codes >= 0]
    order = np.argsort(joint(search, value))
    return Column(search[order], value[order], len(target.names))


def _notes(rows: Rows, arrays: CorpusArrays, stray: NDArray[np.float64]) -> tuple[str, ...]:
    nameless, timeless = (rows.user.codes >= len(rows.user.names)).sum(), np.isnan(rows.time).sum()
    given, notes = len(rows.given.names) > 0, []
    if nameless:
        which = "The log has no user ids" if nameless == len(rows.time) else f"Rows without a user id: {nameless:,}"
        notes.append(f"{which}. Each {'session' if given else 'search'} without one stands for a user of its own.")
    if timeless == len(rows.time):
        notes.append("The log has no times, so time is left out" + ("." if given else " and each query is a session."))
    elif timeless:
        notes.append(f"Rows without a time: {timeless:,}. Their terms and clicks still count.")
    if len(stray):
        example = np.datetime64(int(stray.min()), "s").astype("datetime64[D]")
        notes.append(f"Searches with a stray date, such as {example}: {len(stray):,}. Their time is left out.")
    if "url" not in arrays.columns:
        notes.append("The log has no clicks, so URLs are left out.")
    return tuple(notes)
