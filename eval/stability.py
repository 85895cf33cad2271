"""Whether fits with different seeds find the same topics."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse


def agreement(counts: sparse.csr_array, others: sparse.csr_array) -> NDArray[np.float64]:
    """How like its partner in another fit each topic is, from two tables of counts, [terms, topics].

    Likeness is the Bhattacharyya coefficient Σ √(p q) of what two topics have in excess of the whole log's term
    shares, as topics that have learned nothing all resemble the log. It is 1 if they are equal, 0 if they share none.
    Partners are paired one to one, for the greatest total. An unused topic has NaN.
    """
    likeness = (_roots(counts).T @ _roots(others)).toarray()
    paired = likeness[optimize.linear_sum_assignment(likeness, maximize=True)]
    return np.where(counts.sum(axis=0) > 0, paired.clip(0, 1), np.nan)


def _roots(counts: sparse.csr_array) -> sparse.csr_array:
    cells, totals = counts.tocoo(), counts.sum(axis=0)
    overall = counts.sum(axis=1) / totals.sum() * (1 - 1e-6)  # A little less, or a lone topic would have no excess.
    excess = np.maximum(cells.data / totals[cells.col] - overall[cells.row], 0)
    return sparse.csr_array((np.sqrt(excess / np.bincount(cells.col, excess)[cells.col]), cells.coords), counts.shape)
