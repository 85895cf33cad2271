"""Which URL a person will click for a query: their own and the crowd's clicks, rescored by the fitted model."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.history import CROWD, LESSONS, SHORTLIST, TERMS, History, Visit, sample_visits
from queryzoo.inference.links import NO_IDS, largest, pair
from queryzoo.inference.logit import Candidates, learn_weights
from queryzoo.zoo.corpus import Column, Ids

# Where learning starts.
FEATURES = {
    "log times the user clicked it for the query": 1.0,
    "their last click for the query": 1.0,
    "log times they clicked it": 0.3,
    "log people who clicked it for the query": 1.0,
    "root of its share of the clicks for the query's terms": 1.0,
    "log people who clicked it": 0.0,
    "the model's log probability": 1.0,
}


class ClickRanker:
    """A candidate is a URL that the user clicked, or one that a crowd did."""

    def __init__(self, history: History) -> None:
        self.history, clicks = history, history.corpus.columns.get("url", Column(NO_IDS, NO_IDS, 0))
        self.own, self.own_for_query = history.by_user(clicks), history.by_user_and_query(clicks)
        self._for_query = history.by_query(self.own_for_query)
        people = np.bincount(self.own.value, minlength=clicks.size)
        self.people = np.where(people >= CROWD, people, 0)
        self._popular = largest(self.people, SHORTLIST).astype(np.int32)
        self._for_term = history.by_term(clicks.search[self.own_for_query.latest], self.own_for_query.value)
        self._weights: dict[bool, NDArray] = {}

    def rank(self, visits: Sequence[Visit], count: int, among: Ids | None = None) -> list[tuple[Ids, NDArray]]:
        """For each visit's last search, the URLs likeliest to be clicked, and their probabilities."""
        offered = self.candidates(visits, max(count, SHORTLIST), among)
        return [each.best(self.weights(visit.user >= 0), count) for visit, each in zip(visits, offered, strict=True)]

    def weights(self, known: bool) -> NDArray:
        """For a known user or a stranger: what best predicts the clicks of the latest sessions."""
        if known not in self._weights:
            late = self.history.split[1]
            lessons = sample_visits(late, np.flatnonzero(late.search_clicks), LESSONS)
            offered = self._earlier.candidates([Visit(user if known else -1, searches) for user, searches in lessons])
            clicked = [visit.searches[-1].clicks for visit in lessons]
            self._weights[known] = learn_weights(offered, clicked, np.array(list(FEATURES.values())))
        return self._weights[known]

    @cached_property
    def _earlier(self) -> "ClickRanker":
        return ClickRanker(self.history.split[0])

    def candidates(self, visits: Sequence[Visit], most: int = SHORTLIST, among: Ids | None = None) -> list[Candidates]:
        """Each visit's shortlist with all FEATURES. No click of the visit itself is used."""
        lists = [self._shortlist(visit, most, among) for visit in visits]
        supposed = [
            Visit(user, (*(each._replace(clicks=NO_IDS) for each in so_far[:-1]), so_far[-1]._replace(clicks=urls)))
            for (user, so_far), (urls, _) in zip(visits, lists, strict=True)
        ]
        sizes = [len(each.value) for each in lists]
        logp = self.history.posterior.clicks_logp(self.history.as_corpus(supposed)) if any(sizes) else np.zeros(0)
        parts = np.split(np.nan_to_num(logp), np.cumsum(sizes, dtype=int))
        return [Candidates(urls, np.column_stack([own, part])) for (urls, own), part in zip(lists, parts, strict=False)]

    def _shortlist(self, visit: Visit, most: int, among: Ids | None) -> Candidates:
        query, terms, _ = visit.searches[-1]
        own, own_for_query = self.own.under(visit.user), self.own_for_query.under(pair(visit.user, query))
        for_query, for_terms = self._for_query.under(query), list(map(self._for_term.under, terms[:TERMS].tolist()))

        def allowed(urls: Ids) -> NDArray:
            return (self.people[urls] > 0) | (own.read(urls) > 0)

        if among is None:
            sources = (own, own_for_query, for_query, *for_terms)
            among = np.concatenate([self._popular, *(s.where(allowed(s.value)).commonest(most) for s in sources)])
        urls = np.unique(among[allowed(among)])
        shares = [each.read(urls) / (each.times.sum() + 1) for each in for_terms]
        features = [
            np.log1p(own_for_query.read(urls)),
            own_for_query.read(urls, own_for_query.latest == own_for_query.latest.max(initial=0)),
            np.log1p(own.read(urls)),
            np.log1p(for_query.read(urls)),
            np.sqrt(sum(shares, np.zeros(len(urls)))),
            np.log(np.maximum(self.people[urls], 1)),
        ]
        return Candidates(urls, np.column_stack(features))
