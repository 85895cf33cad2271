"""Suggestions, ranked URLs and a query's topics for one person, in words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from queryzoo import topics
from queryzoo.cells import texts
from queryzoo.inference.click_ranking import ClickRanker
from queryzoo.inference.history import CONTEXT, CROWD, History, Search, Visit
from queryzoo.inference.links import NO_IDS, Links, largest
from queryzoo.inference.sessions import predict_topics
from queryzoo.inference.suggestions import Suggester
from queryzoo.logs.terms import normalise, tokenize
from queryzoo.logs.urls import click_targets
from queryzoo.personal.opening import opened
from queryzoo.personal.spelling import Prefixes
from queryzoo.report.privacy import Screen
from queryzoo.topics.fitted import Fitted
from queryzoo.zoo.checks import check_count
from queryzoo.zoo.corpus import Ids
from queryzoo.zoo.errors import QueryzooError

MOST_ANSWERS = 1000
TOPIC_TERMS = 6
User = str | int | None


class Suggestion(NamedTuple):
    query: str
    probability: float  # Among the candidates.
    own: bool  # Whether the user has issued it.


class RankedUrl(NamedTuple):
    url: str
    probability: float
    own: bool  # Whether the user has clicked it.


class Meaning(NamedTuple):
    topic: int
    probability: float
    terms: list[str]


class Personalizer:
    """A fitted model's answers for one person at a time. Keep it: its indexes are built once, when first needed.

    It shows a query, URL or term only to someone who used it, unless at least five people did. A `user` whom the model
    does not know is anonymous. `after` is the session's earlier query, or several with the latest last.
    """

    def __init__(self, fitted: Fitted | str | Path) -> None:
        self.fitted = fitted = opened(fitted)
        self._timeless = _timeless(fitted)
        self._screen = Screen(self._timeless, CROWD)
        self._names = {"url": texts([]), **fitted.corpus.vocabularies}
        self._history = History(self._timeless.posterior, self._screen.named)
        self._prefixes = Prefixes(self._names["query"])
        self._users = {} if fitted.corpus.exported else _ids(fitted.corpus.users)  # An export's users are no people.
        self._terms, self._has_urls = _ids(self._names["term"]), len(self._names["url"]) > 0

    def knows(self, user: User) -> bool:
        return self._user(user) >= 0

    def suggest(
        self, prefix: str = "", *, user: User = None, after: str | Sequence[str] = (), top: int = 10
    ) -> list[Suggestion]:
        """The likeliest queries that begin with `prefix`. With none, the likeliest next queries."""
        check_count("`top`", top, most=MOST_ANSWERS)
        visit = self._visit(user, _texts(after))
        queries, probabilities = self._suggester.suggest([visit], [self._prefixes.span(*_texts([prefix]))], top)[0]
        own = self._suggester.own.under(visit.user).read(queries) > 0
        return list(map(Suggestion, self._spelled("query", queries), probabilities.tolist(), own.tolist()))

    def rank(
        self,
        query: str,
        urls: Iterable[str] | None = None,
        *,
        user: User = None,
        after: str | Sequence[str] = (),
        top: int = 10,
    ) -> list[RankedUrl]:
        """The `top` URLs that the user is likeliest to click, or all of `urls` in that order.

        Given URLs that the model cannot speak for come last, in their own order and with probability zero.
        """
        check_count("`top`", top, most=MOST_ANSWERS)
        if not self._has_urls:
            raise QueryzooError("The model's log has no clicks, so it cannot rank URLs. Fit it with a URL column.")
        visit, given = self._asking(user, after, query), None if urls is None else _texts(urls)
        among = None if given is None else self._targets(given)
        known = None if among is None else among[among >= 0]
        found, probabilities = self._ranker.rank([visit], top if given is None else max(len(given), 1), known)[0]
        if given is None or among is None:
            given, among = self._spelled("url", found), found
        chance = dict(zip(found.tolist(), probabilities.tolist(), strict=True))
        own = self._ranker.own.under(visit.user).read(among) > 0
        ranked = map(RankedUrl, given, (chance.get(url, 0.0) for url in among.tolist()), own.tolist())
        return sorted(ranked, key=lambda each: -each.probability)

    def topics(self, query: str, *, user: User = None, after: str | Sequence[str] = (), top: int = 3) -> list[Meaning]:
        """What a query most likely means to the user: its topics, each with its commonest terms."""
        check_count("`top`", top, most=MOST_ANSWERS)
        visit = self._asking(user, after, query)
        own = self._own_terms.under(visit.user)
        if not any(
            (self._screen.common["term"][terms] | (own.read(terms) > 0)).any() for _, terms, _ in visit.searches
        ):
            return []
        belief = predict_topics(self._timeless.predictive, self._history.as_corpus([visit])).toarray()[0].astype(float)
        likeliest = [topic for topic in largest(belief, top).tolist() if belief[topic] > 0]
        return [Meaning(topic, min(belief.item(topic), 1), self._leading_terms(topic, own)) for topic in likeliest]

    def explain(
        self, query: str, urls: Iterable[str] | None = None, *, top: int = 10, **person: Any
    ) -> dict[str, Sequence[Any]]:
        """Both `topics` and `rank`. If the log had no clicks, there are no URLs."""
        ranked = self.rank(query, urls, top=top, **person) if self._has_urls or urls is not None else []
        return {"topics": self.topics(query, **person), "urls": ranked}

    def interest(self, documents: Sequence[str], *, user: User, besides: str = "") -> NDArray:
        """How much each text is to a user's taste: the mean over its terms of log p(term | user) / p(term | anyone).

        It is zero for an anonymous user. The terms of `besides`, such as the query that found the texts, are ignored.
        """
        ignored, *each = self._term_ids([besides, *_texts(documents)])
        each = [np.setdiff1d(terms, ignored) for terms in each]
        terms = np.unique(np.concatenate([NO_IDS, *each]))
        if not self.knows(user) or not len(terms):
            return np.zeros(len(each))
        visits = [Visit(who, (Search(-1, term),)) for who in (self._user(user), -1) for term in terms[:, None]]
        logp = self._history.posterior.terms_logp(self._history.as_corpus(visits))
        theirs, anyone = np.nan_to_num(logp).reshape(2, -1)
        lift = theirs - anyone
        return np.array([lift[np.searchsorted(terms, own)].sum() / max(len(own), 1) for own in each])

    def warm_up(self, *, anonymous: bool = False) -> None:
        """Build the indexes and learn the weights now, so that no request waits. `anonymous` ones alone need fewer."""
        for known in (False,) if anonymous else (False, True):
            self._ranker.weights(known)
            for follows in (False, True):
                self._suggester.weights(known, follows)
        query = self._names["term"][0].as_py()
        self.suggest(after=query)
        self.topics(query)
        self._leading_terms(0, self._own_terms.under(-1))
        if self._has_urls:
            self.rank(query)
            self._targets([query])

    @cached_property
    def _suggester(self) -> Suggester:
        return Suggester(self._history, self._prefixes.spelling)

    @cached_property
    def _ranker(self) -> ClickRanker:
        return ClickRanker(self._history)

    @cached_property
    def _urls(self) -> dict[str, int]:
        return _ids(self._names["url"])

    @cached_property
    def _own_terms(self) -> Links:
        return self._history.by_user(self._history.corpus.columns["term"])

    @cached_property
    def _topic_terms(self) -> sparse.csc_array:
        return topics.tables.counts(self._timeless, "term").tocsc().sorted_indices()

    def _leading_terms(self, topic: int, own: Links) -> list[str]:
        part = slice(*self._topic_terms.indptr[topic : topic + 2])
        terms, counts = self._topic_terms.indices[part], self._topic_terms.data[part]
        shown = (own.read(terms) > 0) | (self._screen.common["term"][terms] & (topic in self._screen.topics))
        return self._spelled("term", terms[shown][largest(counts[shown], TOPIC_TERMS)])

    def _user(self, user: User) -> int:
        return -1 if user is None else self._users.get(str(user).strip(), -1)

    def _visit(self, user: User, queries: list[str]) -> Visit:
        queries = [query for query in queries if query.strip()][-CONTEXT - 1 :]
        return Visit(self._user(user), tuple(map(Search, map(self._prefixes.find, queries), self._term_ids(queries))))

    def _asking(self, user: User, after: str | Sequence[str], query: str) -> Visit:
        queries = _texts(after) + _texts([query])
        if not queries[-1].strip():
            raise QueryzooError("The query is empty. Give the words that the user searched for.")
        return self._visit(user, queries)

    def _term_ids(self, queries: list[str]) -> list[Ids]:
        """The known terms of each text, cut as the model's log was."""
        if not queries:
            return []
        settings, column = self.fitted.corpus.preparation, texts(queries)
        terms, names = tokenize(column if settings.tokenizer == "whitespace" else normalise(column), settings)
        ids = np.array([self._terms.get(name, -1) for name in names.to_pylist()], np.int32)[terms.value]
        return np.split(ids[ids >= 0], np.searchsorted(terms.owner[ids >= 0], np.arange(1, len(queries))))

    def _targets(self, urls: list[str]) -> Ids:
        targets = click_targets(texts(urls), self.fitted.corpus.preparation.clicks).to_pylist()
        return np.array([self._urls.get(target, -1) for target in targets], np.int32)

    def _spelled(self, column: str, ids: NDArray) -> list[str]:
        return [self._names[column][each].as_py() for each in ids.tolist()]


def _timeless(fitted: Fitted) -> Fitted:
    """The model without times or other numbers. No request has any, and they are slow to lay out and to compile."""
    model, posterior = fitted.model, fitted.posterior
    posterior = replace(
        posterior,
        model=replace(model, emits=model.categoricals),
        domain=posterior.domain._replace(spans=()),
        parameters=posterior.parameters._replace(families=()),
    )
    return replace(fitted, posterior=posterior)


def _ids(names: pa.Array) -> dict[str, int]:
    return {name: number for number, name in enumerate(names.to_pylist()) if name}


def _texts(given: str | Iterable[str]) -> list[str]:
    """A bare string is one text. Half a surrogate pair, which Arrow cannot hold, becomes a question mark."""
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str) for each in listed):
        raise QueryzooError(f"Queries and URLs are text, not {given!r:.60}.")
    return [each.encode(errors="replace").decode() for each in listed]
