"""Setting aside what a model should not learn from, and counting it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from queryzoo.logs.assemble import Draft
from queryzoo.logs.columnar import Coded, Mask, changes, find, lookup, positions, take, tally
from queryzoo.logs.corpus import Corpus
from queryzoo.zoo.corpus import Column


def prune(draft: Draft, known: Mapping[str, pa.Array]) -> Corpus:
    """Drop robots, empty queries, rare values that are not `known`, and the sessions that this leaves without terms."""
    corpus, robot = draft
    arrays, settings = corpus.arrays, corpus.preparation
    robot = robot & (not settings.keep_robots)
    human = ~robot[arrays.session_user][arrays.search_session]
    asked = np.zeros(arrays.searches, bool)
    asked[arrays.columns["query"].search] = True

    frequent = {}
    for name, column in arrays.columns.items():
        counts = tally(column.value[(human & asked)[column.search]], column.size)
        frequent[name] = counts >= (1 if name == "query" else settings.min_count)
        if name in known:
            frequent[name] |= find(corpus.vocabularies[name], known[name]) >= 0
    terms = arrays.columns["term"]
    worded = np.zeros(arrays.sessions, bool)
    worded[arrays.search_session[terms.search[frequent["term"][terms.value]]]] = True

    assert corpus.origin is not None
    rows = tally(corpus.origin.row_search, arrays.searches)
    keep, dropped = np.ones(arrays.searches, bool), dict(corpus.dropped)
    reasons = {"robot": human, "empty query": asked, "only stop words or rare terms": worded[arrays.search_session]}
    for reason, passed in reasons.items():
        if count := int(rows[keep & ~passed].sum()):
            dropped[reason] = dropped.get(reason, 0) + count
        keep &= passed
    note = f"Users set aside as robots: {robot.sum():,}. To keep them, use --keep-robots."
    corpus = replace(corpus, dropped=dropped, notes=corpus.notes + (note,) * bool(robot.any()))
    return _keep_values(corpus if keep.all() else _keep_searches(corpus, keep), frequent)


def _keep_searches(corpus: Corpus, keep: Mask) -> Corpus:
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
