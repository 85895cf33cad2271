"""Setting aside what a model should not learn from, and counting it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np
import pyarrow as pa

from queryzoo.logs.assemble import Draft, query_of_search
from queryzoo.logs.columnar import Coded, Mask, find, positions, release_memory, tally, to_arrow
from queryzoo.logs.corpus import Corpus, Origin
from queryzoo.zoo.corpus import Column, CorpusArrays, Measure


def prune(draft: Draft, known: Mapping[str, pa.Array]) -> Corpus:
    """Drop robots, empty queries, rare values that are not `known`, and the sessions that this leaves without terms.

    The draft is used up: its columns are freed one by one, since a large log has no room for two copies.
    """
    corpus, arrays = draft.corpus, draft.corpus.arrays
    robot = draft.robot & (not corpus.preparation.keep_robots)
    human, asked = ~robot[arrays.session_user][arrays.search_session], query_of_search(arrays) >= 0
    wanted = {name: _frequent(corpus, name, human & asked, known.get(name)) for name in arrays.columns}
    tests = {"robot": human, "empty query": asked, "only stop words or rare terms": _worded(arrays, wanted["term"])}

    origin = cast(Origin, corpus.origin)
    keep, dropped = np.ones(arrays.searches, bool), dict(corpus.dropped)
    for reason, passed in tests.items():
        if rows := int((keep & ~passed)[origin.row_search].sum()):
            dropped[reason] = rows
        keep &= passed
    note = f"Users set aside as robots: {robot.sum():,}. To keep them, use --keep-robots."
    corpus = replace(corpus, dropped=dropped, notes=corpus.notes + (note,) * bool(robot.any()))
    corpus = _keep_items(corpus, keep, wanted)
    return corpus if keep.all() else _keep_sessions(corpus, origin, keep)


def _frequent(corpus: Corpus, name: str, counted: Mask, known: pa.Array | None) -> Mask:
    search, value, size = corpus.arrays.columns[name]
    times = tally(value[counted[search]], size)
    frequent = times > 0 if name == "query" else corpus.processes.total(times) >= corpus.preparation.min_count
    return frequent if known is None else frequent | (find(corpus.vocabularies[name], known) >= 0)


def _worded(arrays: CorpusArrays, wanted: Mask) -> Mask:
    """The searches whose session has a wanted term."""
    search, term, _ = arrays.columns["term"]
    return (tally(arrays.search_session[search[wanted[term]]], arrays.sessions) > 0)[arrays.search_session]


def _keep_items(corpus: Corpus, keep: Mask, wanted: Mapping[str, Mask]) -> Corpus:
    columns, measures = cast(dict, corpus.arrays.columns), cast(dict, corpus.arrays.measures)
    vocabularies, position, unknown = cast(dict, corpus.vocabularies), positions(keep), {}
    for name, values in wanted.items():
        if keep.all() and values.all():
            continue
        search, value, _ = columns.pop(name)
        kept, frequent = keep[search], values[value]
        unknown[name] = int((kept & ~frequent).sum())
        kept &= frequent
        search = position[search[kept]]
        value = positions(values)[value[kept]]
        columns[name] = Column(search, value, int(values.sum()))
        vocabularies[name] = vocabularies[name].filter(to_arrow(values))
        release_memory()
    for name, (search, value) in measures.items():
        measures[name] = Measure(position[search[keep[search]]], value[keep[search]])
    arrays = replace(corpus.arrays, columns={name: columns[name] for name in wanted})
    return replace(corpus, arrays=arrays, unknown=dict.fromkeys(wanted, 0) | unknown)


def _keep_sessions(corpus: Corpus, origin: Origin, keep: Mask) -> Corpus:
    """Renumber the sessions and users that still have a search."""
    arrays = corpus.arrays
    search_session = arrays.search_session[keep]
    sessions = tally(search_session, arrays.sessions) > 0
    users = tally(arrays.session_user[sessions], arrays.users) > 0
    user = Coded(positions(users)[arrays.session_user[sessions]], corpus.users.filter(to_arrow(users)))
    arrays = replace(
        arrays,
        users=len(user.names),
        session_user=user.codes,
        search_session=positions(sessions)[search_session],
        search_clicks=arrays.search_clicks[keep],
    )
    origin = origin._replace(row_search=positions(keep)[origin.row_search])
    session_ids = corpus.session_ids.filter(to_arrow(sessions))
    return replace(corpus, arrays=arrays, users=user.names, session_ids=session_ids, origin=origin)
