"""Mean reciprocal ranks of the URLs that people clicked and the queries that they typed, beside simple baselines.

Every system lists DEPTH answers from training data alone. A case whose answer is not listed, as when training never
saw it, counts as zero.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.click_ranking import ClickRanker
from queryzoo.inference.history import CONTEXT, History, Visit, follow_ups, sample_visits
from queryzoo.inference.links import Links, largest, pair
from queryzoo.inference.posterior import Posterior
from queryzoo.inference.suggestions import LETTERS, Spelling, Suggester
from queryzoo.zoo.corpus import CorpusArrays, Ids

DEPTH = 10


def ranking(
    posterior: Posterior,
    held_out: CorpusArrays,
    spelling: Spelling,
    named: NDArray[np.bool_] | None = None,
    *,
    cases: int = 2000,
    seed: int = 0,
) -> dict[str, float]:
    """All figures, each from at most `cases` held-out searches. A task with no case has none.

    `named` marks the users who have an id; by default all do. Keys are a task (click, completion or next_query) and
    "_mrr" for the model, or "_mrr_" and a baseline's name.
    """
    history = History(posterior, np.ones(posterior.corpus.users, bool) if named is None else named)
    suggester = Suggester(history, spelling)

    def sample(searches: NDArray) -> list[Visit]:
        return sample_visits(held_out, searches, cases, seed)

    typed = [Visit(user, searches[-1:]) for user, searches in sample(np.arange(held_out.searches))]
    letters = np.random.default_rng(seed).integers(1, LETTERS + 1, len(typed))
    following = sample(follow_ups(held_out))
    tasks = {
        "click": _clicks(history, sample(np.flatnonzero(held_out.search_clicks))),
        "completion": _queries(suggester, typed, letters),
        "next_query": _queries(suggester, following, np.zeros(len(following), int)),
    }
    return {f"{task}_mrr{system}": figure for task, figures in tasks.items() for system, figure in figures.items()}


def reciprocal_rank(listed: Ids, wanted: Ids) -> float:
    """One over the place of the first wanted entry, or zero."""
    hits = np.flatnonzero(np.isin(listed[:DEPTH], wanted))
    return 1 / (int(hits[0]) + 1) if len(hits) else 0.0


def _means(systems: Mapping[str, Sequence[Ids]], wanted: Sequence[Ids], cases: int) -> dict[str, float]:
    return {name: sum(map(reciprocal_rank, lists, wanted)) / cases for name, lists in systems.items() if cases}


def _clicks(history: History, visits: list[Visit]) -> dict[str, float]:
    if not visits or (clicks := history.corpus.columns.get("url")) is None:
        return {}
    ranker, graph = ClickRanker(history), Links.of(history.search_query[clicks.search], clicks.value)
    by_graph = [graph.under(visit.searches[-1].query).commonest(DEPTH) for visit in visits]
    own = (ranker.own_for_query.under(pair(user, searches[-1].query)) for user, searches in visits)
    latest = [links.value[largest(links.latest, DEPTH)] for links in own]
    systems = {
        "": [urls for urls, _ in ranker.rank(visits, DEPTH)],
        "_click_graph": by_graph,
        "_last_click": latest,  # The user's clicks for this query, the latest first.
        "_last_click_then_graph": list(map(_then, latest, by_graph)),
    }
    return _means(systems, [visit.searches[-1].clicks for visit in visits], len(visits))


def _queries(suggester: Suggester, visits: list[Visit], letters: NDArray) -> dict[str, float]:
    """Each visit's last query is to be found from its first letters and the searches before it."""
    known = [(visit, count) for visit, count in zip(visits, letters, strict=True) if visit.searches[-1].query >= 0]
    typed = [np.array([visit.searches[-1].query], np.int32) for visit, _ in known]
    spans = [suggester.spelling.span(suggester.place[visit.searches[-1].query], count) for visit, count in known]
    before = [Visit(user, searches[:-1]) for (user, searches), _ in known]
    asked = suggester.history.corpus.columns["query"]
    frequency = np.bincount(asked.value, minlength=asked.size)

    def popular(queries: Ids) -> Ids:
        return queries[largest(frequency[queries], DEPTH + CONTEXT)]

    shared = [popular(suggester.shared_within(span)) for span in spans]
    own = [suggester.within(suggester.own.under(visit.user), span) for visit, span in zip(before, spans, strict=True)]
    systems = {
        "": [queries for queries, _ in suggester.suggest(before, spans, DEPTH)],
        "_most_popular": shared,
        "_most_popular_with_own": [popular(np.union1d(a.value, b)) for a, b in zip(own, shared, strict=True)],
        "_own_then_popular": [_then(a.commonest(DEPTH + CONTEXT), b) for a, b in zip(own, shared, strict=True)],
    }
    # The model never repeats a query of the session, so no baseline is made to.
    asked_before = [[search.query for search in visit.searches] for visit in before]
    return _means(
        {name: list(map(_without, lists, asked_before)) for name, lists in systems.items()}, typed, len(visits)
    )


def _without(values: Ids, others: Ids | list[int]) -> Ids:
    return values[~np.isin(values, others)]


def _then(first: Ids, second: Ids) -> Ids:
    return np.concatenate([first, _without(second, first)])
