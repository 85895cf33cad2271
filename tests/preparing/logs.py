"""Small logs for the tests, and corpora spelled out as text."""

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from queryzoo.logs.log import Log

START, DAY = 1_700_000_000, 86_400
ROLES = ("user", "query", "time", "url", "session")
ROWS = st.lists(
    st.tuples(
        st.sampled_from(["a", "b", "007", "7", None]),
        st.sampled_from(["red shoes", "Red  Shoes", "red boots", "tax", "the", "c++", "北京大学", "?", None]),
        st.sampled_from([0, 1, 60, 3000, DAY, 3 * DAY, None]),
        st.sampled_from(["http://a.com/x", "b.com", "SKU-1", None]),
        st.sampled_from(["1", "2", None]),
    ),
    max_size=25,
)


def make_log(rows, names=None):
    """Rows of user, query, seconds after START, URL and perhaps session."""
    columns = {}
    for position, name in enumerate(names or ROLES[: len(rows[0])]):
        cells = [row[position] for row in rows]
        if name == "time":
            columns[name] = pa.array(
                [t if t is None else (START + t) * 10**6 for t in cells], pa.timestamp("us", "UTC")
            )
        else:
            columns[name] = pa.array(cells, pa.string())
    table = pa.table(columns)
    return Log(table.select([name for name in ROLES if name in columns]), table)


def spell(corpus):
    """For each session, its user and its searches as (query, time, terms, clicks)."""
    arrays = corpus.arrays

    def values(name, search):
        column = arrays.columns.get(name)
        return [corpus.vocabularies[name][v].as_py() for v in column.value[column.search == search]] if column else []

    times = dict(zip(*arrays.measures.get("time", ([], [])), strict=True))
    sessions = [(user, []) for user in corpus.session_users().to_pylist()]
    for search, session in enumerate(arrays.search_session):
        query, time = next(iter(values("query", search)), None), times[search] - START if search in times else None
        sessions[session][1].append((query, time, values("term", search), sorted(values("url", search))))
    return sessions


def check_invariants(corpus):
    arrays = corpus.arrays
    assert np.unique(arrays.session_user).tolist() == list(range(len(corpus.users))) == list(range(arrays.users))
    assert np.unique(arrays.search_session).tolist() == list(range(len(corpus.session_ids)))
    for ids in (arrays.session_user, arrays.search_session, *(c.search for c in arrays.columns.values())):
        assert ids.dtype == np.int32
        assert (np.diff(ids) >= 0).all()
    for name, column in arrays.columns.items():
        assert column.value.dtype == np.int32
        assert set(column.value) <= set(range(column.size))
        assert column.size == len(set(corpus.vocabularies[name].to_pylist()))
    starts = [min((s[1] for s in searches if s[1] is not None), default=np.inf) for _, searches in spell(corpus)]
    ordered = list(zip(arrays.session_user, starts, strict=True))
    assert ordered == sorted(ordered)
