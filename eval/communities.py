"""How well communities agree with the truth, and the user profiles that topics are compared with."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from queryzoo.eval.matrices import shares
from queryzoo.inference.sessions import column_counts
from queryzoo.zoo.corpus import CorpusArrays


class Agreement(NamedTuple):
    """`hjcs` is the share of pairs of users that both partitions join or both part: equation 15, the Rand index.

    By chance alone it nears 1 as communities multiply. `adjusted_rand` is 0 by chance, and 1 at best.
    """

    hjcs: float
    adjusted_rand: float


def agreement(truth: NDArray, found: NDArray) -> Agreement:
    return Agreement(rand_score(truth, found), adjusted_rand_score(truth, found))


def by_user(corpus: CorpusArrays, *columns: str) -> sparse.csr_array:
    """How often each user has each value of those of the columns that the corpus has, [users, values]."""
    owner = sparse.eye_array(corpus.users, format="csr")[corpus.session_user]
    counts = [column_counts(corpus, name, owner).T for name in columns if name in corpus.columns]
    return sparse.hstack(counts, format="csr")


def class_profiles(corpus: CorpusArrays, urls: NDArray, classes: NDArray) -> NDArray:
    """The share of each class in each user's clicks on these URLs, [users, classes]. Without such clicks, zeros."""
    return shares(
        by_user(corpus, "url")[:, urls] @ sparse.eye_array(classes.max() + 1, format="csr")[classes]
    ).toarray()


def tf_idf(counts: sparse.csr_array) -> sparse.csr_matrix:
    """Rows of unit length. Counts are damped, or one query that a user repeats daily would be their whole profile."""
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, np.unique(counts.indices)])
    return sparse.csr_matrix((weights.data, weights.indices.astype(np.int32), weights.indptr.astype(np.int32)))


def lsi(weights: sparse.csr_matrix, dimensions: int, seed: int) -> NDArray:
    """Each row's direction among the leading singular vectors."""
    vectors, values, _ = randomized_svd(weights, dimensions, random_state=seed)
    return normalize(vectors * values)


def spectral(edges: sparse.csr_array, dimensions: int, seed: int) -> NDArray:
    """The rows of a bipartite graph, embedded for spectral clustering.

    The mean degree is added to every degree, or the leading vectors would each cut off one loosely linked node.
    """
    edges = edges[:, np.unique(edges.indices)].log1p()
    rows, columns = (sparse.diags_array((d + d.mean()) ** -0.5) for d in (edges.sum(axis=1), edges.sum(axis=0)))
    return normalize(randomized_svd(rows @ edges @ columns, dimensions, random_state=seed)[0])
