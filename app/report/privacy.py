"""What may be shared: the values and topics that enough different people are known to stand behind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from queryzoo import topics
from queryzoo.topics.fitted import Fitted
from queryzoo.zoo.checks import check_count

MIN_USERS = 5
ONE_PERSON = 0.5  # A topic is private if one person has more of it than this,
FEW_PEOPLE = 0.9  # or if fewer than `min_users` have more than this.
STRAY = 0.5  # A mean count up to this comes from a few of the samples, and must not name a topic.


@dataclass(frozen=True)
class Screen:
    """A model as others may see it. Every name in a report, notebook or export passes through here.

    Sessions without a user id count for nobody, as all of them could be one person's, unless `count_sessions` is set.
    """

    fitted: Fitted
    min_users: int = MIN_USERS
    count_sessions: bool = False

    def __post_init__(self) -> None:
        check_count("`min_users`", self.min_users)

    @cached_property
    def named(self) -> NDArray[np.bool_]:
        return self.fitted.corpus.named()

    @cached_property
    def people(self) -> NDArray[np.bool_]:
        """The users who count as a person."""
        return self.named | (self.count_sessions or self.min_users == 1)

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        """Each topic's sessions."""
        return self.fitted.session_topics.sum(axis=0, dtype=float)

    @cached_property
    def activity(self) -> sparse.csc_array:
        """Each person's sessions in each topic, [users, topics]."""
        arrays = self.fitted.corpus.arrays
        session = np.flatnonzero(self.people[arrays.session_user])
        cells = np.ones(len(session)), (arrays.session_user[session], session)
        return (sparse.csr_array(cells, (arrays.users, arrays.sessions)) @ self.fitted.session_topics).tocsc()

    @cached_property
    def topics(self) -> NDArray[np.intp]:
        """The topics to show, the largest first.

        Common words can still portray a person when they are put together, so a few people's topic is left out whole.
        """
        shown = self.sizes > 0
        if self.min_users > 1:
            for topic, sessions in enumerate(np.split(self.activity.data, self.activity.indptr[1:-1])):
                most, total = np.sort(sessions)[::-1][: self.min_users - 1], sessions.sum()
                shown[topic] &= total > 0 and most[0] <= ONE_PERSON * total and most.sum() <= FEW_PEOPLE * total
        order = np.argsort(-self.sizes, kind="stable")
        return order[shown[order]]

    @cached_property
    def common(self) -> dict[str, NDArray[np.bool_]]:
        """For each column, the values that enough people used."""
        return {column: self.common_in(column) for column in self.fitted.corpus.arrays.columns}

    def common_in(self, column: str) -> NDArray[np.bool_]:
        return self.fitted.corpus.arrays.users_per_value(column, self.people) >= self.min_users

    def counts(self, column: str) -> "Counts":
        cells, common = topics.tables.counts(self.fitted, column), np.flatnonzero(self.common[column])
        names = self.fitted.corpus.vocabularies[column].take(common).to_pylist()
        of_topic, of_value = cells.sum(axis=0, dtype=float), cells.sum(axis=1, dtype=float)
        cells = cells[common].tocsc()[:, self.topics]
        withheld = 1 - cells.sum(axis=0, dtype=float) / np.maximum(of_topic[self.topics], 1e-9)
        cells.data[cells.data <= STRAY] = 0
        cells.eliminate_zeros()
        return Counts(names, cells, of_value[common], withheld.clip(0, 1))


@dataclass(frozen=True)
class Counts:
    """How often the common values of a column occur in the shown topics."""

    names: list[str]
    cells: sparse.csc_array  # [names, shown topics]
    of_value: NDArray  # In all topics.
    withheld: NDArray  # The share of each shown topic's items that are not common.

    def within(self, place: int) -> tuple[NDArray, NDArray]:
        """The values and counts of one shown topic, the commonest first."""
        part = slice(*self.cells.indptr[place : place + 2])
        value, count = self.cells.indices[part], self.cells.data[part].astype(float)
        order = np.lexsort([value, -count])
        return value[order], count[order]

    def leading(self, place: int, top: int) -> list[str]:
        return [self.names[value] for value in self.within(place)[0][:top]]
