"""A fitted model's searches, indexed once so that a request reads only its own user's and query's entries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.links import NO_IDS, Links, pair, spread
from queryzoo.inference.posterior import Posterior
from queryzoo.zoo.corpus import Column, CorpusArrays, Ids
from queryzoo.zoo.novelty import queries

CROWD = 5  # How many people must have used a query or a URL before it is shown to anyone else.
HELD_BACK = 0.2  # The share of each user's sessions, the latest, from which weights are learned.
LESSONS = 600  # Searches from which one set of weights is learned.
SHORTLIST = 20  # Candidates from each source.
TERMS = 8  # Of a query, to look candidates up by.
CONTEXT = 3  # Earlier searches of a session that count.


class Search(NamedTuple):
    query: int  # -1 for one that the model has not seen.
    terms: Ids
    clicks: Ids = NO_IDS


class Visit(NamedTuple):
    """A session so far."""

    user: int  # -1 for a stranger.
    searches: tuple[Search, ...] = ()


def values_at(corpus: CorpusArrays, column: str, search: int) -> Ids:
    if (items := corpus.columns.get(column)) is None:
        return NO_IDS
    first, last = np.searchsorted(items.search, np.array([search, search + 1], items.search.dtype))
    return items.value[first:last]


def search_at(corpus: CorpusArrays, search: int) -> Search:
    query, terms, clicks = (values_at(corpus, column, search) for column in ("query", "term", "url"))
    return Search(int(query[0]) if len(query) else -1, terms, clicks)


def sample_visits(corpus: CorpusArrays, among: NDArray, count: int, seed: int = 0) -> list[Visit]:
    """Some of these searches, drawn at random, each as the last one of its session so far."""
    drawn = np.sort(np.random.default_rng(seed).choice(among, min(count, len(among)), replace=False))
    session = corpus.search_session[drawn]
    firsts = np.maximum(np.searchsorted(corpus.search_session, session), drawn - CONTEXT)
    return [
        Visit(int(user), tuple(search_at(corpus, search) for search in range(first, last + 1)))
        for user, first, last in zip(corpus.session_user[session], firsts, drawn, strict=True)
    ]


def follow_ups(corpus: CorpusArrays) -> NDArray:
    """The searches that are not the first of their session."""
    return np.flatnonzero(np.diff(corpus.search_session) == 0) + 1


@dataclass(frozen=True, eq=False)
class History:
    """`named` marks the users with an id. The others may all be one person, so they never count towards a crowd."""

    posterior: Posterior
    named: NDArray[np.bool_]

    @property
    def corpus(self) -> CorpusArrays:
        return self.posterior.corpus

    @cached_property
    def search_user(self) -> Ids:
        """Each search's user, or -1 if they have no id."""
        user = self.corpus.session_user
        return np.where(self.named[user], user, np.int32(-1))[self.corpus.search_session]

    @cached_property
    def search_query(self) -> Ids:
        return queries(self.corpus)

    @cached_property
    def examples(self) -> Ids:
        """A search of each query, for its terms."""
        asked = self.corpus.columns["query"]
        example = np.zeros(asked.size, np.int32)
        example[asked.value] = asked.search
        return example

    def terms_of(self, searches: Ids, most: int) -> tuple[Ids, Ids]:
        """The first terms of these searches: each one's place in `searches`, and its id."""
        terms = self.corpus.columns["term"]
        which, item = spread(np.searchsorted(terms.search, np.arange(self.corpus.searches + 1)), searches, most)
        return which, terms.value[item]

    def by_term(self, searches: Ids, values: Ids) -> Links:
        """Link the terms of each of these searches to its value."""
        which, terms = self.terms_of(searches, TERMS)
        return Links.of(terms, values[which])

    def by_user(self, items: Column) -> Links:
        return Links.of(self.search_user[items.search], items.value)

    def by_user_and_query(self, items: Column) -> Links:
        return Links.of(pair(self.search_user[items.search], self.search_query[items.search]), items.value)

    @staticmethod
    def by_query(of_users: Links) -> Links:
        """From the links of `by_user_and_query`: how many people went from each query to each value."""
        return Links.of(of_users.key & 0xFFFFFFFF, of_users.value)

    @cached_property
    def split(self) -> tuple["History", CorpusArrays]:
        """The history without each user's latest sessions, and those sessions."""
        user = self.corpus.session_user
        sessions = np.bincount(user, minlength=self.corpus.users)
        from_end = np.cumsum(sessions)[user] - np.arange(len(user))
        late = from_end <= np.round(HELD_BACK * sessions)[user]
        return History(self.posterior.select(~late), self.named), self.corpus.select(late)

    def as_corpus(self, visits: Sequence[Visit]) -> CorpusArrays:
        """One session for each visit, in the model's ids."""
        searches = [search for visit in visits for search in visit.searches]

        def owners(parts: Sequence[Sequence | NDArray]) -> Ids:
            return np.repeat(np.arange(len(parts), dtype=np.int32), np.fromiter(map(len, parts), int))

        query = np.array([each.query for each in searches], np.int32)
        items = {"query": (np.flatnonzero(query >= 0).astype(np.int32), query[query >= 0])}
        for name, parts in {"term": [s.terms for s in searches], "url": [s.clicks for s in searches]}.items():
            items[name] = owners(parts), np.concatenate([NO_IDS, *parts])
        return CorpusArrays(
            self.corpus.users,
            np.array([visit.user for visit in visits], np.int32),
            owners([visit.searches for visit in visits]),
            np.array([len(each.clicks) for each in searches], np.int32),
            {name: Column(*items.get(name, (NO_IDS, NO_IDS)), own.size) for name, own in self.corpus.columns.items()},
        )
