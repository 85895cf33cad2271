"""A fitted topic model."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from queryzoo import topics
from queryzoo.inference.posterior import Posterior
from queryzoo.logs.corpus import Corpus
from queryzoo.topics import storage
from queryzoo.zoo.model import Model
from queryzoo.zoo.named import name_of

if TYPE_CHECKING:
    import pandas as pd
    from scipy import sparse

    from queryzoo.inference.predictive import Predictive


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """Topics, and the sessions that they were learned from. It holds personal data, as the log does.

    A topic has one number everywhere. Tables are pandas data frames; pandas and SciPy load when first needed, as
    they would add a fifth to the time of a small fit.
    """

    corpus: Corpus
    posterior: Posterior

    @property
    def model(self) -> Model:
        return self.posterior.model

    @property
    def predictive(self) -> "Predictive":
        return self.posterior.predictive

    @cached_property
    def session_topics(self) -> "sparse.csr_array":
        """Each training session's topic probabilities, [sessions, topics]."""
        from queryzoo.inference.sessions import session_topics

        return session_topics(self.posterior)

    def topics(self, top: int = 10, *, min_users: int = 1) -> "pd.DataFrame":
        """One row per topic: its share of the sessions, its commonest terms and URLs, and when it occurs."""
        return topics.tables.topics(self, top, min_users)

    def values(self, column: str = "term", top: int = 10, *, min_users: int = 1) -> "pd.DataFrame":
        """Each topic's commonest values of a column, with their counts and their shares of the topic."""
        return topics.tables.values(self, column, top, min_users)

    def time_curves(self, points: int = 100) -> "pd.DataFrame":
        """Each topic's fitted density over the log's span, per day, with a column for each topic."""
        return topics.tables.time_curves(self, points)

    def profiles(self, log: Any = None) -> "pd.DataFrame":
        """Each user's topic mix. With a log, those of its users, inferred from it alone and without refitting."""
        return topics.tables.profiles(self) if log is None else topics.scoring.profiles(self, log)

    def sessions(self) -> "pd.DataFrame":
        """The likeliest topic of each training session."""
        return topics.tables.sessions(self.corpus, self.session_topics)

    def trace(self) -> "pd.DataFrame":
        """The log-likelihood and the temperature of each sweep."""
        return topics.tables.trace(self)

    def score(self, log: Any) -> "pd.DataFrame":
        """One row for each session of a log, which is prepared as the model's own was. A bare string is a query."""
        return topics.scoring.score(self, log)

    def perplexity(self, log: Any) -> float:
        """exp(-mean log probability of a log's known terms), from the `terms_logp` of `score`."""
        return topics.scoring.perplexity(self, log)

    def update(self, log: Any, **options: Any) -> "Fitted":
        """A new model of this one's sessions and the log's, with the same topic numbers. Options are those of `fit`."""
        return topics.fitting.update(self, log, **options)

    def summary(self, top: int = 10, *, min_users: int = 1) -> str:
        """The topics as text, the largest first."""
        return topics.tables.summary(self, top, min_users)

    def save(self, path: str | Path) -> None:
        """Write a folder of JSON and arrays. An earlier model there stays whole until this one is."""
        storage.save(self.corpus, self.posterior, Path(path))

    def _repr_html_(self) -> str:
        from queryzoo.report.notebook import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        return f"<Fitted {name_of(self.model)}: {self.model.topics} topics, {self.corpus.arrays.sessions:,} sessions>"


def load(path: str | Path) -> Fitted:
    """Open a saved model."""
    return Fitted(*storage.load(Path(path)))
