"""What either engine returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.conditional import Parameters
from queryzoo.inference.engine import Info
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.model import Model
from queryzoo.zoo.novelty import counted
from queryzoo.zoo.observations import Domain, observe

if TYPE_CHECKING:
    from queryzoo.inference.predictive import Predictive
    from queryzoo.inference.recall import Memory


@dataclass(frozen=True, eq=False)
class Posterior:
    """The training corpus, and samples of its units' topics. All counts follow from the two."""

    model: Model
    domain: Domain
    corpus: CorpusArrays
    samples: NDArray[np.int16]  # [samples, units], the latest first.
    parameters: Parameters  # As NumPy arrays.
    trace: Info  # One entry per sweep.
    weights: Mapping[str, NDArray] = field(default_factory=dict)  # Of the sources that a model recalls from.

    @cached_property
    def predictive(self) -> "Predictive":
        # SciPy is slow to import, and a fit does not need it.
        from queryzoo.inference.predictive import Predictive

        observed, units, _ = counted(self.model, self.corpus, self.domain)
        return Predictive.of(observed, self.samples[:, units], self.parameters)

    @cached_property
    def memory(self) -> "Memory":
        from queryzoo.inference.recall import Memory

        return Memory(self)

    def with_weights(self, seed: int) -> Self:
        """After the topics, learn how much to copy from each source that the model recalls."""
        if not self.model.recalls:
            return self
        from queryzoo.inference.recall_weights import learn_weights

        return replace(self, weights=learn_weights(self, seed))

    def recalls(self, column: str) -> bool:
        """Whether the model may copy a column's values from its training log."""
        declared = any(each.column == column for each in self.model.recalls)
        return declared and column in self.corpus.columns and self.corpus.columns[column].size > 0

    def terms_logp(self, corpus: CorpusArrays) -> NDArray:
        """For each session, log p(its terms, in order | its user's training history, their number)."""
        if self.recalls("term"):
            return self.memory.terms_logp(corpus)
        return self.of_terms.log_probability(corpus) if self._emits_terms else np.full(corpus.sessions, np.nan)

    def predicted_times(self, corpus: CorpusArrays) -> NDArray:
        """For each session, the median of its time given its terms and its user. NaN for a model without time."""
        from queryzoo.inference.dates import returning_times
        from queryzoo.inference.sessions import predict_topics, time_curves, time_quantile

        if self._emits_terms and (curves := time_curves(self.predictive)):
            topics = predict_topics(self.of_terms, corpus)
            if self.recalls("term") and (needs := self.memory.needs(corpus)) is not None:
                return returning_times(self, needs, corpus, topics, curves)
            return time_quantile(topics, *curves)
        return np.full(corpus.sessions, np.nan)

    def clicks_logp(self, corpus: CorpusArrays) -> NDArray:
        """For each click, log p(its URL | its user's training history, its session's terms, its search's query).

        No other click of the corpus plays a part. NaN for a model that emits no URLs.
        """
        from queryzoo.inference.clicks import topic_clicks

        clicks = len(corpus.columns["url"].value) if "url" in corpus.columns else 0
        urls = self.predictive.column("url")
        if not clicks or urls is None or not len(urls.prior):
            return np.full(clicks, np.nan)
        return np.log(self.memory.clicks(corpus) if self.recalls("url") else topic_clicks(self.predictive, corpus)[0])

    def select(self, keep: NDArray[np.bool_]) -> Self:
        """The fit with the marked training sessions alone. Ids, priors and other learned parameters stay."""
        session = observe(self.model, self.corpus, self.domain).unit_session
        return replace(self, corpus=self.corpus.select(keep), samples=self.samples[:, keep[session]])

    @property
    def _emits_terms(self) -> bool:
        return any("term" in each.columns for each in self.model.categoricals)

    @cached_property
    def of_terms(self) -> "Predictive":
        """The topics' marginal model of terms."""
        return self.predictive.only(["term"])
