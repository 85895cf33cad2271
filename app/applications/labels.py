"""Given labels: of users, or of URLs."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from queryzoo.cells import as_text, find_column, without
from queryzoo.logs.columnar import encode, find
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.layouts import USUAL_NAMES
from queryzoo.logs.urls import click_targets
from queryzoo.tables import from_frame, read_table
from queryzoo.zoo.errors import QueryzooError

notes = logging.getLogger(__name__)

LABEL = ("label", "category", "class", "segment", "community", "group")
USER = (*USUAL_NAMES["user"], "id")
URL = ("url", *USUAL_NAMES["url"], "host", "domain", "page", "item", "id")
# What spreadsheets and databases write for no value, as after a failed look-up. "NA" may be North America.
UNLABELLED = ("#n/a", "#ref!", "#value!", "#name?", "#div/0!", "#num!", "#null!", "n/a", "nan", "null", "\\n")
MOST_CLASSES = 1000


class Labels(NamedTuple):
    ids: NDArray  # Of the labelled users or URLs, ascending.
    classes: NDArray  # Numbered from 0.


def user_labels(corpus: Corpus, source: Any, encoding: str | None = None) -> Labels:
    return _match(*_read(source, USER, encoding), corpus.users, "user")


def url_labels(corpus: Corpus, source: Any, encoding: str | None = None) -> Labels:
    """URLs are reduced as the log's clicks were, so several rows may speak of one host."""
    known = url_vocabulary(corpus)
    urls, labels = _read(source, URL, encoding)
    return _match(click_targets(urls, corpus.preparation.clicks), labels, known, "URL")


def url_vocabulary(corpus: Corpus) -> pa.Array:
    if not len(corpus.vocabularies.get("url", ())):
        raise QueryzooError("The model's log has no clicks. Fit it on a log with clicked URLs; see --url-column.")
    return corpus.vocabularies["url"]


def _read(source: Any, keys: Sequence[str], encoding: str | None) -> tuple[pa.Array, pa.Array]:
    """The keys and the labels of a file, a data frame, a series or a mapping."""
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=[keys[0], LABEL[0]])
    if isinstance(source, str | Path):
        table = read_table(source, encoding=encoding, expected=[*keys, *LABEL])
    elif hasattr(source, "columns"):
        table = from_frame(source)
    else:
        raise QueryzooError(f"Give labels as a file, a data frame or a mapping, not as {type(source).__name__}.")
    key, label = find_column(table, keys), find_column(table, LABEL)
    others = [name for name in table.column_names if name != key and table[name].null_count < table.num_rows]
    if key is None or (label is None and len(others) != 1):
        raise QueryzooError(
            f"The labels need a header row with the columns {keys[0]!r} and 'label' or 'category', but have "
            f"{', '.join(map(repr, table.column_names)):.200}. Add or rename them."
        )
    label = label or others[0]
    folded = pc.utf8_lower(pc.utf8_normalize(as_text(table[label]), "NFKD"))
    pairs = pa.table({"key": as_text(table[key]), "label": without(folded, UNLABELLED)}).drop_null()
    if not pairs.num_rows:
        raise QueryzooError(f"The labels have no row with both {key!r} and {label!r}. Fill them in.")
    return pairs["key"].combine_chunks(), pairs["label"].combine_chunks()


def _match(keys: pa.Array, labels: pa.Array, known: pa.Array, kind: str) -> Labels:
    """Each known key's commonest label. A key whose labels tie is left out."""
    row = find(pc.utf8_normalize(keys, "NFD"), pc.utf8_normalize(known, "NFD"))
    if not (matched := row >= 0).any():
        raise QueryzooError(
            f"None of the {len(keys):,} labelled {kind}s, such as {keys[0].as_py()!r:.80}, is in the model's log. "
            "Spell them as the log does."
        )
    column, names = encode(labels.filter(matched))
    votes = sparse.csr_array((np.ones(len(column)), (row[matched], column)), (len(known), len(names))).tocoo()
    best = votes.data == votes.max(axis=1).toarray().ravel()[votes.row]
    winners = np.bincount(votes.row[best], minlength=len(known))
    best &= winners[votes.row] == 1
    used, classes = np.unique(votes.col[best], return_inverse=True)
    notes.info(
        f"{len(classes):,} of the model's {len(known):,} {kind}s have a label, of {len(used):,} kinds. Left out: "
        f"{(~matched).sum():,} rows of other {kind}s, and {(winners > 1).sum():,} {kind}s whose labels tie."
    )
    if not 2 <= len(used) <= MOST_CLASSES:
        raise QueryzooError(f"The {kind}s have {len(used):,} different labels. Give from 2 to {MOST_CLASSES:,}.")
    return Labels(votes.row[best], classes)
