"""Holding sessions out. What a model is given depends on the training sessions alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.corpus import Column, CorpusArrays, Ids

PRUNED = ("term", "url")  # The columns that a minimum count applies to.


class Split(NamedTuple):
    """Two corpora in the training part's ids. Held-out values that it lacks are left out, and such users are -1."""

    train: CorpusArrays
    test: CorpusArrays
    # What the new ids were in the whole corpus:
    users: NDArray[np.intp]
    values: Mapping[str, NDArray[np.intp]]
    train_sessions: NDArray[np.intp]
    test_sessions: NDArray[np.intp]


def deal(count: int, folds: int, seed: int = 0) -> NDArray[np.int64]:
    """A random fold for each of `count` things. The folds' sizes differ by one at most."""
    return np.random.default_rng(seed).permutation(count) % folds


def latest(corpus: CorpusArrays, share: float = 0.2) -> NDArray[np.bool_]:
    """Mark the last `share` of each user's sessions, to the nearest session. The first one is never marked."""
    user = corpus.session_user
    order = np.lexsort((np.nan_to_num(corpus.start_times(), nan=-np.inf), user))
    place = np.argsort(order) - np.searchsorted(user[order], user)
    sessions = np.bincount(user)[user]
    return place >= np.maximum(sessions - np.floor(sessions * share + 0.5), 1)


def split(corpus: CorpusArrays, held_out: NDArray[np.bool_], min_count: int = 1) -> Split:
    """Part the marked sessions from the others, and number users and values as the training part has them.

    A term or URL needs `min_count` occurrences in training. Training drops a session with no such term.
    """

    def frequent(name: str, sessions: NDArray[np.bool_]) -> NDArray[np.intp]:
        column = corpus.columns[name]
        counts = np.bincount(column.value[sessions[corpus.session_of(column)]])
        return np.flatnonzero(counts >= (min_count if name in PRUNED else 1))

    terms = corpus.columns["term"]
    known = np.isin(terms.value, frequent("term", ~held_out))
    worded = np.bincount(corpus.session_of(terms)[known], minlength=corpus.sessions) > 0
    parts = worded & ~held_out, held_out
    values = {name: frequent(name, parts[0]) for name in corpus.columns}
    users = np.unique(corpus.session_user[parts[0]]).astype(np.intp)
    user = _new_ids(users, corpus.users)[corpus.session_user]
    columns = {name: _within(column, values[name]) for name, column in corpus.columns.items()}
    whole = replace(corpus, users=len(users), session_user=user, columns=columns)
    return Split(whole.select(parts[0]), whole.select(parts[1]), users, values, *map(np.flatnonzero, parts))


def _new_ids(kept: NDArray, size: int) -> Ids:
    ids = np.full(size, -1, np.int32)
    ids[kept] = np.arange(len(kept))
    return ids


def _within(column: Column, kept: NDArray) -> Column:
    value = _new_ids(kept, column.size)[column.value]
    return Column(column.search[value >= 0], value[value >= 0], len(kept))
