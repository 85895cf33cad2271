"""Corpora drawn from a declaration."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.categorical import draw_rows
from queryzoo.zoo.checks import check_count
from queryzoo.zoo.corpus import Column, CorpusArrays, Ids, Measure
from queryzoo.zoo.model import Model
from queryzoo.zoo.simulate_recall import recalled_clicks, recalled_terms

SIZES = {"term": 1000, "url": 500}  # Any other column has 8 values.
SPAN = (1_767_225_600.0, 1_775_001_600.0)  # January to March 2026.


class Simulation(NamedTuple):
    corpus: CorpusArrays
    session_topic: Ids  # With tokens for units, the topic of the session's first term.
    item_topics: Mapping[str, Ids]  # For each emitted column, its items' topics.


def simulate(
    model: Model, users: int = 100, sessions: int = 5000, sizes: Mapping[str, int] | None = None, seed: int = 0
) -> Simulation:
    """Sessions of one search each, with about three terms and one click. The distributions come from the priors.

    A condition that the model does not emit is uniform. Of several families on one column, the first draws it.
    Where a model recalls, an item's topic is the one that it has if it is no copy.
    """
    check_count("The number of users", users)
    check_count("The number of sessions", sessions)
    rng, sizes = np.random.default_rng(seed), SIZES | dict(sizes or {})
    every = np.arange(sessions, dtype=np.int32)
    user = np.sort(rng.integers(users, size=sessions, dtype=np.int32))
    mixes = rng.dirichlet(np.full(model.topics, model.prior.each), users)
    topic = draw_rows(rng, mixes, user)
    numbers = {each.column: each.simulate(rng, topic, model.topics, SPAN) for each in reversed(model.families)}
    order = np.lexsort([numbers.get("time", every), user])
    topic, measures = topic[order], {name: Measure(every, values[order]) for name, values in numbers.items()}

    emitters = {name: each for each in model.categoricals for name in each.columns}
    columns: dict[str, Column] = {}
    item_topics: dict[str, Ids] = {}

    def column(name: str) -> Column:
        if name not in columns:
            columns[name] = _queries(column("term"), sessions) if name == "query" else drawn(name)
        return columns[name]

    def drawn(name: str) -> Column:
        lengths = {"term": 1 + rng.poisson(2, sessions), "url": rng.poisson(1.2, sessions)}.get(name, 1)
        search, size = np.repeat(every, lengths), sizes.get(name, 8)
        if name not in emitters:
            return Column(search, rng.integers(size, size=len(search), dtype=np.int32), size)
        emission, own = emitters[name], topic[search]
        if model.unit == "token":
            leading = (np.diff(search, prepend=-1) > 0) & (name == "term")
            own = np.where(leading, own, draw_rows(rng, mixes, user[search]))
        given = 0 if emission.given is None else column(emission.given).value[search].astype(np.int64)
        item_topics[name] = own
        items = Column(search, _polya_urns(rng, given * model.topics + own, size, emission.prior.each), size)
        if not any(each.column == name for each in model.recalls):
            return items
        if name == "term":
            return recalled_terms(model, items, user, int(rng.integers(2**32)))
        return recalled_clicks(model, items, user, column("query").value, topic, int(rng.integers(2**32)))

    for name in ("term", "query", *model.categories):
        column(name)
    clicks = np.bincount(columns["url"].search if "url" in columns else every[:0], minlength=sessions)
    return Simulation(CorpusArrays(users, user, every, clicks.astype(np.int32), columns, measures), topic, item_topics)


def _polya_urns(rng: np.random.Generator, urn: NDArray, size: int, each: float) -> Ids:
    """Draws from one Dirichlet-distributed categorical per urn, which is never built: a draw is new, or a copy."""
    order = np.argsort(urn, kind="stable")
    index, first = np.arange(len(urn)), np.searchsorted(urn[order], urn[order])
    source = np.minimum(first + (rng.random(len(urn)) * (index - first + size * each)).astype(np.int64), index)
    while (source != source[source]).any():
        source = source[source]
    return rng.integers(size, size=len(urn), dtype=np.int32)[source][np.argsort(order)]


def _queries(terms: Column, searches: int) -> Column:
    """Searches with the same terms in the same order have the same query."""
    place = np.arange(len(terms.search)) - np.searchsorted(terms.search, terms.search)
    spelled = np.full((searches, place.max() + 1), -1)
    spelled[terms.search, place] = terms.value
    distinct, query = np.unique(spelled, axis=0, return_inverse=True)
    return Column(np.arange(searches, dtype=np.int32), query.ravel().astype(np.int32), len(distinct))
