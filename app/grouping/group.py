"""Search results in, labelled groups out."""

import threading
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from queryzoo.grouping import graph, paper
from queryzoo.grouping.groups import Group, Groups
from queryzoo.grouping.keywords import describe
from queryzoo.grouping.linear import PADDED_SIZES, Assignment
from queryzoo.grouping.terms import Terms, find_terms
from queryzoo.inference.separation import as_matrix
from queryzoo.zoo.errors import QueryzooError

MOST_RESULTS = PADDED_SIZES[-1]
MOST_CHARACTERS = 30_000_000
MOST_GROUPS = 64

# BLAS threads only slow matrices this small. Their number is global, so one call at a time may change it.
_blas_lock = threading.Lock()
_thread_pools = cache(ThreadpoolController)


def group(
    results: Iterable[Mapping[str, Any] | str],
    query: str = "",
    language: str = "en",
    *,
    method: Literal["graph", "paper"] = "graph",
    groups: int | None = None,
    embeddings: ArrayLike | None = None,
) -> Groups:
    """Group search results by subject. Their order makes no difference.

    A result is a string, or a dict whose `title` and `snippet` are read. Words of the `query` say nothing about a
    result and are left out. `groups` asks for that many groups, where the results allow it, instead of choosing.
    `embeddings[result, dimension]` adds your own vectors' similarities to those of the words.
    """
    _check_options(method, groups, embeddings)
    texts = _texts(results)
    vectors = _vectors(embeddings, len(texts))
    # Rounding and ties depend on the order of rows, so every order is turned into the same one.
    order = np.array(sorted(range(len(texts)), key=lambda i: (texts[i], vectors[i].tobytes())), int)
    terms = find_terms([texts[i] for i in order], query or "", language, pairs=method == "graph")
    found = None
    if len(texts) > 1:
        with _blas_lock, _thread_pools().limit(limits=1, user_api="blas"):
            if method == "paper":
                found = paper.assign(terms.counts, groups)
            else:
                found = graph.assign(terms.counts, groups, None if embeddings is None else vectors[order])
    if found is None:
        return Groups((-1,) * len(texts), (0.0,) * len(texts), (), tuple(range(len(texts))), converged=True)
    return _described(found, terms, order)


def warm_up(results: int = 2000) -> None:
    """Compile for lists of up to this many results, so that a server's first query is as quick as its second."""
    for smallest in (1, *PADDED_SIZES[:-1]):
        if smallest < results:
            group(["warm"] * (smallest + 1))


def _described(found: Assignment, terms: Terms, order: np.ndarray) -> Groups:
    """Name the components with two results or more, and go back to the caller's order."""
    sizes = np.bincount(found.labels[found.labels >= 0])
    labels, scores, groups = np.full(len(order), -1), np.zeros(len(order)), []
    for label, component in enumerate(np.argsort(-sizes, kind="stable")[: np.sum(sizes > 1)]):
        inside = found.labels == component
        members, ranks = order[inside], found.scores[inside].round(6)
        labels[members], scores[members] = label, ranks.clip(0, 1)
        heading, keywords = describe(terms, found.term_weights[component], inside)
        ranked = members[np.argsort(-ranks, kind="stable")]
        groups.append(Group(heading or f"Group {label + 1}", keywords, tuple(ranked.tolist())))
    other = np.flatnonzero(labels < 0)
    return Groups(tuple(labels.tolist()), tuple(scores.tolist()), tuple(groups), tuple(other.tolist()), found.converged)


def _check_options(method: str, groups: int | None, embeddings: ArrayLike | None) -> None:
    if method not in ("graph", "paper"):
        raise QueryzooError(f"The method must be 'graph' or 'paper', not {method!r}.")
    if groups is not None and not (isinstance(groups, Integral) and 1 <= groups <= MOST_GROUPS):
        raise QueryzooError(f"The number of groups must be a whole number from 1 to {MOST_GROUPS}, not {groups!r}.")
    if method == "paper" and embeddings is not None:
        raise QueryzooError("The paper's method reads words alone. Use embeddings with the default method.")


def _texts(results: Iterable[Mapping[str, Any] | str]) -> list[str]:
    """Each result's title and snippet, a line each."""
    if isinstance(results, str | bytes | Mapping) or not isinstance(results, Iterable) or hasattr(results, "columns"):
        raise QueryzooError("Pass a list of results, each a dict or a string; for a data frame, to_dict('records').")
    listed = list(islice(results, MOST_RESULTS + 1))
    if len(listed) > MOST_RESULTS:
        raise QueryzooError(f"At most {MOST_RESULTS:,} results can be grouped at once. Pass the top ones.")
    records = [{"snippet": result} if isinstance(result, str) else result for result in listed]
    if not all(isinstance(record, Mapping) for record in records):
        raise QueryzooError("Each result must be a string, or a dict with a 'title' or a 'snippet'.")
    if any(records) and not any(key in record for record in records for key in ("title", "snippet", "url")):
        raise QueryzooError("No result has a 'title' or a 'snippet'. Rename the fields that hold their text.")
    fields = [(_text(record.get("title")), _text(record.get("snippet"))) for record in records]
    if sum(len(title) + len(snippet) for title, snippet in fields) > MOST_CHARACTERS:
        raise QueryzooError(f"At most {MOST_CHARACTERS:,} characters can be grouped at once. Pass shorter snippets.")
    return ["\n".join(" ".join(field.split()) for field in pair) for pair in fields]


def _text(value: object) -> str:
    """A field as text. Data frames write a missing value as NaN, and search engines a repeated one as a list."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        return ". ".join(map(_text, value))
    return "" if value is None or str(value) in ("nan", "<NA>") else str(value)


def _vectors(embeddings: ArrayLike | None, results: int) -> np.ndarray:
    if embeddings is None or not results:
        return np.empty((results, 0))
    vectors = as_matrix(embeddings, "The embeddings")
    if len(vectors) != results:
        raise QueryzooError(f"There are {len(vectors)} embeddings for {results} results. Pass one row for each.")
    return vectors
