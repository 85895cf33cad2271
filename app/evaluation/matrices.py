"""A matrix of counts, such as CountVectorizer's, as a corpus."""

from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from queryzoo.logs.corpus import Corpus
from queryzoo.logs.settings import Preparation
from queryzoo.zoo.corpus import Column, CorpusArrays
from queryzoo.zoo.errors import QueryzooError

MOST_TERMS = 2**31 - 1


def is_matrix(data: Any) -> bool:
    if isinstance(data, pd.DataFrame):
        return all(map(pd.api.types.is_numeric_dtype, data.dtypes))
    if isinstance(data, list | tuple):
        return bool(data) and all(isinstance(row, list | tuple) and row and isinstance(row[0], Number) for row in data)
    return sparse.issparse(data) or (isinstance(data, np.ndarray) and data.dtype.kind in "biuf")


def from_counts(matrix: Any) -> Corpus:
    """Each row is a session with a user of its own, and each column a term, named by its number."""
    cells = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, float), dtype=float, copy=True)
    cells.sum_duplicates()
    if cells.ndim != 2 or not ((cells.data >= 0) & (cells.data == np.floor(cells.data))).all():
        raise QueryzooError(
            "A matrix must have a row for each document, and hold whole counts of 0 or more. "
            "Use CountVectorizer, not TfidfVectorizer."
        )
    if cells.data.sum() > MOST_TERMS:
        raise QueryzooError(f"The matrix counts more than {MOST_TERMS:,} terms. Use a sample of its rows.")
    counts = cells.data.astype(np.int64)
    cell = np.repeat(np.arange(len(counts)), counts)
    # A term's repeats are spread evenly over its document, as in a text.
    place = (np.arange(len(cell)) - np.searchsorted(cell, cell) + 0.5) / counts[cell]
    cell = cell[np.lexsort([place, cells.row[cell]])]
    rows, columns = (np.arange(size, dtype=np.int32) for size in cells.shape)
    terms = Column(cells.row[cell].astype(np.int32), cells.col[cell].astype(np.int32), len(columns))
    arrays = CorpusArrays(len(rows), rows, rows, np.zeros_like(rows), {"term": terms})
    documents, names = (pa.array(numbers).cast(pa.string()) for numbers in (rows, columns))
    return Corpus(arrays, documents, documents, {"term": names}, Preparation(tokenizer="whitespace"))
