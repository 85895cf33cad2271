"""What the topics say about a session's clicks, given its user and its terms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.predictive import BATCH_CELLS, Predictive
from queryzoo.inference.tally import Distributions
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.novelty import queries


def click_beliefs(predictive: Predictive, corpus: CorpusArrays) -> Iterator[tuple[slice, NDArray]]:
    """Runs of clicks, and p(sample, the click's topic | user, terms) for each as [clicks, samples × topics]."""
    informative = predictive.model.unit == "session" and predictive.column("term") is not None
    column = "term" if informative else "url"
    marginal = predictive.only([column])
    marginal = replace(marginal, model=replace(marginal.model, unit="session"))
    session = corpus.session_of(corpus.columns["url"])
    evidence = replace(corpus, columns={"term": corpus.columns["term"]} if informative else {})
    for batch in marginal.batches(marginal.observe(evidence)):
        belief = (batch.log_mix + batch.log_likelihood).reshape(len(batch.session), -1)
        belief = np.exp(belief - belief.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
        first, last = np.searchsorted(session, [batch.session[0], batch.session[-1] + 1])
        step = max(1, BATCH_CELLS // belief.shape[1])
        for start in range(first, last, step):
            clicks = slice(start, min(start + step, last))
            yield clicks, belief[session[clicks] - batch.session[0]]


def topic_clicks(predictive: Predictive, corpus: CorpusArrays, by_query: Distributions | None = None) -> NDArray:
    """One row with p(each clicked URL | user, terms, query). Given an unknown query, URLs have their prior.

    With counts by query and topic, two rows follow: the expected clicks for the query on that URL, and on any.
    """
    marginal, urls = predictive.only(["url"]), corpus.columns["url"]
    distributions, query = marginal.distributions[0], queries(corpus)[urls.search].astype(np.int64)
    given = query if marginal.model.categoricals[0].given else np.zeros_like(query)
    size, expected = len(distributions.prior), np.zeros((1 if by_query is None else 3, len(query)))
    for clicks, belief in click_beliefs(predictive, corpus):
        url = urls.value[clicks]
        tables = [distributions.probability(given[clicks] * size + url)]
        if by_query is not None:
            tables += [by_query.counts(query[clicks] * size + url), by_query.totals(query[clicks])]
        expected[:, clicks] = [np.einsum("nk,nk->n", belief, each) for each in tables]
    return expected
