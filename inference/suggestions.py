"""Which query a person will type: their own and the crowd's queries, rescored by the fitted model."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.history import (
    CROWD,
    LESSONS,
    SHORTLIST,
    TERMS,
    History,
    Search,
    Visit,
    follow_ups,
    sample_visits,
    values_at,
)
from queryzoo.inference.links import Links, largest, pair
from queryzoo.inference.logit import Candidates, learn_weights
from queryzoo.zoo.corpus import Column, Ids

LETTERS = 5  # The longest prefix from which weights are learned.
# Where learning starts. The model's lift is log p(terms | user, session) - log p(terms).
FEATURES = {
    "is the user's own": 1.0,
    "log sessions in which they issued it": 1.0,
    "log sessions since they did": -0.3,
    "log people who issued it": 1.0,
    "log people who issued it next": 1.0,
    "the user issued it next": 1.0,
    "shares a term with the last query": 1.0,
    "the model's lift": 0.0,
    "the model's lift per term": 1.0,
    "terms": 0.0,
}
Span = tuple[int, int]  # The queries with one prefix, as a range of the spelling order.


class Spelling(NamedTuple):
    """The query ids in order of spelling, and the first LETTERS code points of each in that order, or zeros."""

    order: Ids
    initials: NDArray[np.uint32]

    def span(self, place: int, letters: int) -> Span:
        """The queries that begin as the one at this place does."""

        def start(initials: NDArray) -> list[int]:
            return initials[:letters].tolist()

        prefix = start(self.initials[place])
        return bisect_left(self.initials, prefix, key=start), bisect_right(self.initials, prefix, key=start)


class Suggester:
    """A candidate is the user's own query or one that a crowd issued, whichever source proposes it."""

    def __init__(self, history: History, spelling: Spelling) -> None:
        self.history, self.spelling, corpus = history, spelling, history.corpus
        asked, terms = corpus.columns["query"], corpus.columns["term"]
        self.place = np.argsort(spelling.order).astype(np.int32)
        self.own = history.by_user(asked)
        self._last_session = np.cumsum(np.bincount(corpus.session_user, minlength=corpus.users)) - 1
        self._session = corpus.session_of(asked)
        people = np.bincount(self.own.value, minlength=asked.size)
        self.people = np.where(people >= CROWD, people, 0)  # Smaller numbers do not even affect the order.
        self._shared = np.flatnonzero(self.people[spelling.order]).astype(np.int32)
        counts = np.bincount(terms.value, minlength=terms.size) + 1
        self._log_unigram = np.log(counts / counts.sum())
        self._weights: dict[tuple[bool, bool], NDArray] = {}

    def suggest(self, visits: Sequence[Visit], spans: Sequence[Span], count: int) -> list[tuple[Ids, NDArray]]:
        """For each visit, the likeliest next queries within its span, and their probabilities."""
        offered = self.candidates(visits, spans, max(count, SHORTLIST))
        return [
            each.best(self.weights(visit.user >= 0, bool(visit.searches)), count)
            for visit, each in zip(visits, offered, strict=True)
        ]

    def weights(self, known: bool, follows: bool) -> NDArray:
        """For a known user or a stranger, with earlier searches or none: what best predicts the latest sessions."""
        if (known, follows) not in self._weights:
            late = self.history.split[1]
            among = late.columns["query"].search
            lessons = sample_visits(late, np.intersect1d(among, follow_ups(late)) if follows else among, LESSONS)
            typed = np.array([visit.searches[-1].query for visit in lessons], np.int32)
            visits = [Visit(user if known else -1, searches[:-1] if follows else ()) for user, searches in lessons]
            spans = [self.spelling.span(place, n % (LETTERS + 1)) for n, place in enumerate(self.place[typed])]
            offered = self._earlier.candidates(visits, spans)
            self._weights[known, follows] = learn_weights(offered, list(typed), np.array(list(FEATURES.values())))
        return self._weights[known, follows]

    @cached_property
    def _earlier(self) -> "Suggester":
        return Suggester(self.history.split[0], self.spelling)

    @cached_property
    def _next(self) -> tuple[Links, Links, Links]:
        """What may follow a query: for one user, for a crowd, and the crowd's queries by their terms."""
        history, later = self.history, follow_ups(self.history.corpus)
        own = history.by_user_and_query(Column(later - 1, history.search_query[later], len(self.people)))
        crowd, shared = history.by_query(own), self.spelling.order[self._shared]
        return own, crowd.where(crowd.times >= CROWD), history.by_term(history.examples[shared], shared)

    def _following(self, visit: Visit) -> list[Links]:
        """The user's and the crowd's next queries after the last one, then those with each of its terms."""
        if not visit.searches:
            return [self.own.under(-1)] * 2
        (own, crowd, with_term), (query, terms, _) = self._next, visit.searches[-1]
        return [own.under(pair(visit.user, query)), crowd.under(query), *map(with_term.under, terms[:TERMS].tolist())]

    def shared_within(self, span: Span) -> Ids:
        """The queries in a span that a crowd issued."""
        return self.spelling.order[self._shared[slice(*np.searchsorted(self._shared, np.array(span, np.int32)))]]

    def within(self, links: Links, span: Span) -> Links:
        return links.where((span[0] <= self.place[links.value]) & (self.place[links.value] < span[1]))

    def candidates(self, visits: Sequence[Visit], spans: Sequence[Span], most: int = SHORTLIST) -> list[Candidates]:
        """Each visit's shortlist with all FEATURES. The model scores the whole batch at once."""
        lists = [self._shortlist(visit, span, most) for visit, span in zip(visits, spans, strict=True)]
        searches = {
            query: Search(query, values_at(self.history.corpus, "term", self.history.examples[query]))
            for query in {query for each in lists for query in each.value.tolist()}
        }
        # Each visit as it stands, and then with each of its candidates.
        extended = self.history.as_corpus(
            [
                Visit(user, so_far + more)
                for (user, so_far), each in zip(visits, lists, strict=True)
                for more in [(), *((searches[query],) for query in each.value.tolist())]
            ]
        )
        terms = extended.columns["term"]
        by_chance = np.bincount(extended.session_of(terms), self._log_unigram[terms.value], extended.sessions)
        lift = np.nan_to_num(self.history.posterior.terms_logp(extended) - by_chance)
        totals, offered = np.stack([lift, extended.lengths("term")]), []
        parts = np.split(totals, np.cumsum([len(each.value) + 1 for each in lists], dtype=int), axis=1)
        for each, part in zip(lists, parts, strict=False):
            gain, length = part[:, 1:] - part[:, :1]
            features = np.column_stack([each.features, gain, gain / np.maximum(length, 1), length])
            offered.append(Candidates(each.value, features))
        return offered

    def _shortlist(self, visit: Visit, span: Span, most: int) -> Candidates:
        own, own_next, crowd_next, *related = (
            self.within(links, span) for links in (self.own.under(visit.user), *self._following(visit))
        )
        age = self._last_session[own.key] - self._session[own.latest]
        crowds = [self.shared_within(span), *(each.value for each in related)]
        sources = [
            own.value[largest(own.times / np.sqrt(1 + age), most)],
            own_next.commonest(most),
            crowd_next.commonest(most),
            *(queries[largest(self.people[queries], most)] for queries in crowds),
        ]
        queries = np.setdiff1d(np.concatenate(sources), [each.query for each in visit.searches])
        times = own.read(queries)
        features = [
            times > 0,
            np.log(np.maximum(times, 1)),
            np.log1p(own.read(queries, age)),
            np.log(np.maximum(self.people[queries], 1)),
            np.log1p(crowd_next.read(queries)),
            own_next.read(queries) > 0,
            sum((each.read(queries) for each in related), np.zeros(len(queries))) > 0,
        ]
        return Candidates(queries, np.column_stack(features))
