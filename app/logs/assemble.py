"""From sorted rows to a corpus: searches, their terms and clicks, and what is set aside."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from queryzoo.logs import outliers
from queryzoo.logs.columnar import Coded, Mask, changes, find, joint, lookup, positions, scatter, take, texts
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


def assemble(log: Log, rows: Rows, target: Coded, settings: Preparation) -> Draft:
    """Every row's search, with nothing dropped. `target` is what each row of the log clicked."""
    robot = outliers.robots(rows)
    sessions = find_sessions(rows, settings)
    searches = group(joint(sessions.of_row, rows.query.codes))
    order = np.argsort(sessions.of_row[searches.first_row], kind="stable")  # Given sessions may interleave.
    first_row = searches.first_row[order]
    row_search = scatter(scatter(np.arange(len(order), dtype=np.int32), order)[searches.of_row], rows.position)
    del searches, order

    query, time = rows.query.codes[first_row], rows.time[first_row]
    query_terms, term_names = tokenize(rows.query.names, settings)
    terms = query_terms.of(query)
    columns = {"term": Column(terms.owner, terms.value, len(term_names)), "query": _column(query, rows.query.names)}
    vocabularies = {"term": term_names, "query": rows.query.names}
    clicked = target.codes >= 0
    click_search, click = row_search[clicked], target.codes[clicked]
    if len(click):
        order = np.argsort(joint(click_search, click))
        columns["url"], vocabularies["url"] = Column(click_search[order], click[order], len(target.names)), target.names

    stray = outliers.stray(time)
    timed = np.flatnonzero(~stray & ~np.isnan(time)).astype(np.int32)
    session_user = rows.user.codes[sessions.first_row]
    users = take(
        pa.concat_arrays([rows.user.names, texts([""])]), np.minimum(np.arange(len(robot)), len(rows.user.names))
    )
    arrays = CorpusArrays(
        len(users),
        session_user,
        sessions.of_row[first_row],
        np.bincount(click_search, minlength=len(query)).astype(np.int32),
        columns,
        {"time": Measure(timed, time[timed])} if len(timed) else {},
    )
    names = session_names(rows, sessions)
    origin = Origin(log.source, row_search, Coded(session_user, users), len(rows.given.names) > 0)
    notes = _notes(rows, arrays, time[stray])
    return Draft(Corpus(arrays, users, names, vocabularies, settings, dict(log.dropped), notes, {}, origin), robot)


def _column(codes: Ids, names: pa.Array) -> Column:
    return Column(np.flatnonzero(codes >= 0).astype(np.int32), codes[codes >= 0], len(names))


def _notes(rows: Rows, arrays: CorpusArrays, stray: np.ndarray) -> tuple[str, ...]:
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


def prune(draft: Draft, known: Mapping[str, pa.Array] | None = None) -> Corpus:
    """Drop robots, empty queries, rare values that are not `known`, and the sessions that this leaves without terms."""
    corpus, robot = draft
    arrays, settings = corpus.arrays, corpus.preparation
    robot = robot & (not settings.keep_robots)
    human = ~robot[arrays.session_user][arrays.search_session]
    asked = np.zeros(arrays.searches, bool)
    asked[arrays.columns["query"].search] = True

    frequent = {}
    for name, column in arrays.columns.items():
        counts = np.bincount(column.value[(human & asked)[column.search]], minlength=column.size)
        frequent[name] = counts >= (1 if name == "query" else settings.min_count)
        if name == "term" and settings.min_count == 1:
            frequent[name][:] = True  # A minimum of 1 promises every term a place, a robot's too.
        if known and name in known:
            frequent[name] |= find(corpus.vocabularies[name], known[name]) >= 0
    terms = arrays.columns["term"]
    worded = np.zeros(arrays.sessions, bool)
    worded[arrays.search_session[terms.search[frequent["term"][terms.value]]]] = True

    assert corpus.origin is not None
    rows = np.bincount(corpus.origin.row_search, minlength=arrays.searches)
    keep, dropped = np.ones(arrays.searches, bool), dict(corpus.dropped)
    reasons = {"robot": human, "empty query": asked, "only stop words or rare terms": worded[arrays.search_session]}
    for reason, passed in reasons.items():
        if count := int(rows[keep & ~passed].sum()):
            dropped[reason] = dropped.get(reason, 0) + count
        keep &= passed
    note = f"Users set aside as robots: {robot.sum():,}. To keep them, use --keep-robots."
    corpus = replace(corpus, dropped=dropped, notes=corpus.notes + (note,) * bool(robot.any()))
    return _keep_values(corpus if keep.all() else keep_searches(corpus, keep), frequent)


def keep_searches(corpus: Corpus, keep: Mask) -> Corpus:
    """The marked searches alone, without the sessions and users that have none left."""
    arrays = corpus.arrays
    # To `select`, each search is a session.
    kept = replace(
        arrays, session_user=arrays.search_session, search_session=np.arange(arrays.searches, dtype=np.int32)
    ).select(keep)
    new_session = changes(kept.session_user)
    sessions = kept.session_user[new_session]
    new_user = changes(arrays.session_user[sessions])
    users = take(corpus.users, arrays.session_user[sessions][new_user])
    session_user = np.cumsum(new_user, dtype=np.int32) - 1
    search_session = np.cumsum(new_session, dtype=np.int32) - 1
    origin = corpus.origin and corpus.origin._replace(
        row_search=lookup(positions(keep), corpus.origin.row_search), session_users=Coded(session_user, users)
    )
    arrays = replace(kept, users=len(users), session_user=session_user, search_session=search_session)
    return replace(corpus, arrays=arrays, users=users, session_ids=take(corpus.session_ids, sessions), origin=origin)


def _keep_values(corpus: Corpus, wanted: Mapping[str, Mask]) -> Corpus:
    columns, vocabularies, unknown = dict(corpus.arrays.columns), dict(corpus.vocabularies), {}
    for name, (search, value, _) in corpus.arrays.columns.items():
        if not wanted[name].all():
            value = positions(wanted[name])[value]
            vocabularies[name] = take(vocabularies[name], np.flatnonzero(wanted[name]))
            columns[name] = Column(search[value >= 0], value[value >= 0], len(vocabularies[name]))
        unknown[name] = int((value < 0).sum())
    return replace(corpus, arrays=replace(corpus.arrays, columns=columns), vocabularies=vocabularies, unknown=unknown)
