"""What either engine returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from queryzoo.inference.conditional import Parameters
from queryzoo.inference.engine import Info
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.model import Model
from queryzoo.zoo.observations import Domain, observe

if TYPE_CHECKING:
    from queryzoo.inference.predictive import Predictive


@dataclass(frozen=True, eq=False)
class Posterior:
    """The training corpus, and samples of its units' topics. All counts follow from the two."""

    model: Model
    domain: Domain
    corpus: CorpusArrays
    samples: NDArray[np.int16]  # [samples, units], the latest first.
    parameters: Parameters  # As NumPy arrays.
    trace: Info  # One entry per sweep.

    @cached_property
    def predictive(self) -> "Predictive":
        # SciPy is slow to import, and a fit does not need it.
        from queryzoo.inference.predictive import Predictive

        return Predictive.of(observe(self.model, self.corpus, self.domain), self.samples, self.parameters)

    def terms_logp(self, corpus: CorpusArrays) -> NDArray:
        """For each session, log p(its terms, in order | its user's training history, their number)."""
        return self._of_terms.log_probability(corpus) if self._emits_terms else np.full(corpus.sessions, np.nan)

    def predicted_times(self, corpus: CorpusArrays) -> NDArray:
        """For each session, the median of its time given its terms and its user. NaN for a model without time."""
        from queryzoo.inference.sessions import predict_topics, time_curves, time_quantile

        if self._emits_terms and (curves := time_curves(self.predictive)):
            return time_quantile(predict_topics(self._of_terms, corpus), *curves)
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
        return np.log(topic_clicks(self.predictive, corpus))

    def select(self, keep: NDArray[np.bool_]) -> Self:
        """The fit with the marked training sessions alone. Ids, priors and other learned parameters stay."""
        session = observe(self.model, self.corpus, self.domain).unit_session
        return replace(self, corpus=self.corpus.select(keep), samples=self.samples[:, keep[session]])

    @property
    def _emits_terms(self) -> bool:
        return any("term" in each.columns for each in self.model.categoricals)

    @cached_property
    def _of_terms(self) -> "Predictive":
        return self.predictive.only(["term"])
