"""Every measure of a model, and of the baselines, on one split."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.eval import baselines, coherence, dates
from queryzoo.eval.splits import Split
from queryzoo.inference.posterior import Posterior
from queryzoo.zoo.corpus import CorpusArrays


class Scores(NamedTuple):
    """One metric's parts, which add up over any set of held-out sessions."""

    metric: str
    total: NDArray  # [sessions], NaN where there is no score.
    count: NDArray  # [sessions], of the terms, clicks or sessions scored.

    def over(self, sessions: NDArray[np.bool_]) -> tuple[float, int]:
        """The metric on the marked sessions, and its count. Perplexity is equation 13 or 14, as the split has it."""
        scored = sessions & ~np.isnan(self.total)
        if not (count := int(self.count[scored].sum())):
            return np.nan, 0
        mean = self.total[scored].sum() / count
        return float(np.exp(-mean) if self.metric.endswith("perplexity") else mean), count


def of_model(posterior: Posterior, test: CorpusArrays, *, dated: bool) -> Iterator[Scores]:
    yield Scores("term_perplexity", posterior.terms_logp(test), test.lengths("term"))
    if _has_clicks(test):
        yield _by_item("url", posterior.clicks_logp(test), test)
    if dated:
        yield _date_error(dates.with_time_curves(posterior).predicted_times(test), test)


def of_baselines(split: Split, *, dated: bool) -> Iterator[tuple[str, Scores]]:
    train, test = split.train, split.test
    for column in ("term", "url") if _has_clicks(test) else ("term",):
        yield "unigram", _by_item(column, baselines.unigram_logp(train, test, column), test)
        if (test.session_user >= 0).any():
            yield "user unigram", _by_item(column, baselines.own_unigram_logp(train, test, column), test)
    if _has_clicks(test):
        yield "click graph", _by_item("url", baselines.click_graph_logp(train, test), test)
    if dated:
        yield "median date", _date_error(baselines.median_time(train), test)


def of_topics(posterior: Posterior) -> Iterator[tuple[str, float, int]]:
    """Coherence and diversity on the training sessions, each with the number of topics that it covers."""
    if posterior.predictive.column("term") is None:
        return
    terms = coherence.top_terms(posterior)
    npmi = coherence.npmi(terms, posterior.corpus)
    if paired := int((~np.isnan(npmi)).sum()):
        yield "npmi", float(np.nanmean(npmi)), paired
    yield "diversity", coherence.diversity(terms), int((terms[:, 0] >= 0).sum())


def has_dates(corpus: CorpusArrays) -> bool:
    return "time" in corpus.measures and len(np.unique(corpus.measures["time"].value)) > 1


def _has_clicks(corpus: CorpusArrays) -> bool:
    return "url" in corpus.columns and len(corpus.columns["url"].value) > 0


def _by_item(column: str, logp: NDArray, test: CorpusArrays) -> Scores:
    total = np.bincount(test.session_of(test.columns[column]), logp, test.sessions)
    return Scores({"term": "term_perplexity", "url": "click_perplexity"}[column], total, test.lengths(column))


def _date_error(predicted: NDArray | float, test: CorpusArrays) -> Scores:
    return Scores("date_error", dates.days_off(predicted, test), np.ones(test.sessions))
