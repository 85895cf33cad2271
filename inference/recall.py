"""Predictions of a model that recalls: mixtures of the topics' predictions and of copies from the training log."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.chain import topic_terms
from queryzoo.inference.choice import Choice, Items, Pool, Source, runs
from queryzoo.inference.clicks import topic_clicks
from queryzoo.inference.needs import LENGTHS, Needs, Returns, parts
from queryzoo.inference.tally import Distributions, Tally
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.novelty import first_equal, first_searches, queries
from queryzoo.zoo.recall import RECENT, Backoff, Habit, Phrase, Repeat, Return

if TYPE_CHECKING:
    from queryzoo.inference.posterior import Posterior

BATCH_ROWS = 2**18


def term_items(corpus: CorpusArrays) -> Items:
    terms = corpus.columns["term"]
    session = corpus.session_of(terms)
    return Items(session, terms.value, np.where(np.diff(session, prepend=-1) > 0, -1, np.roll(terms.value, 1)))


def click_items(corpus: CorpusArrays) -> Items:
    urls = corpus.columns["url"]
    return Items(corpus.session_of(urls), urls.value, queries(corpus)[urls.search])


@dataclass(frozen=True)
class Memory:
    """Indexes of a posterior's training log. They are built when first needed, and never saved."""

    posterior: "Posterior"

    def terms_logp(self, corpus: CorpusArrays) -> NDArray:
        terms, otherwise = term_items(corpus), self.unreturned(corpus)
        logp = np.bincount(terms.session, np.log(otherwise), corpus.sessions).astype(float)
        for sessions, items, returns in self.returns(corpus):
            logp[sessions] += returns.explain(self.posterior.weights, otherwise[items]).log_gain
        return logp

    def unreturned(self, corpus: CorpusArrays) -> NDArray:
        """p(each term | the terms before it, no need supplies it)."""
        return self.term_choice(corpus).mixed(self.posterior.weights.get("term"))

    def clicks(self, corpus: CorpusArrays) -> NDArray:
        return self.click_choice(corpus).mixed(self.posterior.weights.get("url"))

    def returns(
        self, corpus: CorpusArrays, needs: Needs | None = None, rows: int = BATCH_ROWS
    ) -> Iterator[tuple[slice, slice, Returns]]:
        """Runs of sessions, their terms, and the needs that they may return to."""
        if (needs := needs or self.needs(corpus)) is None:
            return
        terms, user = term_items(corpus), corpus.session_user
        for first, last in parts(needs.costs(terms, user) + 1, rows):
            items = slice(*np.searchsorted(terms.session, np.array([first, last], np.int32)))
            part = terms.where(items)
            yield (
                slice(first, last),
                items,
                Returns.of(needs, part._replace(session=part.session - first), user[first:last]),
            )

    def term_choice(self, corpus: CorpusArrays) -> Choice:
        terms, declared = term_items(corpus), self.posterior.model.recalls
        opening, here = np.searchsorted(terms.session, terms.session), np.arange(len(terms.session))
        sources = [Source(topic_terms(self.posterior.of_terms, corpus))]
        familiar = np.zeros(len(here), int)
        if Phrase() in declared:
            sources.append(self._new_terms.in_context(terms))
        if Habit("term") in declared:
            sources += self._habits(self._new_terms, terms, corpus)
            familiar[sources[-1].matches > 0] = 1
        if Repeat() in declared:
            earlier = Pool.of(terms)
            sources += [earlier.in_context(terms, opening, here), earlier.any(terms, opening, here)]
            familiar[sources[-1].matches > 0] = 2
        state = np.where(here == opening, 3, np.roll(familiar, 1))  # Where the previous term had occurred before.
        length = np.digitize(corpus.lengths("term"), LENGTHS)[terms.session]
        return Choice.of(sources, length * 4 + state, (len(LENGTHS) + 1) * 4)

    def click_choice(self, corpus: CorpusArrays) -> Choice:
        clicks, declared = click_items(corpus), self.posterior.model.recalls
        # Unknown queries are different queries, so none may match another.
        clicks = clicks._replace(context=np.where(clicks.context < 0, -2, clicks.context))
        topic, *by_query = topic_clicks(self.posterior.predictive, corpus, self._query_clicks)
        sources, state = [Source(topic)], np.zeros(len(topic), int)
        if Backoff() in declared:
            sources += [Source(*by_query), self._new_clicks.in_context(clicks)]
            state += sources[-1].size > 0
        if Habit("url") in declared:
            pool = self._clicks
            first, last = pool.contexts.between(clicks.context, *self._ranges(pool, clicks, corpus)[::2])
            clicked = last > first
            latest = np.zeros(len(topic), bool)
            latest[clicked] = pool.items.value[pool.contexts.position(last[clicked] - 1)] == clicks.value[clicked]
            sources += [Source(latest, last - first > 0), *self._habits(pool, clicks, corpus)]
            state[clicked] = 2
        return Choice.of(sources, state, 3)

    def _habits(self, pool: Pool, drawn: Items, corpus: CorpusArrays) -> list[Source]:
        oldest, recent, end = self._ranges(pool, drawn, corpus)
        return [pool.in_context(drawn, oldest, end), pool.any(drawn, recent, end), pool.any(drawn, oldest, end)]

    def _ranges(self, pool: Pool, drawn: Items, corpus: CorpusArrays) -> NDArray:
        """Where in a pool each item's user starts, has reached their recent sessions, and ends."""
        own = self.posterior.corpus.session_user
        first, last = (np.searchsorted(own, corpus.session_user, side=side) for side in ("left", "right"))
        sessions = np.stack([first, np.maximum(first, last - RECENT), last]).astype(np.int32)
        return np.searchsorted(pool.items.session, sessions)[:, drawn.session]

    def needs(self, corpus: CorpusArrays) -> Needs | None:
        """The needs within reach of a corpus's users. A request of one user does not wait for everybody's."""
        window = next((each.window for each in self.posterior.model.recalls if isinstance(each, Return)), 0)
        if not window or not len(self.posterior.corpus.columns["term"].value):
            return None
        (terms, starts, user), wanted = self._sessions, np.unique(corpus.session_user)
        last = np.searchsorted(user, wanted, side="right")
        first = starts[np.maximum(np.searchsorted(user, wanted), last - window)]
        run, offset = runs(starts[last] - first)
        # The index cannot be empty, so strangers alone get another user's term, which is out of their reach.
        theirs = first[run] + offset if len(run) else np.zeros(1, int)
        return Needs.of(terms.where(theirs), self.posterior.corpus.session_user, window)

    @cached_property
    def _sessions(self) -> tuple[Items, NDArray, NDArray]:
        """The training terms, where each session that has any starts, with the end of the last, and its user."""
        terms = term_items(self.posterior.corpus)
        starts = np.flatnonzero(terms.context < 0)
        return terms, np.append(starts, len(terms.value)), self.posterior.corpus.session_user[terms.session[starts]]

    @cached_property
    def _new_terms(self) -> Pool:
        """The terms of each user's first search for a query."""
        corpus = self.posterior.corpus
        search = corpus.columns["term"].search
        return Pool.of(self._sessions[0].where(first_searches(corpus)[search] == search))

    @cached_property
    def _clicks(self) -> Pool:
        return Pool.of(click_items(self.posterior.corpus))

    @cached_property
    def _new_clicks(self) -> Pool:
        """Each user's first click on a URL for a query."""
        clicks = click_items(self.posterior.corpus)
        user, pair = self.posterior.corpus.session_user[clicks.session], np.unique(clicks.pair, return_inverse=True)[1]
        return Pool.of(clicks.where((first_equal(user, pair) == np.arange(len(user))) & (clicks.context >= 0)))

    @cached_property
    def _query_clicks(self) -> Distributions | None:
        if Backoff() not in self.posterior.model.recalls:
            return None
        (session, url, query), size = self._new_clicks.items, self.posterior.corpus.columns["url"].size
        counts = Tally.of(
            query.astype(np.int64) * size + url, session, self.posterior.samples, self.posterior.model.topics
        )
        return Distributions(counts, np.zeros(size))
