"""The linear algebra that both methods share: leading eigenvectors, then ICA on them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from queryzoo.inference.infomax import unmix
from queryzoo.zoo.ica import ICA

Operator = Callable[[np.ndarray], np.ndarray]  # Multiplies by a symmetric matrix that may be too large to form.

PADDED_SIZES = (128, 512, 2048, 8192, 20_000)
USUAL_GROUPS = 16  # The most that are found unasked, and the unit that components are padded to.
LARGEST_EXACT = 400
KRYLOV_BLOCKS = 10


class Assignment(NamedTuple):
    """Each result's component (-1 for none) and membership, and how much each term says about each component."""

    labels: np.ndarray
    scores: np.ndarray
    term_weights: np.ndarray
    converged: bool


class Spectrum(NamedTuple):
    """Positive eigenvalues from the largest down, their vectors as rows, and the sum of all squared eigenvalues."""

    values: np.ndarray
    vectors: np.ndarray
    energy: float


def spectrum(multiply: Operator, size: int, count: int) -> Spectrum:
    """Up to `count` leading eigenpairs: exact for a small matrix, and within a block Krylov space for a large one."""
    if size <= LARGEST_EXACT:
        values, vectors = np.linalg.eigh(multiply(np.eye(size)))
        energy = values @ values
    else:
        # A block, unlike Lanczos's one vector, finds the repeated eigenvalues of groups that share no term.
        blocks = [np.random.default_rng(0).choice([-1.0, 1.0], (size, count + 8))]
        for _ in range(KRYLOV_BLOCKS - 1):
            blocks.append(multiply(blocks[-1]))
        basis = np.linalg.qr(np.hstack(blocks))[0]
        values, rotation = np.linalg.eigh(basis.T @ multiply(basis))
        vectors = basis @ rotation[:, -count:]
        # The leading part is known; Hutchinson's estimate supplies the rest.
        rest = blocks[1] - vectors @ (vectors.T @ blocks[1])
        energy = values[-count:] @ values[-count:] + np.mean(np.sum(rest**2, axis=0))
    kept = min(count, np.sum(values > 1e-9))
    return Spectrum(values[::-1][:kept], vectors.T[::-1][:kept], float(energy))


def separate(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Turn orthonormal rows into independent ones: the sources, the unmixing matrix and whether ICA converged."""
    count, size = vectors.shape
    shape = USUAL_GROUPS * -(-count // USUAL_GROUPS), next(padded for padded in PADDED_SIZES if padded >= size)
    whitened = vectors * np.sqrt(size)
    # Only each result's largest source is used, and that settles long before the last digits do.
    unmixing, run = unmix(ICA(count, tails="heavy", centre=False), whitened, shape=shape, tolerance=1e-2)
    return unmixing @ whitened, unmixing, run.converged


def largest_source(sources: np.ndarray) -> np.ndarray:
    """Equation 3, with -1 for a result that no component reaches."""
    return np.where(sources.max(axis=0) > 1e-6, sources.argmax(axis=0), -1)


def indicators(labels: np.ndarray, count: int) -> np.ndarray:
    """A row for each result, with 1 in its group's column."""
    return (labels[:, None] == np.arange(count)).astype(float)


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """`matrix` with every row that has entries scaled to length 1."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return with_entries(matrix, matrix.data / np.sqrt(np.bincount(rows, matrix.data**2))[rows])


def with_entries(matrix: sparse.csr_array, entries: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape)
