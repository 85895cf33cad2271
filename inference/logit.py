"""How much each piece of evidence counts when a person chooses among candidates: a conditional logit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.links import largest
from queryzoo.zoo.corpus import Ids

CONFIDENCE = 5.0  # The precision of the Gaussian prior around the starting weights, which a small log keeps.


class Candidates(NamedTuple):
    """Queries or URLs, with what speaks for each as [candidates, features]."""

    value: Ids
    features: NDArray

    def best(self, weights: NDArray, count: int) -> tuple[Ids, NDArray]:
        """The likeliest candidates, and the probability that each is chosen if any candidate is."""
        scores = self.features @ weights
        top = largest(scores, count)
        return self.value[top], np.exp(scores[top] - np.logaddexp.reduce(scores))


def learn_weights(offered: Sequence[Candidates], chosen: Sequence[Ids], start: NDArray) -> NDArray:
    """The most probable weights, by Newton's method. Cases where nothing offered was chosen say nothing."""
    cases = [(each.features, np.isin(each.value, values)) for each, values in zip(offered, chosen, strict=True)]
    if not (cases := [(features, hit / hit.sum()) for features, hit in cases if hit.any()]):
        return start
    features, target = map(np.concatenate, zip(*cases, strict=True))
    sizes = np.array([len(hit) for _, hit in cases])
    first = np.cumsum(sizes) - sizes

    def log_choice(weights: NDArray) -> NDArray:
        scores = features @ weights
        return scores - np.repeat(np.logaddexp.reduceat(scores, first), sizes)

    def loss(weights: NDArray) -> float:
        return CONFIDENCE / 2 * np.sum((weights - start) ** 2) - target @ log_choice(weights)

    weights = start
    for _ in range(50):
        probability = np.exp(log_choice(weights))
        weighted = probability[:, None] * features
        means = np.add.reduceat(weighted, first)
        gradient = (probability - target) @ features + CONFIDENCE * (weights - start)
        step = np.linalg.solve(features.T @ weighted - means.T @ means + CONFIDENCE * np.eye(len(start)), gradient)
        if step @ gradient < 1e-8:
            break
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights
