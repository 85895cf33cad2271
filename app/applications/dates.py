"""When a query or a session is likely to have been made."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from queryzoo.applications.queries import as_sessions, strings
from queryzoo.eval.dates import days_off, with_time_curves
from queryzoo.topics.fitted import Fitted
from queryzoo.topics.scoring import as_corpus
from queryzoo.topics.tables import as_times
from queryzoo.zoo.corpus import CorpusArrays
from queryzoo.zoo.errors import QueryzooError

notes = logging.getLogger(__name__)


def predict_dates(fitted: Fitted, log: Any = None, *, queries: Any = None) -> pd.DataFrame:
    """The median time of each session of a log, or of each query, given its known `terms` and its user.

    A model without time, such as LDA, gets a time curve for each topic first. Queries have the columns `query`,
    `terms` and `predicted_time`. Sessions have `user` and `session` in place of `query`, their real `time`, and by how
    many days the prediction (`days_off`) and the median time of the model's log (`median_days_off`) miss it.
    """
    if (log is None) == (queries is None):
        raise QueryzooError("Give either a log or queries to predict the dates of.")
    starts = fitted.corpus.arrays.start_times()
    if np.isnan(starts).all():
        raise QueryzooError("The model's log has no times. Fit it on a log with times; see --time-column.")
    if queries is not None:
        queries = strings(queries, "queries")
        return _predictions(fitted, as_sessions(fitted, queries).arrays, query=queries)[0]
    corpus = as_corpus(fitted, log)
    table, seconds = _predictions(
        fitted, corpus.arrays, user=corpus.session_users().to_pandas(), session=corpus.session_ids.to_pandas()
    )
    return table.assign(
        time=as_times(corpus.arrays.start_times()),
        days_off=days_off(seconds, corpus.arrays).round(3),
        median_days_off=days_off(np.nanmedian(starts), corpus.arrays).round(3),
    )


def _predictions(fitted: Fitted, arrays: CorpusArrays, **names: Any) -> tuple[pd.DataFrame, NDArray]:
    seconds, terms = with_time_curves(fitted.posterior).predicted_times(arrays), arrays.lengths("term")
    if unknown := np.count_nonzero(terms == 0):
        notes.info(f"{unknown:,} of {len(terms):,} have no known term, so their dates say nothing about their words.")
    return pd.DataFrame({**names, "terms": terms, "predicted_time": as_times(seconds)}), seconds
