"""A log's rows as integers, in an order that does not depend on the order of the file."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from queryzoo.cells import texts
from queryzoo.logs.columnar import Coded, encode, find, joint, lookup, positions, ranks, release_memory, take, to_numpy
from queryzoo.logs.log import Log
from queryzoo.logs.settings import Preparation
from queryzoo.logs.terms import normalise
from queryzoo.zoo.corpus import Ids
from queryzoo.zoo.errors import QueryzooError

# What logs write for everyone who is not signed in, and what exports write for an empty cell.
_NOBODY = ["-", "anonymous", "guest", "unknown", "undefined", "(not set)", "null", "\\n", "none", "nan", "n/a"]
_NOBODY += ["#n/a", "<na>", "(null)", "(none)"]


class Rows(NamedTuple):
    """Sorted by user, time and query, with the rows that have no time last.

    A row without a user gets a nameless one, numbered after `user.names`: one for each given session or, failing that,
    for each query and time.
    """

    position: Ids  # In the log.
    user: Coded
    time: NDArray[np.float64]  # Seconds since 1970, or NaN.
    query: Coded
    given: Coded  # Session ids.


def coded(log: Log, column: str, *, ordered: bool = True) -> Coded:
    if column in log.rows.column_names:
        return encode(log.rows[column], ordered=ordered)
    return Coded(np.full(len(log), -1, np.int32), texts([]))


def sort_rows(log: Log, settings: Preparation) -> Rows:
    if settings.method == "column" and "session" not in log.rows.column_names:
        raise QueryzooError("The log has no session column. Name it with --session-column, or choose another --method.")
    exact = settings.tokenizer == "whitespace"
    query = coded(log, "query") if exact else coded(log, "query", ordered=False).map(normalise)
    user, given, time = _named_users(log), coded(log, "session"), _seconds(log)
    release_memory()
    instant = time_ranks(time)
    who = _with_nameless(log, user, given.codes, np.where(np.isnan(time), -1, instant), query.codes)
    if settings.method not in ("auto", "column"):
        given = Coded(np.full(len(log), -1, np.int32), texts([]))
    order = np.argsort(joint(who, instant, query.codes, given.codes)).astype(np.int32)
    return Rows(
        order,
        Coded(who[order], user.names),
        time[order],
        Coded(query.codes[order], query.names),
        Coded(given.codes[order], given.names),
    )


def time_ranks(time: NDArray[np.float64]) -> Ids:
    """Small integers in the order of the times, with NaN last."""
    return ranks(np.where(np.isnan(time), np.inf, time))


def _seconds(log: Log) -> NDArray[np.float64]:
    if "time" not in log.rows.column_names:
        return np.full(len(log), np.nan)
    return to_numpy(log.rows["time"].cast(pa.int64()).cast(pa.float64(), safe=False), np.nan) / 1e6


def is_somebody(users: pa.Array) -> NDArray[np.bool_]:
    return find(pc.ascii_lower(users), texts(_NOBODY)) < 0


def _named_users(log: Log) -> Coded:
    codes, names = coded(log, "user")
    somebody = is_somebody(names)
    return Coded(lookup(positions(somebody), codes), take(names, np.flatnonzero(somebody)))


def _with_nameless(log: Log, user: Coded, given: Ids, instant: Ids, query: Ids) -> Ids:
    who = user.codes.copy()
    nameless = np.flatnonzero(who < 0)
    if len(nameless):
        given, instant, query = given[nameless], instant[nameless], query[nameless]
        alone = given < 0
        # With no time either, nothing shows that two rows are one search. Such rows are ordered by what they hold.
        row = ranks(joint(coded(log, "url").codes[nameless], np.arange(len(nameless))))
        key = joint(given, *(np.where(alone, part, -1) for part in (instant, query, np.where(instant < 0, row, -1))))
        who[nameless] = len(user.names) + ranks(key)
    return who
