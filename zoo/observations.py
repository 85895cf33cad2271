"""A corpus as one model sees it: units that each draw a topic, and what each unit emits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.categorical import SearchItems
from queryzoo.zoo.corpus import CorpusArrays, Ids
from queryzoo.zoo.families import Family, Span
from queryzoo.zoo.model import Model


class Domain(NamedTuple):
    """What training fixes for good: each categorical's vocabulary sizes, and each family's span."""

    sizes: tuple[tuple[int, ...], ...]
    spans: tuple[Span, ...]

    @classmethod
    def of(cls, model: Model, corpus: CorpusArrays) -> "Domain":
        def span(column: str) -> Span:
            values = corpus.measures[column].value if column in corpus.measures else ()
            return (float(np.min(values)), float(np.max(values))) if len(values) else (0.0, 0.0)

        return cls(
            tuple(each.sizes(corpus) for each in model.categoricals),
            tuple(span(each.column) for each in model.families),
        )


class Emitted(NamedTuple):
    """One categorical's items, in order of unit."""

    unit: Ids
    value: Ids
    given: Ids
    size: int

    @property
    def pair(self) -> NDArray[np.int64]:
        """One number for each distinct (given, value)."""
        return self.given.astype(np.int64) * self.size + self.value

    def where(self, keep: NDArray | slice) -> "Emitted":
        return Emitted(self.unit[keep], self.value[keep], self.given[keep], self.size)

    def within(self, sizes: tuple[int, ...], smaller: tuple[int, ...]) -> "Emitted":
        """The items that smaller vocabularies have too, numbered as in those."""
        column = np.searchsorted(np.cumsum(sizes), self.value, side="right")
        value = self.value - np.cumsum([0, *sizes])[column]
        renumbered = (value + np.cumsum([0, *smaller])[column]).astype(np.int32)
        return Emitted(self.unit, renumbered, self.given, sum(smaller)).where(value < np.array(smaller)[column])


@dataclass(frozen=True)
class Observations:
    """Units in order of session. `emitted` follows the model's categoricals, and `statistics` its families."""

    model: Model
    domain: Domain
    users: int
    unit_session: Ids
    unit_user: Ids
    emitted: tuple[Emitted, ...]
    statistics: tuple[NDArray[np.float32], ...]  # [units, F]

    @property
    def units(self) -> int:
        return len(self.unit_session)


def observe(model: Model, corpus: CorpusArrays, domain: Domain | None = None) -> Observations:
    """Lower a corpus to a model's units. Values outside a given `domain` are left out."""
    domain = domain or Domain.of(model, corpus)
    items = [each.items(corpus, sizes) for each, sizes in zip(model.categoricals, domain.sizes, strict=True)]
    by_search = (_statistics(each, corpus, span) for each, span in zip(model.families, domain.spans, strict=True))
    if model.unit == "session":
        session = np.arange(corpus.sessions, dtype=np.int32)
        units = [corpus.search_session[each.search] for each in items]
        statistics = [sum_by(corpus.search_session, each, corpus.sessions) for each in by_search]
    else:
        search, units = _tokens(items)
        session = corpus.search_session[search]
        statistics = [each[search] for each in by_search]
    emitted = [
        Emitted(unit, each.value, each.given, sum(sizes))
        for unit, each, sizes in zip(units, items, domain.sizes, strict=True)
    ]
    return Observations(
        model, domain, corpus.users, session, corpus.session_user[session], tuple(emitted), tuple(statistics)
    )


def sum_by(index: NDArray, rows: NDArray, length: int) -> NDArray[np.float32]:
    """Add up the rows that have the same index."""
    return np.stack([np.bincount(index, column, length).astype(np.float32) for column in rows.T], axis=1)


def _statistics(family: Family, corpus: CorpusArrays, span: Span) -> NDArray[np.float32]:
    search, values = corpus.measures.get(family.column) or (np.zeros(0, np.int32), np.zeros(0))
    return sum_by(search, np.asarray(family.statistics(values, span)), corpus.searches)


def _tokens(items: Sequence[SearchItems]) -> tuple[Ids, list[Ids]]:
    """Make every item a unit: each unit's search, and each categorical's units."""
    search = np.concatenate([each.search for each in items])
    order = np.argsort(search, kind="stable")
    unit = np.empty(len(search), np.int32)
    unit[order] = np.arange(len(search))
    return search[order], np.split(unit, np.cumsum([len(each.search) for each in items])[:-1])
