"""Moving between Arrow's text and NumPy's integers, and the few operations on integers that preparing is made of.

Arrow's own conversions (`pa.array`, `to_numpy`, Python scalars as arguments) import pandas, which takes longer than
preparing a mid-sized log. These go through buffers instead.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from queryzoo.cells import Column, text, texts
from queryzoo.zoo.corpus import Ids
from queryzoo.zoo.errors import QueryzooError

Mask = NDArray[np.bool_]


def to_arrow(values: NDArray) -> pa.Array:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(values: Column, missing: float = -1) -> NDArray:
    """Numbers or truth values, with `missing` for a null number and False for a null truth value."""
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.int8())) > 0
    dtype = np.dtype(str(values.type).replace("double", "float64"))
    if len(values) == 0:
        return np.empty(0, dtype)
    if values.null_count:
        values = pc.coalesce(values, to_arrow(np.array([missing], dtype))[0])
    return np.from_dlpack(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values)


def to_bytes(values: pa.Array) -> tuple[Ids, NDArray[np.uint8]]:
    """Text as the places where its values end, and their UTF-8."""
    _, offsets, data = pa.concat_arrays([values]).buffers()
    ends = np.frombuffer(offsets, np.int32, len(values) + 1) if len(values) else np.zeros(1, np.int32)
    return ends, np.frombuffer(data or b"", np.uint8, ends[-1])


def from_bytes(ends: Ids, data: NDArray[np.uint8]) -> pa.Array:
    values = pa.StringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(data))
    values.validate(full=True)
    return values


def release_memory() -> None:
    """Hand back what Arrow has freed but holds on to, which NumPy cannot reuse."""
    if pa.total_allocated_bytes() > 2**27:  # Below that, fetching it again costs more than it saves.
        pa.default_memory_pool().release_unused()


def take(values: Column, ids: NDArray) -> Column:
    return values.take(to_arrow(ids))


def find(values: Column, among: pa.Array) -> Ids:
    """Each value's first position in `among`, or -1."""
    return to_numpy(pc.index_in(values, value_set=among))


def matches(values: pa.Array, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(values, pattern))


def rewrite(values: pa.Array, where: Mask, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The values, with a costly change made only to those that need it."""
    if not where.any():
        return values
    mask = to_arrow(where)
    return pc.replace_with_mask(values, mask, change(values.filter(mask)))


class Coded(NamedTuple):
    """Text as positions in a list of distinct names, with -1 for none."""

    codes: Ids
    names: pa.Array

    def map(self, change: Callable[[pa.Array], pa.Array]) -> "Coded":
        """Change each name once. Names that become equal merge."""
        changed = encode(change(self.names))
        return Coded(lookup(changed.codes, self.codes), changed.names)

    def spelled(self) -> pa.Array:
        """The text again, with "" for none."""
        return take(pa.concat_arrays([self.names, texts([""])]), np.where(self.codes < 0, len(self.names), self.codes))


def encode(values: Column, *, ordered: bool = True) -> Coded:
    """Code text; null and "" get -1. Ordered names run from short to long, so 9 precedes 10 whatever the row order."""
    try:
        encoded = pc.dictionary_encode(values.cast(pa.string()))
    except pa.ArrowCapacityError as error:
        raise QueryzooError("A column has over 2 GB of distinct values. Use a sample of the users.") from error
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    names = chunks[-1].dictionary if chunks else texts([])
    release_memory()
    order = _short_to_long(names) if ordered else np.arange(len(names))
    order = order[to_numpy(pc.binary_length(names))[order] > 0]
    code = np.full(len(names), -1, np.int32)
    code[order] = np.arange(len(order))
    return Coded(lookup(code, to_numpy(pa.chunked_array([c.indices for c in chunks], pa.int32()))), take(names, order))


def _short_to_long(names: pa.Array) -> NDArray:
    lengths = pc.binary_length(names)
    if pc.all(pc.ascii_is_decimal(names)).as_py() and pc.max(lengths).as_py() <= 18:  # Numbers sort much faster.
        return np.argsort(10 ** to_numpy(lengths).astype(np.int64) + to_numpy(names.cast(pa.int64())))
    keys = pa.table({"length": lengths, "name": names})
    return to_numpy(pc.sort_indices(keys, [("length", "ascending"), ("name", "ascending")]))


def lookup(table: NDArray, ids: NDArray) -> NDArray:
    """`table[ids]`, where -1 stays -1."""
    return np.append(table, table.dtype.type(-1))[ids]


def positions(keep: Mask) -> Ids:
    """Each entry's position among those kept, or -1."""
    return np.where(keep, np.cumsum(keep, dtype=np.int32) - 1, np.int32(-1))


def tally(ids: Ids, size: int) -> Ids:
    """`np.bincount`, without its 64-bit copy of the ids."""
    counts = np.zeros(size, np.int32)
    np.add.at(counts, ids, np.int32(1))
    return counts


def changes(*columns: NDArray) -> Mask:
    """Where an entry differs from the one before it in any column. The first one does."""
    changed = np.ones(len(columns[0]), bool)
    changed[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return changed


def ranks(keys: NDArray) -> Ids:
    """Each key's position among the distinct keys, in ascending order."""
    order = np.argsort(keys).astype(np.int32)
    return scatter(np.cumsum(changes(keys[order]), dtype=np.int32) - 1, order)


def scatter(values: NDArray, order: NDArray) -> NDArray:
    """Undo `x[order]`."""
    result = np.empty_like(values)
    result[order] = values
    return result


def joint(*columns: NDArray) -> NDArray[np.int64]:
    """One key that sorts as these columns of ids (-1 or more) do, the first being the most significant."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        span = int(column.max(initial=0)) + 2
        if (int(key.max(initial=0)) + 1) * span >= 2**63:
            key = ranks(key).astype(np.int64)
        key *= span
        key += column
        key += 1
    return key


def firsts(groups: Ids) -> Ids:
    """Where each of the groups 0, 1, 2, ... first occurs."""
    first = np.full(groups.max(initial=-1) + 1, len(groups), np.int32)
    np.minimum.at(first, groups, np.arange(len(groups), dtype=np.int32))
    return first


class Lists(NamedTuple):
    """A list of ids for each of several owners, laid end to end."""

    owner: Ids  # Ascending.
    value: NDArray
    owners: int

    def of(self, owners: Ids) -> "Lists":
        """The lists of these owners, in this order. The owner -1 has an empty list."""
        sizes = tally(self.owner, self.owners + 1)
        starts, sizes = (np.cumsum(sizes, dtype=np.int32) - sizes)[owners], sizes[owners]
        if sizes.sum(dtype=np.int64) >= 2**31:
            raise QueryzooError("The log has more than 2.1 billion terms. Use a sample of the users.")
        source = np.repeat(starts - (np.cumsum(sizes, dtype=np.int32) - sizes), sizes)
        source += np.arange(len(source), dtype=np.int32)
        value = self.value[source]
        del source
        return Lists(np.repeat(np.arange(len(owners), dtype=np.int32), sizes), value, len(owners))


def split(values: pa.Array) -> tuple[Lists, pa.Array]:
    """What stands between each value's white space, as ids, and the words that the ids stand for."""
    parts = pc.utf8_split_whitespace(values)
    words = encode(parts.flatten())
    owner = to_numpy(pc.list_parent_indices(parts)).astype(np.int32)
    return Lists(owner[words.codes >= 0], words.codes[words.codes >= 0], len(values)), words.names


def code_points(values: pa.Array) -> Lists:
    """Each value's characters as numbers."""
    whole = pc.binary_join(pa.ListArray.from_arrays(to_arrow(np.array([0, len(values)], np.int32)), values), text(""))
    owner = np.repeat(np.arange(len(values), dtype=np.int32), to_numpy(pc.utf8_length(values)))
    return Lists(owner, np.frombuffer(whole[0].as_py().encode("utf-32-le"), "<u4"), len(values))
