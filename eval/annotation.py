"""Annotations as sparse rows of weights, and how well they tell classes apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import MultinomialNB

from queryzoo.zoo.corpus import CorpusArrays

FOLDS = 10


def by_search(corpus: CorpusArrays, column: str) -> sparse.csr_array:
    """How often each search has each value, [searches, values]."""
    items = corpus.columns[column]
    return sparse.csr_array((np.ones(len(items.value)), (items.search, items.value)), (corpus.searches, items.size))


def together(corpus: CorpusArrays, rows: str, columns: str) -> sparse.csr_array:
    """How often the values of two columns meet in a search. Of "query" and "url", this is the click graph."""
    return (by_search(corpus, rows).T @ by_search(corpus, columns)).tocsr()


def shares(counts: sparse.sparray) -> sparse.csr_array:
    """Each row divided by its sum. An empty row stays empty."""
    total = counts.sum(axis=1, dtype=float)
    return (sparse.diags_array(1 / np.where(total > 0, total, 1)) @ counts).tocsr()


class Ranked(NamedTuple):
    """The cells of a matrix by row, each row's largest first."""

    row: NDArray
    column: NDArray
    weight: NDArray

    def matrix(self, shape: tuple[int, int]) -> sparse.csr_array:
        return sparse.csr_array((self.weight, (self.row, self.column)), shape)


def leading(weights: sparse.sparray, top: int) -> Ranked:
    """Each row's `top` largest positive cells. Ties go to the earlier column."""
    cells = weights.tocoo()
    order = np.lexsort([cells.col, -cells.data, cells.row])
    rank = np.arange(len(order)) - np.searchsorted(cells.row[order], cells.row[order])
    order = order[(rank < top) & (cells.data[order] > 0)]
    return Ranked(cells.row[order], cells.col[order], cells.data[order])


def accuracies(annotations: sparse.csr_array, classes: NDArray, seed: int) -> NDArray:
    """For each fold, the accuracy of naive Bayes that sees only which terms annotate an item."""
    present = (annotations > 0).astype(float)
    used = np.union1d(present.indices, [0])  # Terms that annotate nothing would only add smoothing.
    # Dealt class by class. scikit-learn's stratified folds refuse classes that are all smaller than FOLDS.
    order = np.lexsort([np.random.default_rng(seed).random(len(classes)), classes])
    folds = PredefinedSplit(np.argsort(order) % FOLDS)
    return cross_val_score(MultinomialNB(), present[:, used], classes, cv=folds, error_score="raise")
