"""Queries as a user types them into a command or a call."""

from collections.abc import Iterable
from typing import Any

from queryzoo.logs.corpus import Corpus
from queryzoo.topics.fitted import Fitted
from queryzoo.topics.scoring import as_corpus
from queryzoo.zoo.errors import QueryzooError


def strings(given: Any, what: str) -> list[str]:
    """A bare string is one item."""
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not items or not all(isinstance(item, str) for item in items):
        raise QueryzooError(f"Give {what} as text or as a list of texts, not {given!r:.60}.")
    return items


def as_sessions(fitted: Fitted, queries: list[str]) -> Corpus:
    """One session for each query, in order. As lists of words, they cannot be taken for the names of files."""
    return as_corpus(fitted, [query.split() for query in queries])
