"""The default method: ICA on the leading eigenvectors of the results' similarity graph.

With K the cosines between different results and D its row sums, an eigenvalue of D^-½ K D^-½ near 1 marks a set of
results that a random walk is slow to leave. Its eigenvectors mix those sets, and ICA unmixes them.
"""

import numpy as np
from scipy import sparse

from queryzoo.grouping.linear import (
    USUAL_GROUPS,
    Assignment,
    Operator,
    Spectrum,
    indicators,
    largest_source,
    separate,
    spectrum,
    unit_rows,
    with_entries,
)

NOISE_EDGE = 2.25  # In standard deviations of the eigenvalues. A random graph's end at 2, by the semicircle law.
FAINT, CLEAR = 0.2, 0.6  # An eigenvalue below the first is never a group, and one above the second always is.
VOTING_ROUNDS = 2
MISFIT = 1 / 3  # A result leaves its group below this share of the group's median membership.
MOST_LANDMARKS = 256


def assign(counts: sparse.csr_array, groups: int | None, embeddings: np.ndarray | None) -> Assignment | None:
    """Group the rows of `counts[result, term]`; None if no two of them have anything in common."""
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + frequency))
    similarity = _cosines(unit_rows(with_entries(counts, (1 + np.log(counts.data)) * rarity[counts.indices])))
    if embeddings is not None:
        similarity = _with_embeddings(similarity, embeddings)
    degrees = similarity(np.ones((counts.shape[0], 1)))
    degrees[degrees < 1e-9] = 0
    if not degrees.any():
        return None

    sources, _, converged = separate(_group_vectors(similarity, degrees, groups))
    labels = _vote(similarity, largest_source(sources), len(sources), keep_all=groups is not None)
    scores = _membership(similarity, indicators(labels, len(sources)))
    for label in np.unique(labels[labels >= 0]):
        labels[(labels == label) & (scores < MISFIT * np.median(scores[labels == label]))] = -1
    # A term's weight is the members that have it, times the share of its results that are members.
    inside = with_entries(counts, np.ones(counts.nnz)).T @ indicators(labels, len(sources))
    return Assignment(labels, scores, (inside**2 / frequency[:, None]).T, converged)


def _cosines(rows: sparse.csr_array) -> Operator:
    """The cosines between different rows, never formed: one common word would make the matrix dense."""
    columns, own = rows.T, (np.diff(rows.indptr) > 0)[:, None]
    return lambda block: rows @ (columns @ block) - own * block


def _with_embeddings(of_words: Operator, embeddings: np.ndarray) -> Operator:
    """Add a similarity of embeddings, with as much weight in all as that of the words.

    Embeddings' own cosines can be negative. So each is described, as a text is by its words, by how near it lies to
    a spread of the others: two results are alike if they lie near the same ones.
    """
    centred = embeddings - embeddings.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    unit = centred / np.where(lengths > 1e-9 * np.abs(embeddings).max(), lengths, np.inf)
    nearness = (unit @ unit[:: 1 + len(unit) // MOST_LANDMARKS].T).clip(min=0).round(9) ** 2
    of_vectors = _cosines(unit_rows(sparse.csr_array(nearness)))
    ones = np.ones((len(unit), 1))
    weight = max(of_words(ones).sum(), 1) / max(of_vectors(ones).sum(), 1)
    return lambda block: of_words(block) + weight * of_vectors(block)


def _group_vectors(similarity: Operator, degrees: np.ndarray, groups: int | None) -> np.ndarray:
    """One eigenvector for each group: as many as asked for, or else as many as stand out from the noise."""

    def normalised(padding: float) -> Spectrum:
        scale = (degrees > 0) / np.sqrt(degrees + padding + 1e-12)
        return spectrum(lambda block: scale * similarity(scale * block), len(degrees), groups or USUAL_GROUPS)

    if groups is None:
        values, vectors, energy = normalised(0)
        deviation = np.sqrt(max(energy - 1, 0) / np.count_nonzero(degrees))
        found = np.sum(values > np.clip(NOISE_EDGE * deviation, FAINT, CLEAR))
        if found < USUAL_GROUPS:
            return vectors[:found]
    # Places are scarce. Padded degrees keep stray pairs of results from taking them (Qin and Rohe 2013).
    return normalised(degrees.mean()).vectors


def _vote(similarity: Operator, labels: np.ndarray, count: int, keep_all: bool) -> np.ndarray:
    """Move each result to the group that it is most similar to, beyond what unrelated results have in common."""
    for _ in range(VOTING_ROUNDS):
        members = indicators(labels, count)
        votes = similarity(members)
        by_chance = np.outer(votes.sum(axis=1), votes.sum(axis=0) / votes.sum())
        background = np.sum(votes * (1 - members)) / max(np.sum(by_chance * (1 - members)), 1e-9)
        moved = np.where(votes.max(axis=1) > 1e-9, np.argmax(votes - min(background, 1) * by_chance, axis=1), -1)
        if keep_all and np.any(indicators(moved, count).sum(axis=0) < np.minimum(members.sum(axis=0), 2)):
            break
        labels = moved
    return labels


def _membership(similarity: Operator, members: np.ndarray) -> np.ndarray:
    """The geometric mean of the share of a result's similarity that is to its group, and its size beside the best."""
    votes = similarity(members)
    own = (votes * members).clip(min=0)
    share = own.sum(axis=1) / np.maximum(votes.sum(axis=1), 1e-9)
    strength = np.sum(own / np.maximum(own.max(axis=0), 1e-9), axis=1)
    return np.sqrt(share * strength)
