"""A fitted model on other logs."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from queryzoo.inference import sessions as by_session
from queryzoo.logs.columnar import changes, take
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.prepare import names_file, prepare_like
from queryzoo.topics import tables
from queryzoo.zoo.errors import QueryzooError

if TYPE_CHECKING:
    from queryzoo.topics.fitted import Fitted

notes = logging.getLogger(__name__)


def as_corpus(fitted: "Fitted", log: Any) -> Corpus:
    """Sessions in a model's ids, from a log, a prepared corpus, a list of queries or one query."""
    own = fitted.corpus
    if isinstance(log, Corpus):
        corpus = log.in_ids(own.users, own.vocabularies)
    else:
        log = [log] if isinstance(log, str) and not names_file(log) else log
        corpus = prepare_like(log, preparation=own.preparation, users=own.users, vocabularies=own.vocabularies)
    return corpus.with_columns(numbers=filter(corpus.has_column, set(fitted.model.numbers) - {"time"}))


def score(fitted: "Fitted", log: Any) -> pd.DataFrame:
    corpus = as_corpus(fitted, log)
    arrays, predictive = corpus.arrays, fitted.predictive
    with ThreadPoolExecutor(1) as beside:  # NumPy releases the interpreter's lock.
        times = beside.submit(fitted.posterior.predicted_times, arrays)
        table = tables.sessions(corpus, by_session.predict_topics(predictive, arrays))
        table["terms"] = arrays.lengths("term")
        table["terms_logp"] = fitted.posterior.terms_logp(arrays)
    table["predicted_time"] = tables.as_times(times.result())
    known, unknown = int(table["terms"].sum()), corpus.unknown.get("term", 0)
    notes.info(
        f"Scored {arrays.sessions:,} sessions, {(arrays.session_user < 0).sum():,} of them by unknown users. "
        f"{unknown / max(known + unknown, 1):.1%} of the terms are unknown, and left out."
    )
    return table


def perplexity(fitted: "Fitted", log: Any) -> float:
    arrays = as_corpus(fitted, log).arrays
    if not (terms := len(arrays.columns["term"].value)):
        raise QueryzooError("The model knows none of this log's terms, so it has no perplexity.")
    return float(np.exp(-fitted.posterior.terms_logp(arrays).sum() / terms))


def profiles(fitted: "Fitted", log: Any) -> pd.DataFrame:
    corpus = as_corpus(fitted, log)
    first = changes(corpus.user_codes().codes)
    names = take(corpus.session_users(), np.flatnonzero(first))
    arrays = replace(corpus.arrays, users=len(names), session_user=np.cumsum(first, dtype=np.int32) - 1)
    return tables.profile_table(replace(corpus, users=names), by_session.infer_mixes(fitted.predictive, arrays))
