"""Communities: users with like mixes of topics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.eval.clustering import choose_count, kmeans, sample
from queryzoo.report.privacy import MIN_USERS, Screen
from queryzoo.topics.fitted import Fitted
from queryzoo.zoo.checks import check_count, check_seed

CELLS = 2**21  # Users × topics from which the centres are learned, and that are assigned at a time.
MOST_COMMUNITIES = 1000
LEADING = 3


@dataclass(frozen=True, eq=False, repr=False)
class Communities:
    """Communities are numbered from the largest.

    `members` has each `user` and their `community`, in the order of `Fitted.profiles`. `table` has each `community`
    with its number of `users`, their `share` of all, its leading `topics`, and their `topic_shares` in its mix.
    `mixes` is the mean mix of each community's users, [communities, topics].
    """

    members: pd.DataFrame
    table: pd.DataFrame
    mixes: NDArray[np.float64]

    def described(self, fitted: Fitted, top: int = 6, *, min_users: int = MIN_USERS) -> pd.DataFrame:
        """One row for each leading topic of each community, with the terms that a report would show.

        A community of fewer than `min_users` people has no terms, as they would portray its few members.
        """
        check_count("`top`", top)
        screen = Screen(fitted, min_users)
        counts = screen.counts("term")
        terms = {topic: " ".join(counts.leading(place, top)) for place, topic in enumerate(screen.topics)}
        rows = self.table.explode(["topics", "topic_shares"], ignore_index=True)
        rows = rows.rename(columns={"topics": "topic", "topic_shares": "topic_share"})
        rows = rows.astype({"topic": int, "topic_share": float})
        crowded = self.people(screen.people)[rows["community"]] >= min_users
        return rows.assign(terms=rows["topic"].map(terms).where(crowded))

    def people(self, counted: NDArray[np.bool_]) -> NDArray:
        """How many of the marked users each community has."""
        return np.bincount(self.members["community"][counted], minlength=len(self.mixes))

    def __repr__(self) -> str:
        return f"<{len(self.table)} communities of {len(self.members):,} users>"


def communities(fitted: Fitted, count: int | None = None, seed: int = 0) -> Communities:
    """Group a model's users by k-means on their topic mixes. By default the silhouette chooses `count`, up to 20.

    The mixes are compared by Hellinger distance, under which a user's largest topic does not drown the others.
    """
    users, mixes = fitted.corpus.arrays.users, fitted.predictive.mixes
    check_seed(seed)
    if count is not None:
        check_count(f"With {users:,} users, the number of communities", count, most=min(users, MOST_COMMUNITIES))
    step = max(CELLS // fitted.model.topics, 2 * MOST_COMMUNITIES)
    points = np.sqrt(mixes(sample(users, step, seed)))
    centres = kmeans(points, count or choose_count(points, seed), seed)

    labels, totals = np.empty(users, int), np.zeros_like(centres.cluster_centers_)
    for batch in np.split(np.arange(users), range(step, users, step)):
        mix = mixes(batch)
        labels[batch] = centres.predict(np.sqrt(mix))
        totals += sparse.eye_array(len(totals), format="csc")[:, labels[batch]] @ mix
    sizes = np.bincount(labels, minlength=len(totals))
    order = np.argsort(-sizes, kind="stable")
    used = order[: np.count_nonzero(sizes)]
    means = totals[used] / sizes[used, None]
    members = pd.DataFrame({"user": fitted.corpus.users.to_pandas(), "community": np.argsort(order)[labels]})
    return Communities(members, _describe(sizes[used], means), means)


def _describe(sizes: NDArray, means: NDArray) -> pd.DataFrame:
    leading = np.argsort(-means, axis=1, kind="stable")[:, :LEADING]
    return pd.DataFrame(
        {
            "community": np.arange(len(sizes)),
            "users": sizes,
            "share": sizes / sizes.sum(),
            "topics": leading.tolist(),
            "topic_shares": np.take_along_axis(means, leading, axis=1).round(6).tolist(),
        }
    )
