"""Every measure of a model, and of the baselines, on one split."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.eval import baselines, coherence, dates
from queryzoo.eval.ranking import ranking
from queryzoo.eval.splits import Split
from queryzoo.inference.history import follow_ups
from queryzoo.inference.posterior import Posterior
from queryzoo.inference.suggestions import Spelling

RANKED = 2000  # Held-out searches for each ranking task, over all folds.
PERPLEXITY = {"term": "term_perplexity", "url": "click_perplexity"}


class Score(NamedTuple):
    baseline: str | None  # None for the model's own.
    fold: int
    metric: str
    value: float
    scored: int  # How many terms, clicks, sessions, searches or topics.


@dataclass(frozen=True)
class Trial:
    """A split, and the fold that each of its held-out sessions counts towards."""

    split: Split
    fold: NDArray

    def perplexities(self, posterior: Posterior) -> Iterator[Score]:
        """Equation 13 or 14 of "Beyond Click Graph", as the split has it, for terms and for clicks."""
        test = self.split.test
        yield from self._means(None, PERPLEXITY["term"], posterior.terms_logp(test), test.lengths("term"))
        if "url" in self._columns:
            yield from self._perplexity(None, "url", posterior.clicks_logp(test))

    def baseline_perplexities(self) -> Iterator[Score]:
        train, test = self.split.train, self.split.test
        for column in self._columns:
            yield from self._perplexity("unigram", column, baselines.unigram_logp(train, test, column))
            if (test.session_user >= 0).any():
                yield from self._perplexity("user unigram", column, baselines.own_unigram_logp(train, test, column))
        if "url" in self._columns:
            yield from self._perplexity("click graph", "url", baselines.click_graph_logp(train, test))

    def date_errors(self, posterior: Posterior) -> Iterator[Score]:
        train, test = self.split.train, self.split.test
        if "time" not in train.measures or len(np.unique(train.measures["time"].value)) < 2:
            return
        by_model = dates.with_time_curves(posterior).predicted_times(test)
        for name, predicted in ((None, by_model), ("median date", baselines.median_time(train))):
            yield from self._means(name, "date_error", dates.days_off(predicted, test), np.ones(test.sessions))

    def readability(self, posterior: Posterior) -> Iterator[Score]:
        """Coherence and diversity, on the training sessions."""
        if posterior.predictive.column("term") is None:
            return
        terms, fold = coherence.top_terms(posterior), int(self.fold[0])
        npmi = coherence.npmi(terms, posterior.corpus)
        if paired := int((~np.isnan(npmi)).sum()):
            yield Score(None, fold, "npmi", float(np.nanmean(npmi)), paired)
        yield Score(None, fold, "diversity", coherence.diversity(terms), int((terms[:, 0] >= 0).sum()))

    def ranks(self, posterior: Posterior, spelling: Spelling, named: NDArray[np.bool_], seed: int) -> Iterator[Score]:
        """Mean reciprocal ranks, with their baselines'."""
        if posterior.predictive.column("term") is None:
            return
        folds = np.unique(self.fold).tolist()
        cases = RANKED // len(folds)
        for fold in folds:
            test = self.split.test.select(self.fold == fold)
            clicked = int(np.count_nonzero(test.search_clicks))
            searches = {"click": clicked, "completion": test.searches, "next_query": len(follow_ups(test))}
            for key, value in ranking(posterior, test, spelling, named, cases=cases, seed=seed).items():
                task, _, name = key.partition("_mrr")
                baseline = name.replace("_", " ").strip() or None
                yield Score(baseline, fold, f"{task}_mrr", value, min(cases, searches[task]))

    @property
    def _columns(self) -> list[str]:
        columns = self.split.test.columns
        return [name for name in PERPLEXITY if name in columns and len(columns[name].value)]

    def _perplexity(self, baseline: str | None, column: str, logp: NDArray) -> Iterator[Score]:
        test = self.split.test
        by_session = np.bincount(test.session_of(test.columns[column]), logp, test.sessions)
        return self._means(baseline, PERPLEXITY[column], by_session, test.lengths(column))

    def _means(self, baseline: str | None, metric: str, total: NDArray, count: NDArray) -> Iterator[Score]:
        """Each fold's score, from its sessions' totals and counts. A total of NaN is no score."""
        known = ~np.isnan(total) & (count > 0)
        totals, counts = (np.bincount(self.fold[known], each[known]) for each in (total, count))
        for fold in np.flatnonzero(counts).tolist():
            mean = totals[fold] / counts[fold]
            value = np.exp(-mean) if metric in PERPLEXITY.values() else mean
            yield Score(baseline, fold, metric, float(value), int(counts[fold]))
