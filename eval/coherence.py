"""How topics read: whether their top terms occur together, and whether they differ from other topics'."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.eval.matrices import leading
from queryzoo.inference.posterior import Posterior
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.errors import QueryzooError


def term_counts(posterior: Posterior) -> sparse.csr_array:
    """[terms, topics], averaged over the samples."""
    if (terms := posterior.predictive.column("term")) is None:
        raise QueryzooError("This model emits no terms. Add Categorical('term') to its declaration.")
    return terms.mean_counts(posterior.model.topics)


def top_terms(posterior: Posterior, top: int = 10) -> NDArray[np.int64]:
    """Each topic's commonest terms, [topics, top]. A topic that has fewer is padded with -1."""
    best, terms = leading(term_counts(posterior).T, top), np.full((posterior.model.topics, top), -1)
    terms[best.row, best.place] = best.column
    return terms


def npmi(terms: NDArray, reference: CorpusArrays) -> NDArray[np.float64]:
    """Each topic's mean over pairs of its `terms` of log(p(a, b) / p(a) p(b)) / -log p(a, b) (Bouma 2009).

    p is the share of the reference's sessions. A pair has -1 if it never occurs, 0 by chance, and 1 if its terms
    only occur together. A topic with fewer than two terms has NaN.
    """
    items = reference.columns["term"]
    listed, index = np.unique(terms.clip(0), return_inverse=True)
    occurs = np.ones(len(items.value), bool), (items.value, reference.session_of(items))
    sessions = sparse.csr_array(occurs, (items.size, reference.sessions))[listed].astype(float)
    together = (sessions @ sessions.T).tocsr()
    first, second = np.triu_indices(terms.shape[1], 1)
    a, b = index[:, first], index[:, second]
    joint = together[a.ravel(), b.ravel()].reshape(a.shape) / reference.sessions
    alone = together.diagonal() / reference.sessions
    real = (terms[:, first] >= 0) & (terms[:, second] >= 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = np.select([joint == 0, joint == 1], [-1, 1], np.log(alone[a] * alone[b]) / np.log(joint) - 1)
        return (pairs * real).sum(axis=1) / real.sum(axis=1)


def diversity(terms: NDArray) -> float:
    """The share of distinct terms among all topics' top `terms` (Dieng, Ruiz and Blei 2020)."""
    listed = terms[terms >= 0]
    return len(np.unique(listed)) / len(listed)
