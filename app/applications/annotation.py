"""Terms for a URL, and URLs for a query."""

import logging
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.applications.labels import url_vocabulary
from queryzoo.applications.queries import as_sessions, strings
from queryzoo.cells import texts
from queryzoo.eval.matrices import Ranked, by_search, leading, shares, together
from queryzoo.inference.sessions import predict_topics
from queryzoo.logs.columnar import find
from queryzoo.logs.urls import click_targets
from queryzoo.report.privacy import Screen
from queryzoo.topics.fitted import Fitted
from queryzoo.topics.tables import counts
from queryzoo.zoo.checks import check_choice, check_count
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.errors import QueryzooError

notes = logging.getLogger(__name__)

TOPIC_WEIGHT = {"both": 0.5, "topics": 1.0, "clicks": 0.0}
DEPTH = 100  # A topic offers at least so many of its commonest values, which keeps the work linear in the log.
TERM_CLICKS = 5  # What a query's terms say counts as so many clicks, so that one stray click does not decide.
BATCH = 1024


class Evidence(NamedTuple):
    """What is known of some URLs or queries, each a row, about the values of a column."""

    column: str
    topics: sparse.csr_array  # p(topic | row)
    clicks: sparse.csr_array  # p(value | row) in the click graph


def annotate(
    fitted: Fitted, urls: Any = None, *, queries: Any = None, top: int = 10, source: str = "both", min_users: int = 1
) -> pd.DataFrame:
    """The terms that describe URLs, or the URLs that answer queries, as rows of `url` or `query`, the answer, `weight`.

    Args:
        fitted: A model of a log with clicks.
        urls: One URL or several. Without `urls` and `queries`, every URL of the model is annotated.
        queries: One query or several, which need not be in the log.
        top: The most answers for each. One that has none keeps a single row, with the answer missing.
        source: "topics" for the sum over topics of p(topic | given) p(answer | topic), "clicks" for the shares in
            the click graph, or "both" for their mean.
        min_users: Leave out the terms and URLs that fewer people used. Sessions without a user id count for nobody.
    """
    check_count("`top`", top)
    check_count("`min_users`", min_users)
    check_choice("The source", source, tuple(TOPIC_WEIGHT))
    known = url_vocabulary(fitted.corpus)
    if queries is not None and urls is not None:
        raise QueryzooError("Give URLs or queries, not both: their answers are different tables.")
    if queries is not None:
        heading, given = "query", texts(strings(queries, "queries"))
        evidence = of_queries(fitted, as_sessions(fitted, given.to_pylist()).arrays)
    elif urls is not None:
        heading, given = "url", texts(strings(urls, "URLs"))
        evidence = of_urls(fitted, find(click_targets(given, fitted.corpus.preparation.clicks), known))
    else:
        ids = np.flatnonzero(Screen(fitted, min_users).common_in("url"))
        heading, given, evidence = "url", known.take(ids), of_urls(fitted, ids)

    row, value, weight = rank(fitted, evidence, top, source, min_users)
    answers = fitted.corpus.vocabularies[evidence.column].take(value).to_pandas()
    found = pd.DataFrame({evidence.column: answers, "weight": weight.round(6)}).set_axis(row)
    if unanswered := len(given) - len(np.unique(row)):
        notes.info(f"No answer for {unanswered:,} of {len(given):,}: the model's log does not have enough about them.")
    return pd.DataFrame({heading: given.to_pandas()}).join(found).reset_index(drop=True)


def of_urls(fitted: Fitted, ids: NDArray) -> Evidence:
    """Nothing is known of the id -1."""
    known = np.flatnonzero(ids >= 0)
    shape = len(ids), fitted.corpus.arrays.columns["url"].size
    chosen = sparse.csr_array((np.ones(len(known)), (known, ids[known])), shape)
    clicks = together(fitted.corpus.arrays, "url", "term")
    return Evidence("term", shares(chosen @ counts(fitted, "url")), shares(chosen @ clicks))


def of_queries(fitted: Fitted, asked: CorpusArrays) -> Evidence:
    """A query's own clicks are smoothed by those of its terms. Without known terms it has no topics."""
    if fitted.predictive.column("term") is None:
        raise QueryzooError("This model does not emit terms, so it cannot place a query. Fit one that does, like tum.")
    own, by_session = fitted.corpus.arrays, sparse.eye_array(asked.sessions, format="csc")[:, asked.search_session]
    exact = by_session @ by_search(asked, "query") @ together(own, "query", "url")
    loose = shares(by_session @ by_search(asked, "term") @ shares(together(own, "term", "url")))
    topics = predict_topics(fitted.predictive.only(["term"]), asked).multiply(asked.lengths("term")[:, None] > 0)
    return Evidence("url", topics.tocsr(), shares(exact + TERM_CLICKS * loose))


def rank(fitted: Fitted, evidence: Evidence, top: int, source: str, min_users: int = 1) -> Ranked:
    shown = sparse.diags_array(Screen(fitted, min_users).common_in(evidence.column).astype(float))
    emitted = shares(counts(fitted, evidence.column).T) @ shown
    offered, weight = leading(emitted, max(top, DEPTH)).matrix(emitted.shape), TOPIC_WEIGHT[source]

    def batch(first: int) -> Ranked:
        rows = slice(first, first + BATCH)
        best = leading(weight * evidence.topics[rows] @ offered + (1 - weight) * evidence.clicks[rows] @ shown, top)
        return best._replace(row=best.row + first)

    batches = map(batch, range(0, max(evidence.topics.shape[0], 1), BATCH))
    return Ranked(*map(np.concatenate, zip(*batches, strict=True)))
