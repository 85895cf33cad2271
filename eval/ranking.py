"""Mean reciprocal ranks of the URLs that people clicked and the queries that they typed, beside simple baselines.

Every system lists DEPTH answers from training data alone. A case whose answer is not listed, as when training never
saw it, counts as zero.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.click_ranking import ClickRanker
from queryzoo.inference.history import CONTEXT, History, Visit, follow_ups, sample_visits
from queryzoo.inference.links import Links, largest, pair
from queryzoo.inference.posterior import Posterior
from queryzoo.inference.suggestions import LETTERS, Span, Spelling, Suggester
from queryzoo.zoo.corpus import CorpusArrays, Ids

DEPTH = 10


class Task(NamedTuple):
    """Held-out searches, each the last of its visit, whose click or query is to be found."""

    metric: str
    visits: list[Visit]
    letters: NDArray | None = None  # How much of each query is typed. None asks for the click.

    @property
    def wanted(self) -> list[Sequence[int]]:
        last = (visit.searches[-1] for visit in self.visits)
        return [each.clicks.tolist() if self.letters is None else [each.query] for each in last]


def tasks(held_out: CorpusArrays, cases: int, seed: int) -> list[Task]:
    """Clicks, completions and next queries, each with at most `cases` searches. One that has none is left out."""
    clicked, typed, following = (
        sample_visits(held_out, searches, cases, seed)
        for searches in (np.flatnonzero(held_out.search_clicks), np.arange(held_out.searches), follow_ups(held_out))
    )
    letters = np.random.default_rng(seed).integers(1, LETTERS + 1, len(typed))
    every = [
        Task("click_mrr", clicked if "url" in held_out.columns else []),
        Task("completion_mrr", [Visit(user, searches[-1:]) for user, searches in typed], letters),
        Task("next_query_mrr", following, np.zeros(len(following), int)),
    ]
    return [task for task in every if task.visits]


class Rankers:
    """A model's rankers. They index its history and learn their weights once, for any number of tasks."""

    def __init__(self, history: History, spelling: Spelling) -> None:
        self.history, self.queries = history, Suggester(history, spelling)

    @cached_property
    def clicks(self) -> ClickRanker:
        return ClickRanker(self.history)

    def by_model(self, task: Task) -> float:
        if task.letters is None:
            listed, wanted = self.clicks.rank(task.visits, DEPTH), task.wanted
        else:
            before, spans, wanted = self._prompts(task, task.letters)
            listed = self.queries.suggest(before, spans, DEPTH)
        return _mean_rank((values for values, _ in listed), wanted, task)

    def by_baselines(self, task: Task) -> dict[str, float]:
        """These depend on the training sessions, and not on the model."""
        if task.letters is None:
            systems, wanted = self._click_baselines(task.visits), task.wanted
        else:
            before, spans, wanted = self._prompts(task, task.letters)
            systems = self._query_baselines(before, spans)
        return {name: _mean_rank(lists, wanted, task) for name, lists in systems.items()}

    def _prompts(self, task: Task, letters: NDArray) -> tuple[list[Visit], list[Span], list[Sequence[int]]]:
        """For each query that training saw: the searches before it, the queries that begin as it does, and itself."""
        known = [case for case in zip(task.visits, letters, task.wanted, strict=True) if case[2][0] >= 0]
        before = [Visit(user, searches[:-1]) for (user, searches), _, _ in known]
        spans = [self.queries.spelling.span(self.queries.place[query], typed) for _, typed, (query,) in known]
        return before, spans, [wanted for _, _, wanted in known]

    def _click_baselines(self, visits: list[Visit]) -> dict[str, list[Ids]]:
        by_graph = [self._graph.under(visit.searches[-1].query).commonest(DEPTH) for visit in visits]
        own = (self.clicks.own_for_query.under(pair(user, searches[-1].query)) for user, searches in visits)
        latest = [links.value[largest(links.latest, DEPTH)] for links in own]  # For this query, the latest first.
        return {
            "click graph": by_graph,
            "last click": latest,
            "last click then graph": list(map(_then, latest, by_graph)),
        }

    def _query_baselines(self, visits: list[Visit], spans: list[Span]) -> dict[str, list[Ids]]:
        suggester, asked = self.queries, self.history.corpus.columns["query"]
        frequency = np.bincount(asked.value, minlength=asked.size)

        def popular(queries: Ids) -> Ids:
            return queries[largest(frequency[queries], DEPTH + CONTEXT)]

        shared = [popular(suggester.shared_within(span)) for span in spans]
        own = [suggester.within(suggester.own.under(each.user), span) for each, span in zip(visits, spans, strict=True)]
        systems = {
            "most popular": shared,
            "most popular with own": [popular(np.union1d(a.value, b)) for a, b in zip(own, shared, strict=True)],
            "own then popular": [_then(a.commonest(DEPTH + CONTEXT), b) for a, b in zip(own, shared, strict=True)],
        }
        # The model never repeats a query of the session, so no baseline is made to.
        asked_before = [[search.query for search in visit.searches] for visit in visits]
        return {name: list(map(_without, lists, asked_before)) for name, lists in systems.items()}

    @cached_property
    def _graph(self) -> Links:
        clicks = self.history.corpus.columns["url"]
        return Links.of(self.history.search_query[clicks.search], clicks.value)


def ranking(
    posterior: Posterior,
    held_out: CorpusArrays,
    spelling: Spelling,
    named: NDArray[np.bool_] | None = None,
    *,
    cases: int = 2000,
    seed: int = 0,
) -> dict[str, float]:
    """One model's figures, under keys such as "click_mrr", and its baselines', as in "click_mrr_last_click".

    `named` marks the users who have an id; by default all do.
    """
    rankers = Rankers(History(posterior, np.ones(posterior.corpus.users, bool) if named is None else named), spelling)
    figures = {}
    for task in tasks(held_out, cases, seed):
        figures[task.metric] = rankers.by_model(task)
        figures |= {f"{task.metric} {name}".replace(" ", "_"): mrr for name, mrr in rankers.by_baselines(task).items()}
    return figures


def _mean_rank(lists: Iterable[Ids], wanted: Iterable[Sequence[int]], task: Task) -> float:
    """The mean of one over the place of a list's first wanted entry. A case without a list has zero."""
    ranks = (
        next((1 / place for place, value in enumerate(listed[:DEPTH].tolist(), 1) if value in answers), 0)
        for listed, answers in zip(lists, wanted, strict=True)
    )
    return sum(ranks) / len(task.visits)


def _without(values: Ids, others: Ids | list[int]) -> Ids:
    return values[(values[:, None] != others).all(axis=1)]


def _then(first: Ids, second: Ids) -> Ids:
    return np.concatenate([first, _without(second, first)])
