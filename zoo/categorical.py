"""The emission of terms, URLs and any other category."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.checks import check_column, check_positive
from queryzoo.zoo.corpus import CorpusArrays, Ids
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.priors import Dirichlet


def predictive(count: Any, total: Any, prior: Any, prior_sum: Any) -> Any:
    """The probability of a value under a topic, given their counts so far."""
    return (count + prior) / (total + prior_sum)


class SearchItems(NamedTuple):
    """What a categorical emits, in order of search."""

    search: Ids
    value: Ids  # Columns that share a vocabulary follow one another in it.
    given: Ids  # The value of the conditioning column; zero if there is none.


@dataclass(frozen=True, init=False)
class Categorical:
    """Each topic has a distribution over the values of `columns`, which share one vocabulary if there are several.

    With `given`, it has one distribution for each value of that column. `weight` is the power of this emission's
    likelihood while fitting.

    >>> Categorical("url", given="query", prior=Dirichlet(0.01, learn=False))
    """

    columns: tuple[str, ...]
    given: str | None
    prior: Dirichlet
    weight: float

    def __init__(
        self, *columns: str, given: str | None = None, prior: Dirichlet | None = None, weight: float = 1.0
    ) -> None:
        if not columns:
            raise QueryzooError("A Categorical needs a column, as in Categorical('term').")
        for column in (*columns, *(() if given is None else (given,))):
            check_column(column)
        if given in columns:
            raise QueryzooError(f"'{given}' cannot be conditioned on itself.")
        if given in ("term", "url"):
            raise QueryzooError(f"A search can have several values of '{given}'. Condition on one, such as 'query'.")
        if "time" in (*columns, given):
            raise QueryzooError("'time' is a number, not a category. Declare it as Beta('time') or Periodic('time').")
        if not isinstance(prior, Dirichlet | None):
            raise QueryzooError(f"A Categorical's prior is a Dirichlet, such as Dirichlet(0.01), not {prior!r}.")
        check_positive("An emission's weight", weight)
        self.__dict__.update(columns=columns, given=given, prior=prior or Dirichlet(), weight=float(weight))

    @property
    def name(self) -> str:
        return "+".join(self.columns)

    def __str__(self) -> str:
        owner = "topic" if self.given is None else f"topic, {self.given}"
        return f"each {' and '.join(self.columns)} ~ Categorical[{owner}], with prior {self.prior}"

    def sizes(self, corpus: CorpusArrays) -> tuple[int, ...]:
        return tuple(corpus.columns[name].size if name in corpus.columns else 0 for name in self.columns)

    def items(self, corpus: CorpusArrays, sizes: tuple[int, ...]) -> SearchItems:
        """The corpus's items within vocabularies of these sizes. Those whose condition is missing are left out."""
        searches, values = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
        for name, size, offset in zip(self.columns, sizes, np.cumsum([0, *sizes]).tolist(), strict=False):
            if column := corpus.columns.get(name):
                known = column.value < size
                searches.append(column.search[known])
                values.append(column.value[known] + offset)
        search, value = np.concatenate(searches), np.concatenate(values)
        given = self.condition(corpus)[search]
        order = np.argsort(search, kind="stable")
        order = order[given[order] >= 0]
        return SearchItems(search[order], value[order], given[order])

    def condition(self, corpus: CorpusArrays) -> Ids:
        """Each search's first value of the conditioning column, or -1."""
        given = np.full(corpus.searches, 0 if self.given is None else -1, np.int32)
        if self.given is not None and (column := corpus.columns.get(self.given)):
            first = np.diff(column.search, prepend=-1) > 0
            given[column.search[first]] = column.value[first]
        return given


def draw_rows(rng: np.random.Generator, weights: NDArray, rows: NDArray) -> Ids:
    """One column index for each of `rows`, in proportion to that row of `weights`."""
    cumulative = np.cumsum(weights, axis=1, dtype=np.float64)
    stacked = cumulative / cumulative[:, -1:] + np.arange(len(weights))[:, None]
    drawn = np.searchsorted(stacked.ravel(), rows + rng.random(len(rows)), side="right")
    return np.minimum(drawn - rows.astype(np.int64) * weights.shape[1], weights.shape[1] - 1).astype(np.int32)
