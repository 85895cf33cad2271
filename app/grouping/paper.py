"""The method of Lauritsen and Kolenda's "Interactive Search Grouping", with the corrections in docs/grouping.md."""

import numpy as np
from scipy import sparse

from queryzoo.grouping.linear import Assignment, indicators, largest_source, separate, spectrum, unit_rows, with_entries

MOST_TRIED = 8  # The paper tries 1 to 4, which rules out its own example of five classes.


def assign(counts: sparse.csr_array, groups: int | None) -> Assignment | None:
    """Group the rows of `counts[result, term]`; None if there are too few terms to tell them apart."""
    x = normalise(counts)
    eigenvalues, vectors, _ = spectrum(lambda block: x @ (x.T @ block), x.shape[0], groups or MOST_TRIED)
    if not len(vectors):
        return None
    sizes = [len(vectors)] if groups else range(1, len(vectors) + 1)
    sources, unmixing, converged = max(
        (separate(vectors[:size]) for size in sizes), key=lambda fit: bic(x, eigenvalues, fit[0], fit[1])
    )
    # X = T L Dᵀ gives T L = X D, and so the columns of T A up to a common factor.
    term_weights = (x.T @ vectors[: len(sources)].T @ np.linalg.inv(unmixing)).T
    labels = largest_source(sources)
    return Assignment(labels, topic_rank(sources, labels), term_weights, converged)


def normalise(counts: sparse.csr_array) -> sparse.csr_array:
    """Equation 1: each result's counts at unit length, times the log of each term's inverse share of all counts."""
    totals = np.bincount(counts.indices, counts.data)
    return with_entries(counts, unit_rows(counts).data * np.log(totals.sum() / totals[counts.indices]))


def bic(x: sparse.csr_array, eigenvalues: np.ndarray, sources: np.ndarray, unmixing: np.ndarray) -> float:
    """The log of equation 6: ICA within the LSI space, and equal Gaussian noise in every direction outside it."""
    (results, terms), k = x.shape, len(sources)
    log_determinant = np.linalg.slogdet(unmixing)[1] - np.log(eigenvalues[:k] / results).sum() / 2
    signal = results * log_determinant - np.sum(np.logaddexp(sources, -sources) + np.log(np.pi / 2))
    outside = results * (terms - k)
    variance = max(x.data @ x.data - eigenvalues[:k].sum(), 1e-9) / max(outside, 1)
    noise = -outside / 2 * (np.log(2 * np.pi * variance) + 1)
    parameters = k * (2 * terms - k + 1) / 2 + 1 + k**2
    return signal + noise - parameters / 2 * np.log(results)


def topic_rank(sources: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Equation 7, before clipping: the angle to the result's component, times its length beside the group's largest."""
    length, largest = np.linalg.norm(sources, axis=0), sources.max(axis=0)
    angle = np.arccos(np.clip(largest / np.maximum(length, 1e-12), -1, 1))
    group_largest = np.max(indicators(labels, len(sources)) * largest[:, None], axis=0)
    return (1 - angle * 4 / np.pi) * length / np.maximum(group_largest[labels], 1e-12)
