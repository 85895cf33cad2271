"""ICA on any matrix: whiten it, run infomax, and keep what is needed to separate more rows."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from queryzoo.inference.infomax import Info, unmix
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.ica import ICA


@dataclass(frozen=True, eq=False)
class Separation:
    """A fitted ICA. `sources[row, component] @ mixing.T + mean` is the part of the matrix that it explains.

    Sources have a mean square of 1 and positive skew, and the one that explains most comes first.
    `trace` has the log-likelihood and the gradient's size at each step.
    """

    sources: np.ndarray
    mixing: np.ndarray
    unmixing: np.ndarray
    mean: np.ndarray
    converged: bool
    trace: Info

    def transform(self, matrix: ArrayLike) -> np.ndarray:
        """The sources of new rows."""
        rows = as_matrix(matrix, "The matrix")
        if rows.shape[1] != len(self.mean):
            raise QueryzooError(f"The matrix has {rows.shape[1]} columns, but ICA was fitted on {len(self.mean)}.")
        return (rows - self.mean) @ self.unmixing.T

    def __repr__(self) -> str:
        outcome = "converged" if self.converged else "not converged"
        return f"Separation({len(self.unmixing)} sources, {outcome} after {len(self.trace.gradient)} steps)"


def fit_ica(model: ICA, matrix: ArrayLike, *, steps: int = 500, tolerance: float = 1e-4) -> Separation:
    """Find the independent sources of `matrix[sample, feature]`. Nothing is random, so there is no seed.

    It stops when no entry of the relative gradient reaches `tolerance`, or after `steps` steps.
    """
    if steps < 1:
        raise QueryzooError(f"steps must be at least 1, not {steps}.")
    rows = as_matrix(matrix, "The matrix")
    mean = rows.mean(axis=0) if model.centre else np.zeros(rows.shape[1])
    centred = rows - mean
    whitening = _whitening(centred, model.components)
    rotation, run = unmix(model, whitening @ centred.T, steps=steps, tolerance=tolerance)
    if not run.converged:
        logging.getLogger(__name__).warning("ICA did not converge in %d steps; some sources may be Gaussian.", steps)
    # Whitened rows are orthonormal, so a unit row of the rotation gives a source with a mean square of 1.
    unmixing = rotation / np.linalg.norm(rotation, axis=1, keepdims=True) @ whitening
    mixing = np.linalg.pinv(unmixing)
    order = np.argsort(-np.linalg.norm(mixing, axis=0), kind="stable")
    return Separation(centred @ unmixing[order].T, mixing[:, order], unmixing[order], mean, run.converged, run.trace)


def as_matrix(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as a two-dimensional array of finite floats."""
    try:
        matrix = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise QueryzooError(f"{name} must be a dense table of numbers, with rows of equal length.") from error
    if matrix.ndim != 2 or not matrix.size:
        raise QueryzooError(f"{name} must have rows and columns, not the shape {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise QueryzooError(f"{name} must be finite: drop or fill the missing and infinite values.")
    return matrix


def _whitening(centred: np.ndarray, components: int) -> np.ndarray:
    """The map onto the leading principal directions, each scaled to a mean square of 1."""
    _, lengths, directions = np.linalg.svd(centred, full_matrices=False)
    rank = np.sum(lengths > lengths[0] * max(centred.shape) * np.finfo(float).eps)
    if rank < components:
        raise QueryzooError(
            f"The matrix ({len(centred)} samples by {centred.shape[1]} features) varies in only {rank} directions, "
            f"so it cannot give {components} components. Ask for fewer, or transpose it if its rows are the features."
        )
    return directions[:components] * np.sqrt(len(centred)) / lengths[:components, None]
