"""Corpora of several processes, each with its own users: giving them the same ids, and joining them into one."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import starmap
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from queryzoo.cells import texts
from queryzoo.inference.processes import ALONE, Processes
from queryzoo.logs.columnar import encode, from_bytes, to_arrow, to_bytes, to_numpy
from queryzoo.logs.corpus import Corpus
from queryzoo.zoo.corpus import Column, CorpusArrays, Measure
from queryzoo.zoo.errors import QueryzooError

MOST_TEXT = 2**31 - 1  # Bytes in one of Arrow's arrays, beside its 4-byte offsets.


def told(processes: Processes, value: Any) -> list[Any]:
    """Every process's value, which JSON must be able to hold."""
    return [json.loads(each.tobytes()) for each in processes.each(np.frombuffer(json.dumps(value).encode(), np.uint8))]


def check_alike(processes: Processes, **given: Any) -> None:
    """Processes that were given different things would make a model of neither, or wait for each other for ever."""
    first, *others = told(processes, {name: repr(value) for name, value in given.items()})
    for number, other in enumerate(others, 1):
        if differing := [name.replace("_", " ") for name in first if other.get(name) != first[name]]:
            raise QueryzooError(
                f"Processes 0 and {number} differ in: {', '.join(differing)}. Give all the same files and options."
            )


def check_joinable(corpus: Corpus) -> None:
    """Refuse before a fit what process 0 could not gather after it."""
    named = {"user ids": corpus.users, "session ids": corpus.session_ids, "queries": corpus.vocabularies["query"]}
    for name, values in named.items():
        if corpus.processes.stacked(values.nbytes - 4 * len(values)).sum() > MOST_TEXT:
            raise QueryzooError(f"The log's {name} exceed the 2 GB that a model can hold. Fit fewer users or days.")


def with_common_ids(corpus: Corpus, columns: Iterable[str]) -> Corpus:
    """Let these columns have the values of all processes, in the order that one process alone would give them."""
    processes, vocabularies = corpus.processes, dict(corpus.vocabularies)
    if processes == ALONE:
        return corpus
    for name in columns:
        if not processes.largest(name in vocabularies):
            continue
        known = texts([])
        for names in _each_text(processes, vocabularies.get(name, known)):
            known = encode(pa.concat_arrays([known, names])).names
        vocabularies[name] = known
    return replace(corpus.in_vocabularies(vocabularies), unknown=corpus.unknown)


def numbered_apart(corpus: Corpus) -> Corpus:
    """Let the session numbers that preparing gave differ from those of the other processes."""
    number, among = corpus.processes
    if among == 1 or (corpus.origin and corpus.origin.given):
        return corpus
    ids = (to_numpy(corpus.session_ids.cast(pa.int64())) - 1) * among + number + 1
    return replace(corpus, session_ids=to_arrow(ids).cast(pa.string()))


def joined(corpus: Corpus, common: Iterable[str]) -> Corpus:
    """In process 0, the sessions of all processes, one process after another. The `common` columns have common ids."""
    processes, own = corpus.processes, corpus.arrays

    def shifted(ids: NDArray, size: int) -> NDArray:
        before = processes.stacked(size)[: processes.number].sum()
        return processes.joined((ids + before).astype(np.int32))

    def text(values: pa.Array) -> pa.Array:
        return pa.concat_arrays([each for each in _each_text(processes, values) if processes.number == 0] or [values])

    def everyone(names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(name for each in told(processes, list(names)) for name in each))

    columns, measures, vocabularies, none = {}, {}, {}, np.zeros(0, np.int32)
    for name in everyone(own.columns):
        search, value, size = own.columns.get(name, Column(none, none, 0))
        names = corpus.vocabularies.get(name, texts([]))
        if name in common:
            value = processes.joined(value)
        else:
            value, (code, names) = shifted(value, size), encode(text(names))
            value = code[value] if processes.number == 0 else value
        columns[name], vocabularies[name] = Column(shifted(search, own.searches), value, len(names)), names
    for name in everyone(own.measures):
        search, numbers = own.measures.get(name, Measure(none, np.zeros(0)))
        measures[name] = Measure(shifted(search, own.searches), processes.joined(numbers))
    users = text(corpus.users)
    sessions = shifted(own.session_user, own.users), shifted(own.search_session, own.sessions)
    arrays = CorpusArrays(len(users), *sessions, processes.joined(own.search_clicks), columns, measures)
    dropped, notes = zip(*told(processes, [dict(corpus.dropped), corpus.notes]), strict=True)
    whole = Corpus(
        arrays,
        users,
        text(corpus.session_ids),
        vocabularies,
        corpus.preparation,
        dict(sum(map(Counter, dropped), Counter())),
        tuple(dict.fromkeys(_attributed(note, number, notes) for number, each in enumerate(notes) for note in each)),
        dated=corpus.dated,
    )
    return whole if processes.number == 0 else corpus


def _attributed(note: str, number: int, notes: Iterable[list[str]]) -> str:
    """A note with figures, or one that another process lacks, is about one process's users alone."""
    general = not any(map(str.isdigit, note)) and all(note in each for each in notes)
    return note if general else f"Process {number}: {note}"


def _each_text(processes: Processes, values: pa.Array) -> Iterator[pa.Array]:
    ends, data = to_bytes(values)
    return starmap(from_bytes, zip(processes.each(ends), processes.each(data), strict=True))
