"""A simulated corpus with names for its numbers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import text
from queryzoo.logs.columnar import take, to_arrow
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.settings import Preparation
from queryzoo.zoo import simulate as arrays
from queryzoo.zoo.corpus import Ids
from queryzoo.zoo.model import Model


class Simulated(NamedTuple):
    """A corpus, and the topics that were planted in it."""

    corpus: Corpus
    session_topic: Ids
    item_topics: Mapping[str, Ids]


def simulate(
    model: Model, *, users: int = 100, sessions: int = 5000, sizes: Mapping[str, int] | None = None, seed: int = 0
) -> Simulated:
    """Draw a corpus from a declaration. `sizes` has the number of values of each column, as in {"term": 1000}."""
    drawn = arrays.simulate(model, users, sessions, sizes, seed)
    columns = drawn.corpus.columns
    vocabularies = {name: _numbered(name, column.size) for name, column in columns.items()}
    starts = np.searchsorted(columns["term"].search, np.arange(drawn.corpus.searches + 1)).astype(np.int32)
    spelled = pa.ListArray.from_arrays(to_arrow(starts), take(vocabularies["term"], columns["term"].value))
    vocabularies["query"] = take(
        pc.binary_join(spelled, text(" ")), np.unique(columns["query"].value, return_index=True)[1]
    )
    preparation = Preparation(tokenizer="whitespace", clicks="url")
    corpus = Corpus(
        drawn.corpus, _numbered("user", users), _numbered("", sessions), vocabularies, preparation, simulated=True
    )
    return Simulated(corpus, drawn.session_topic, drawn.item_topics)


def _numbered(prefix: str, count: int) -> pa.Array:
    return pc.binary_join_element_wise(text(prefix), to_arrow(np.arange(count)).cast(pa.string()), text(""))
