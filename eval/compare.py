"""Every measure of a model, and of the baselines, on one split."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.eval import baselines, coherence, dates
from queryzoo.eval.ranking import Rankers, Task, tasks
from queryzoo.eval.splits import Split
from queryzoo.inference.posterior import Posterior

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
    seed: int = 0  # Of the searches that are ranked.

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
        if self._dated:
            yield from self._days_off(None, dates.with_time_curves(posterior).predicted_times(self.split.test))

    def baseline_date_errors(self) -> Iterator[Score]:
        if self._dated:
            yield from self._days_off("median date", baselines.median_time(self.split.train))

    def readability(self, posterior: Posterior) -> Iterator[Score]:
        """Coherence and diversity, on the training sessions."""
        if posterior.predictive.column("term") is None:
            return
        terms, fold = coherence.top_terms(posterior), int(self.fold[0])
        npmi = coherence.npmi(terms, posterior.corpus)
        if paired := int((~np.isnan(npmi)).sum()):
            yield Score(None, fold, "npmi", float(np.nanmean(npmi)), paired)
        yield Score(None, fold, "diversity", coherence.diversity(terms), int((terms[:, 0] >= 0).sum()))

    def ranks(self, rankers: Rankers) -> Iterator[Score]:
        for fold, task in self._tasks:
            yield Score(None, fold, task.metric, rankers.by_model(task), len(task.visits))

    def baseline_ranks(self, rankers: Rankers) -> Iterator[Score]:
        for fold, task in self._tasks:
            for name, value in rankers.by_baselines(task).items():
                yield Score(name, fold, task.metric, value, len(task.visits))

    @cached_property
    def _tasks(self) -> list[tuple[int, Task]]:
        folds = np.unique(self.fold).tolist()
        parts = ((fold, self.split.test.select(self.fold == fold)) for fold in folds)
        return [(fold, task) for fold, part in parts for task in tasks(part, RANKED // len(folds), self.seed)]

    @property
    def _dated(self) -> bool:
        times = self.split.train.measures.get("time")
        return times is not None and len(times.value) > 0 and bool(np.ptp(times.value) > 0)

    def _days_off(self, baseline: str | None, predicted: NDArray | float) -> Iterator[Score]:
        test = self.split.test
        return self._means(baseline, "date_error", dates.days_off(predicted, test), np.ones(test.sessions))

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
