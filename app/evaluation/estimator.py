"""Topic models as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from queryzoo.eval.coherence import term_counts
from queryzoo.eval.perplexity import left_to_right_logp
from queryzoo.evaluation.candidates import Declared, declared
from queryzoo.evaluation.matrices import from_counts, is_matrix
from queryzoo.inference.engine import Engine
from queryzoo.inference.sessions import infer_mixes, predict_topics
from queryzoo.logs.corpus import Origin
from queryzoo.logs.prepare import prepare
from queryzoo.topics.fitting import fit
from queryzoo.topics.scoring import as_corpus
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.errors import QueryzooError


class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A topic model of documents (strings or lists of tokens), of a matrix of counts, or of a log's data frame.

    Args:
        model: A name, a TOML file or a declaration. The default is "tum" for a log, and "lda-t" otherwise.
        topics: In place of the model's own number.
        engine: `Gibbs()`, the default, or `SVI()`.
        preparation: Options of `prepare`, such as {"stopwords": "none"}. A matrix needs none.
        random_state: The seed.

    Attributes:
        fitted_: The `Fitted` model.
        components_: Each topic's counts of each term, [topics, terms].
        terms_: The terms, in that order. For a matrix they are its columns' numbers.
    """

    def __init__(
        self,
        model: Declared | None = None,
        topics: int | None = None,
        *,
        engine: Engine | None = None,
        preparation: dict[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.model, self.topics, self.engine = model, topics, engine
        self.preparation, self.random_state = preparation, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the topics. `y` is ignored."""
        self.input_, X = _recognised(X)
        _, model = declared(self.model or ("tum" if self.input_ == "a log" else "lda-t"), self.topics)
        corpus = from_counts(X) if self.input_ == "a matrix" else prepare(X, **(self.preparation or {}))
        seed: Any = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.fitted_ = fit(model, corpus, self.engine, seed=seed, progress=False)
        self.terms_ = corpus.vocabularies["term"].to_numpy(zero_copy_only=False)
        self._n_features_out = model.topics
        return self

    @property
    def components_(self) -> NDArray:
        return term_counts(self.fitted_.posterior).T.toarray()

    def transform(self, X: Any) -> NDArray:
        """Topic probabilities, with one row for each of X's: a document's own, or those of a log row's session."""
        corpus, session = self._sessions(X)
        if self._mixes_by_document:
            own = replace(corpus, users=corpus.sessions, session_user=np.arange(corpus.sessions, dtype=np.int32))
            return infer_mixes(self.fitted_.predictive, own)[session]
        topics = predict_topics(self.fitted_.predictive, corpus)[session].toarray().astype(float)
        return topics / topics.sum(axis=1, keepdims=True)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log probability of X's known terms. Higher is better, and exp(-score) is the perplexity."""
        corpus, posterior = self._sessions(X)[0], self.fitted_.posterior
        if not (terms := len(corpus.columns["term"].value)):
            raise QueryzooError("The model knows none of these terms, so they have no score.")
        logp = left_to_right_logp(posterior, corpus) if self._mixes_by_document else posterior.terms_logp(corpus)
        return float(logp.sum() / terms)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.positive_only = True
        return tags

    @property
    def _mixes_by_document(self) -> bool:
        return self.input_ != "a log" and self.fitted_.model.unit == "token"

    def _sessions(self, data: Any) -> tuple[CorpusArrays, NDArray]:
        """The data in the model's ids, and each row's session."""
        check_is_fitted(self)
        kind, data = _recognised(data)
        if kind != self.input_:
            raise QueryzooError(f"This model was fitted to {self.input_}, so it cannot be applied to {kind}.")
        if kind == "a matrix":
            arrays = from_counts(data).arrays
            if (columns := arrays.columns["term"].size) != len(self.terms_):
                raise QueryzooError(f"The matrix has {columns:,} columns, but the model's had {len(self.terms_):,}.")
            return replace(arrays, session_user=np.full(arrays.sessions, -1, np.int32)), arrays.search_session
        corpus = as_corpus(self.fitted_, data)
        return corpus.arrays, corpus.arrays.search_session[cast(Origin, corpus.origin).row_search]


def _recognised(data: Any) -> tuple[str, Any]:
    if isinstance(data, list | tuple | pd.Series | pd.DataFrame | np.ndarray) and not len(data):
        raise QueryzooError("X is empty. Give at least one document or row.")
    if is_matrix(data):
        return "a matrix", data
    if isinstance(data, pd.DataFrame):
        return "a log", data
    if isinstance(data, list | tuple | pd.Series | np.ndarray) and getattr(data, "ndim", 1) == 1:
        documents = pd.Series(data, dtype=object).fillna("")
        if all(isinstance(each, str | list | tuple) for each in documents):
            return "documents", documents.tolist()
    raise QueryzooError(
        "X is a list of documents (strings or lists of tokens), a matrix of counts or a log's data frame, "
        f"not {data!r:.60}."
    )
