"""The probability of new documents under a model in which each term draws its own topic."""

import numpy as np
from numpy.typing import NDArray

from queryzoo.eval.coherence import term_counts
from queryzoo.inference.posterior import Posterior
from queryzoo.zoo.categorical import predictive
from queryzoo.zoo.corpus import CorpusArrays

BATCH_CELLS = 2**22  # Documents × topics at a time.


def left_to_right_logp(posterior: Posterior, corpus: CorpusArrays) -> NDArray[np.float64]:
    """For each session as a document of its own, the sum of log p(term | the terms before it).

    With no history to go by, `terms_logp` would give such a model every document's terms from one fixed mix.
    Here each term adds its topic probabilities to its document's mix. That is exact for up to two terms, and for
    more it still sums to 1 over the documents of a length.
    """
    counts, mix_prior = term_counts(posterior), posterior.predictive.mix_prior
    prior, totals = posterior.predictive.only(["term"]).distributions[0].prior, counts.sum(axis=0)
    terms, lengths = corpus.columns["term"].value, corpus.lengths("term")
    starts, logp = np.cumsum(lengths) - lengths, np.zeros(corpus.sessions)
    batches = 1 + corpus.sessions * len(mix_prior) // BATCH_CELLS
    for longest_first in np.array_split(np.argsort(-lengths), batches):
        mix = np.tile(mix_prior, (len(longest_first), 1))
        for place in range(lengths[longest_first].max(initial=0)):
            going = longest_first[lengths[longest_first] > place]
            term, mix = terms[starts[going] + place], mix[: len(going)]
            joint = mix * predictive(counts[term].toarray(), totals, prior[term, None], prior.sum())
            logp[going] += np.log(joint.sum(axis=1) / mix.sum(axis=1))
            mix += joint / joint.sum(axis=1, keepdims=True)
    return logp
