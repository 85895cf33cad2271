"""How well annotations tell classes apart."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import MultinomialNB

FOLDS = 10


def accuracies(annotations: sparse.csr_array, classes: NDArray, seed: int) -> NDArray:
    """For each fold, the accuracy of naive Bayes that sees only which terms annotate an item."""
    present = (annotations > 0).astype(float)
    used = np.union1d(present.indices, [0])  # Terms that annotate nothing would only add smoothing.
    # Dealt class by class. scikit-learn's stratified folds refuse classes that are all smaller than FOLDS.
    order = np.lexsort([np.random.default_rng(seed).random(len(classes)), classes])
    folds = PredefinedSplit(np.argsort(order) % FOLDS)
    return cross_val_score(MultinomialNB(), present[:, used], classes, cv=folds, error_score="raise")
