"""The topics' prediction of each term from the terms before it."""

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.predictive import BATCH_CELLS, Predictive
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.novelty import first_equal


def topic_terms(of_terms: Predictive, corpus: CorpusArrays) -> NDArray:
    """p(each term | its user, its session's earlier terms), by filtering the belief about sample and topic.

    A term that repeats in its session is no further evidence. With tokens for units, no term is.
    """
    terms, lengths = corpus.columns["term"], corpus.lengths("term")
    starts, probability = np.cumsum(lengths) - lengths, np.zeros(len(terms.value))
    evidence = first_equal(corpus.session_of(terms), terms.value) == np.arange(len(terms.value))
    evidence &= of_terms.model.unit == "session"
    longest_first = np.argsort(-lengths, kind="stable")
    size = max(1, BATCH_CELLS // of_terms.mix.counts.shape[1])
    for first in range(0, np.count_nonzero(lengths), size):
        sessions = longest_first[first : first + size]
        users, user = np.unique(corpus.session_user[sessions], return_inverse=True)
        belief = (of_terms.profiles(users).reshape(len(users), -1) / of_terms.samples)[user]
        for position in range(lengths[sessions[0]]):
            item = starts[sessions[lengths[sessions] > position]] + position
            belief = belief[: len(item)]
            joint = of_terms.distributions[0].probability(terms.value[item])
            joint *= belief
            probability[item] = joint.sum(axis=1)
            np.divide(joint, probability[item, None], out=belief, where=evidence[item, None])
    return probability
