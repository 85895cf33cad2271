"""Export to pyLDAvis."""

from typing import Any

import numpy as np

from queryzoo.report.overview import statement
from queryzoo.report.privacy import MIN_USERS, Screen
from queryzoo.topics.fitted import Fitted
from queryzoo.zoo.errors import QueryzooError

SMOOTHING = 0.01  # pyLDAvis takes the log of every probability.


def to_pyldavis(fitted: Fitted, min_users: int = MIN_USERS, *, count_sessions: bool = False, **options: Any) -> Any:
    """pyLDAvis's `PreparedData`, with the model's own topic numbers, and without what a report withholds.

    Other options, such as `mds="tsne"`, go to `pyLDAvis.prepare`.
    """
    try:
        import pyLDAvis
    except ImportError as error:
        raise QueryzooError("This export needs pyLDAvis. Install it with: pip install pyldavis") from error

    screen = Screen(fitted, min_users, count_sessions)
    terms, order = screen.counts("term"), np.argsort(screen.topics)
    used = np.unique(terms.cells.indices)
    if len(order) < 2 or len(used) < 2:
        raise QueryzooError(
            f"pyLDAvis needs at least two topics and two terms. {statement(screen)} min_users=1 withholds nothing."
        )
    counts, topics = terms.cells[used].T.toarray()[order].astype(float) + SMOOTHING, screen.topics[order].tolist()
    prepared = pyLDAvis.prepare(
        counts / counts.sum(axis=1, keepdims=True),
        np.eye(len(topics)),  # pyLDAvis only uses documents to size the topics, so each topic stands as one.
        counts.sum(axis=1),
        [terms.names[term].replace("<", "＜") for term in used],  # It puts terms in a script, unescaped.
        counts.sum(axis=0),
        **{"n_jobs": 1} | options | {"sort_topics": False, "start_index": 1},
    )
    # Only the labels change: the viewer reads the token table's topics as positions, counted from 1.
    labels = {f"Topic{position}": f"Topic{topic}" for position, topic in enumerate(topics, 1)}
    places = prepared.topic_coordinates
    return prepared._replace(
        topic_coordinates=places.assign(topics=topics, x=np.real(places["x"]), y=np.real(places["y"])),
        topic_info=prepared.topic_info.replace({"Category": labels}),
        topic_order=topics,
    )
