"""A query log as integer arrays: users have sessions, sessions have searches, searches have items."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]


class Column(NamedTuple):
    """Items in order of search, such as terms or clicks. A search may have none, one or many."""

    search: Ids
    value: Ids
    size: int  # Values lie in range(size).


class Measure(NamedTuple):
    """Numbers in order of search, at most one each, such as times in seconds since 1970 (UTC)."""

    search: Ids
    value: NDArray[np.float64]


@dataclass(frozen=True)
class CorpusArrays:
    """Sessions, with each user's adjacent and oldest first. A search is one distinct query of a session.

    `columns` has "term" and "query", "url" if the log has clicks, and any further categories.
    `measures` has "time" if the log has times, and any further numbers.
    """

    users: int
    session_user: Ids  # In range(users), or -1 for a user whom a fitted model does not know.
    search_session: Ids  # Ascending.
    search_clicks: Ids  # All clicks of a search, also those whose URL is not in the vocabulary.
    columns: Mapping[str, Column]
    measures: Mapping[str, Measure] = field(default_factory=dict)

    @property
    def sessions(self) -> int:
        return len(self.session_user)

    @property
    def searches(self) -> int:
        return len(self.search_session)

    def session_of(self, items: Column | Measure) -> Ids:
        return self.search_session[items.search]

    def lengths(self, column: str) -> NDArray[np.int64]:
        """How many items of a column each session has."""
        return np.bincount(self.session_of(self.columns[column]), minlength=self.sessions)

    def users_per_value(self, column: str, counted: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many different users, of those marked, have each value of a column."""
        items = self.columns[column]
        user = self.session_user[self.session_of(items)]
        pairs = np.sort((items.value.astype(np.int64) << 32 | user)[counted[user]])
        return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=items.size)

    def start_times(self) -> NDArray[np.float64]:
        """Each session's earliest time, or NaN."""
        start = np.full(self.sessions, np.nan)
        if times := self.measures.get("time"):
            np.fmin.at(start, self.session_of(times), times.value)
        return start

    def select(self, keep: NDArray[np.bool_]) -> Self:
        """The marked sessions alone. User and value ids stay as they are."""
        kept = keep[self.search_session]
        search_id, session_id = np.cumsum(kept, dtype=np.int32) - 1, np.cumsum(keep, dtype=np.int32) - 1

        def remaining(items: Column | Measure) -> tuple[Ids, NDArray]:
            mask = kept[items.search]
            return search_id[items.search[mask]], items.value[mask]

        return type(self)(
            self.users,
            self.session_user[keep],
            session_id[self.search_session[kept]],
            self.search_clicks[kept],
            {name: Column(*remaining(column), column.size) for name, column in self.columns.items()},
            {name: Measure(*remaining(measure)) for name, measure in self.measures.items()},
        )
