"""A fitted model as tables and text."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.inference import sessions as by_session
from queryzoo.logs.corpus import Corpus
from queryzoo.output import printable
from queryzoo.zoo.checks import check_count
from queryzoo.zoo.errors import QueryzooError

if TYPE_CHECKING:
    from queryzoo.topics.fitted import Fitted

TIMES = {"early": 0.1, "median_time": 0.5, "late": 0.9}  # Quantiles of a topic's time curve.


def counts(fitted: "Fitted", column: str) -> sparse.csr_array:
    """[values, topics]. A column that the model does not emit is counted in each topic's sessions."""
    if emitted := fitted.predictive.column(column):
        return emitted.mean_counts(fitted.model.topics)
    if column not in fitted.corpus.arrays.columns:
        raise QueryzooError(f"The model has no column {column!r}, only {', '.join(fitted.corpus.arrays.columns)}.")
    return by_session.column_counts(fitted.corpus.arrays, column, fitted.session_topics)


def values(fitted: "Fitted", column: str, top: int, min_users: int) -> pd.DataFrame:
    check_count("`top`", top)
    cells = counts(fitted, column).tocoo()
    total = np.bincount(cells.col, cells.data, fitted.model.topics)
    order = np.lexsort([cells.row, -cells.data, cells.col])
    if min_users > 1:
        people = fitted.corpus.arrays.users_per_value(column, fitted.corpus.named())
        order = order[people[cells.row[order]] >= min_users]
    order = order[np.arange(len(order)) - np.searchsorted(cells.col[order], cells.col[order]) < top]
    topic, count = cells.col[order], cells.data[order].astype(float)
    names = fitted.corpus.vocabularies[column].take(cells.row[order]).to_pandas()
    return pd.DataFrame({"topic": topic, column: names, "count": count, "share": count / total[topic]})


def topics(fitted: "Fitted", top: int, min_users: int) -> pd.DataFrame:
    size = fitted.session_topics.sum(axis=0, dtype=float)
    table = pd.DataFrame({"topic": np.arange(len(size)), "share": size / size.sum(), "sessions": size})
    others = [name for name in fitted.model.categories if name not in ("term", "url", "query")]
    for column, heading in {"term": "terms", "url": "urls", **{name: f"top_{name}" for name in others}}.items():
        listed = {}
        if column in fitted.corpus.arrays.columns:
            listed = values(fitted, column, top, min_users).groupby("topic")[column].agg(list)
        table[heading] = [list(listed.get(topic, [])) for topic in table["topic"]]
    if curves := by_session.time_curves(fitted.predictive):
        for name, level in TIMES.items():
            table[name] = as_times(by_session.time_quantile(sparse.eye_array(len(size), format="csr"), *curves, level))
    return table


def time_curves(fitted: "Fitted", points: int) -> pd.DataFrame:
    check_count("`points`", points, least=2)
    if not (curves := by_session.time_curves(fitted.predictive)):
        raise QueryzooError("This model has no time curves: it does not emit Beta('time'), or its log had no times.")
    family, _, span = curves
    seconds = np.linspace(*span, points)
    coefficients = fitted.predictive.coefficients[fitted.model.families.index(family)]
    density = np.exp(family.statistics(seconds, span) @ coefficients.T) * 86_400 / max(span[1] - span[0], 1)
    return pd.DataFrame(density, index=as_times(seconds).rename("time")).rename_axis(columns="topic")


def profiles(fitted: "Fitted") -> pd.DataFrame:
    return profile_table(fitted.corpus, fitted.predictive.mixes(np.arange(fitted.corpus.arrays.users)))


def profile_table(corpus: Corpus, mixes: NDArray) -> pd.DataFrame:
    return pd.DataFrame(mixes, index=pd.Index(corpus.users.to_pandas(), name="user")).rename_axis(columns="topic")


def sessions(corpus: Corpus, session_topics: sparse.csr_array) -> pd.DataFrame:
    cells = session_topics.tocsr()
    cells.sort_indices()
    row, best = np.repeat(np.arange(cells.shape[0]), np.diff(cells.indptr)), cells.max(axis=1).toarray().ravel()
    topic = np.full(len(best), -1)
    topic[row[cells.data == best[row]][::-1]] = cells.indices[cells.data == best[row]][::-1]
    return pd.DataFrame(
        {
            "user": corpus.session_users().to_pandas(),
            "session": corpus.session_ids.to_pandas(),
            "time": as_times(corpus.arrays.start_times()),
            "topic": topic,
            "topic_probability": np.minimum(best.astype(float), 1).round(6),
        }
    )


def trace(fitted: "Fitted") -> pd.DataFrame:
    log_likelihood, temperature, _ = map(np.asarray, fitted.posterior.trace)
    sweep = np.arange(1, len(temperature) + 1)
    return pd.DataFrame({"sweep": sweep, "log_likelihood": log_likelihood, "temperature": temperature})


def summary(fitted: "Fitted", top: int, min_users: int) -> str:
    table = topics(fitted, top, min_users).sort_values("share", ascending=False, kind="stable")
    used, lines = table[table["sessions"] > 0], []
    for topic in used.to_dict("records"):
        when = f", mostly {topic['early']:%Y-%m-%d} to {topic['late']:%Y-%m-%d}" if "early" in topic else ""
        lines += [f"Topic {topic['topic']}: {topic['share']:.1%} of sessions{when}", "  " + " ".join(topic["terms"])]
        lists = {"clicks": topic["urls"]} | {name[4:]: topic[name] for name in topic if name.startswith("top_")}
        lines += [f"  {name}: {', '.join(listed[: max(1, top // 2)])}" for name, listed in lists.items() if listed]
    if len(used) < len(table):
        lines.append(f"Unused topics: {', '.join(map(str, table['topic'][len(used) :]))}")
    return "\n".join(map(printable, lines))


def as_times(seconds: NDArray) -> pd.DatetimeIndex:
    return pd.to_datetime(np.round(seconds), unit="s", utc=True)
