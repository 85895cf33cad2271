"""k-means on profiles, as community discovery and all its baselines use it."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances, silhouette_score
from threadpoolctl import threadpool_limits

COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20)  # More communities than these are no overview.
CHOOSE_ON = 1500  # Points, as the silhouette compares all pairs.


def sample(size: int, most: int, seed: int) -> NDArray:
    """At most `most` of range(size), in order."""
    return np.sort(np.random.default_rng(seed).choice(size, min(size, most), replace=False))


def kmeans(points: Any, count: int, seed: int, starts: int = 10) -> KMeans:
    """The best of several starts. With too few distinct points, some centres stay without members."""
    with threadpool_limits(1), warnings.catch_warnings():  # Threads add up in no fixed order.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return KMeans(count, n_init=starts, random_state=seed).fit(points)


def choose_count(points: NDArray, seed: int) -> int:
    """The number of clusters with the best mean silhouette, among those that leave five points to a cluster."""
    points = points[sample(len(points), CHOOSE_ON, seed)]
    distances = pairwise_distances(points)

    def silhouette(count: int) -> float:
        labels = kmeans(points, count, seed, starts=3).labels_
        return silhouette_score(distances, labels, metric="precomputed") if labels.min() < labels.max() else -1

    return max((count for count in COUNTS if 5 * count <= len(points)), key=silhouette, default=1)
