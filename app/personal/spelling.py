"""Queries in order of spelling, so that a prefix is a range."""

from bisect import bisect_left, bisect_right

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import texts
from queryzoo.inference.suggestions import LETTERS, Span, Spelling
from queryzoo.logs.columnar import code_points, take, to_numpy
from queryzoo.logs.terms import normalise


def spelling_of(queries: pa.Array) -> Spelling:
    """What the core needs to know of a vocabulary's spelling."""
    return Prefixes(queries).spelling


class Prefixes:
    """Finds the queries that begin with some text, whatever its letter case, width and spacing."""

    def __init__(self, queries: pa.Array) -> None:
        folded = normalise(queries)
        order = to_numpy(pc.sort_indices(folded)).astype(np.int32)
        self._queries, self._sorted = queries, take(folded, order)
        initials = pc.utf8_rpad(pc.utf8_slice_codeunits(self._sorted, 0, LETTERS), LETTERS, "\0")
        self.spelling = Spelling(order, code_points(initials).value.reshape(-1, LETTERS))

    def span(self, typed: str) -> Span:
        prefix = normalise(texts([typed]))[0].as_py()
        prefix += " " * bool(prefix and typed[-1].isspace())  # The word is finished.

        def start(query: pa.Scalar) -> str:
            return query.as_py()[: len(prefix)]

        return bisect_left(self._sorted, prefix, key=start), bisect_right(self._sorted, prefix, key=start)

    def find(self, query: str) -> int:
        """The id of a whole query, or -1. Of those that differ in letter case only, its own spelling comes first."""
        folded = normalise(texts([query]))[0].as_py()
        first, last = (
            side(self._sorted, folded, key=lambda each: each.as_py()) for side in (bisect_left, bisect_right)
        )
        alike = self.spelling.order[first:last].tolist()
        return max(alike, key=lambda each: self._queries[each].as_py() == query, default=-1)
