"""What counting alone predicts, with no topics. Everything is estimated from the training part, smoothing too."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from queryzoo.inference.links import pair
from queryzoo.zoo.categorical import predictive
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.novelty import queries


def unigram_logp(train: CorpusArrays, test: CorpusArrays, column: str) -> NDArray[np.float64]:
    """For each held-out item, the log of its value's share of the training items."""
    seen = train.columns[column]
    return np.log(np.bincount(seen.value, minlength=seen.size)[test.columns[column].value] / len(seen.value))


def own_unigram_logp(train: CorpusArrays, test: CorpusArrays, column: str) -> NDArray[np.float64]:
    """The same from each user's own items, smoothed by everybody's."""
    users = [part.session_user[part.session_of(part.columns[column])] for part in (train, test)]
    return _grouped_logp(train, test, column, *users)


def click_graph_logp(train: CorpusArrays, test: CorpusArrays) -> NDArray[np.float64]:
    """For each held-out click, log p(URL | query) from the clicks on the same query, smoothed by all clicks."""
    return _grouped_logp(train, test, "url", *(queries(part)[part.columns["url"].search] for part in (train, test)))


def median_time(train: CorpusArrays) -> float:
    """The one answer with the least absolute error on the training sessions."""
    return float(np.nanmedian(train.start_times()))


def _grouped_logp(
    train: CorpusArrays, test: CorpusArrays, column: str, group: NDArray, test_group: NDArray
) -> NDArray[np.float64]:
    """One distribution per group, with a Dirichlet prior whose mean is the unigram. Group -1 has the unigram."""
    seen, asked = train.columns[column], test.columns[column]
    session, value, group = (each[group >= 0] for each in (train.session_of(seen), seen.value, group))
    strength = _best_strength(session, group, value)
    count = _occurrences(pair(group, value), pair(test_group, asked.value))
    prior = strength * np.exp(unigram_logp(train, test, column))
    return np.log(predictive(count, _occurrences(group, test_group), prior, strength))


def _best_strength(session: NDArray, group: NDArray, value: NDArray) -> float:
    """The prior's sum under which each training session is best predicted from all the others."""

    def elsewhere(key: NDArray) -> NDArray:
        here = pair(session, np.unique(key, return_inverse=True)[1])
        return _occurrences(key, key) - _occurrences(here, here)

    counts = np.stack([elsewhere(key) for key in (pair(group, value), group, value, np.zeros_like(value))])
    count, total, anywhere, everything = counts[:, counts[2] > 0]  # As in testing, unseen values are left out.

    def loss(log_strength: float) -> float:
        strength = np.exp(log_strength)
        return -np.log(predictive(count, total, strength * anywhere / everything, strength)).sum()

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-5, 15), options={"xatol": 0.01}).x))


def _occurrences(keys: NDArray, asked: NDArray) -> NDArray[np.intp]:
    ordered = np.sort(keys)
    return np.searchsorted(ordered, asked, side="right") - np.searchsorted(ordered, asked)
