"""A corpus's counts as sparse matrices, and each row's largest cells."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.zoo.corpus import CorpusArrays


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

    @property
    def place(self) -> NDArray:
        """Of each cell in its row, from 0."""
        return np.arange(len(self.row)) - np.searchsorted(self.row, self.row)

    def where(self, keep: NDArray) -> "Ranked":
        return Ranked(self.row[keep], self.column[keep], self.weight[keep])

    def matrix(self, shape: tuple[int, int]) -> sparse.csr_array:
        return sparse.csr_array((self.weight, (self.row, self.column)), shape)


def leading(weights: sparse.sparray, top: int) -> Ranked:
    """Each row's `top` largest positive cells. Ties go to the earlier column."""
    cells = weights.tocoo()
    ranked = Ranked(cells.row, cells.col, cells.data).where(np.lexsort([cells.col, -cells.data, cells.row]))
    return ranked.where((ranked.place < top) & (ranked.weight > 0))
