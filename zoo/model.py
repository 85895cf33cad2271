"""A topic model as data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Literal

import jax

from queryzoo.zoo.categorical import Categorical
from queryzoo.zoo.checks import check_choice, check_count
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.families import Family
from queryzoo.zoo.priors import Dirichlet
from queryzoo.zoo.recall import Backoff, Recall

Emission = Categorical | Family

MOST_TOPICS = 10_000
LEARNED_MIX = Dirichlet(0.1, symmetric=False)


@jax.tree_util.register_static
@dataclass(frozen=True)
class Model:
    """Each user has a mix of topics. Each `unit` draws one topic from it, and that topic `emits` the unit's data.

    A session emits all its items. With `unit="token"`, every item of every Categorical draws its own topic, which
    also emits the numbers of the item's search, such as its time. With `recalls`, a term or a click may instead
    be copied from earlier searches, and the topics are fitted to what is new to each user.

    >>> Model(50, unit="session", emits=[Categorical("term"), Categorical("device"), Beta("time")])
    """

    topics: int
    unit: Literal["session", "token"] = "session"
    emits: Sequence[Emission] = (Categorical("term"),)
    prior: Dirichlet = LEARNED_MIX
    recalls: Sequence[Recall] = ()

    def __post_init__(self) -> None:
        check_count("The number of topics", self.topics, most=MOST_TOPICS)
        check_choice("A model's unit", self.unit, ("session", "token"))
        if not isinstance(self.emits, list | tuple) or not all(isinstance(each, Emission) for each in self.emits):
            raise QueryzooError(f"`emits` is a list of emissions, such as [Categorical('term')], not {self.emits!r}.")
        self.__dict__.update(topics=int(self.topics), emits=tuple(self.emits))
        if not isinstance(self.prior, Dirichlet):
            raise QueryzooError(f"A model's prior is a Dirichlet, such as Dirichlet(0.1), not {self.prior!r}.")
        emitted = [column for each in self.categoricals for column in each.columns]
        if not emitted:
            raise QueryzooError("A model must emit at least one Categorical, such as Categorical('term').")
        for name, times in Counter(emitted + [each.name for each in self.families]).items():
            if times > 1:
                raise QueryzooError(f"'{name}' is emitted {times} times. To count it more, raise its weight.")
        if both := set(self.categories) & set(self.numbers):
            raise QueryzooError(f"'{min(both)}' is declared both as a category and as a number.")
        conditions = {name: [each.given] for each in self.categoricals for name in each.columns}
        try:
            TopologicalSorter(conditions | {"query": [*conditions.get("query", []), "term"]}).prepare()
        except CycleError as error:
            circle = " -> ".join(error.args[1])
            raise QueryzooError(f"The conditions form a circle: {circle}. (A query follows from its terms.)") from None
        self._check_recalls(emitted)

    def _check_recalls(self, emitted: Sequence[str]) -> None:
        if not isinstance(self.recalls, list | tuple) or not all(isinstance(each, Recall) for each in self.recalls):
            raise QueryzooError(f"`recalls` is a list of parts, such as [Return(), Habit()], not {self.recalls!r}.")
        self.__dict__.update(recalls=tuple(self.recalls))
        for (kind, column), times in Counter((type(each).__name__, each.column) for each in self.recalls).items():
            if times > 1:
                raise QueryzooError(f"{kind} is declared {times} times for '{column}'. Keep one.")
            if column not in emitted:
                raise QueryzooError(f"{kind} backs off to the topic, so the model must emit Categorical('{column}').")
        if Backoff() in self.recalls and self.unit != "session":
            raise QueryzooError("Backoff needs the topic of a click's session, so the model's unit must be 'session'.")

    @property
    def categoricals(self) -> tuple[Categorical, ...]:
        return tuple(each for each in self.emits if isinstance(each, Categorical))

    @property
    def families(self) -> tuple[Family, ...]:
        return tuple(each for each in self.emits if isinstance(each, Family))

    @property
    def categories(self) -> tuple[str, ...]:
        """The categorical columns that the model reads, conditions included."""
        return tuple(dict.fromkeys(name for each in self.categoricals for name in (*each.columns, each.given) if name))

    @property
    def numbers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.column for each in self.families))

    def __str__(self) -> str:
        """The generative story."""
        story = ["for each user:", f"  mix ~ {self.prior} over {self.topics} topics", f"  for each {self.unit}:"]
        draws = [f"{each}{'' if each.weight == 1 else f' (weight {each.weight:g})'}" for each in self.emits]
        if self.recalls:
            draws += [
                "or, in place of the topic's draw, with learned weights:",
                *(f"  {each}" for each in self.recalls),
            ]
        return "\n".join(story + [f"    {line}" for line in ("topic ~ Categorical(mix)", *draws)])
