"""Dealing a log's users out among processes that all read the same files."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import as_text, find_column, keep_rows, text, texts
from queryzoo.logs.columnar import Mask, encode, find, lookup, take, to_arrow, to_numpy
from queryzoo.logs.interpret import find_columns, looks_like
from queryzoo.logs.layouts import DATE_NAMES, FLOAT_ID, ID_ROLES, VAGUE_NAMES
from queryzoo.logs.log import Log, ReadOptions
from queryzoo.logs.rows import is_somebody
from queryzoo.logs.strays import FOOTER_ROWS, unsigned
from queryzoo.logs.terms import normalise
from queryzoo.logs.timestamps import MISSING, clues
from queryzoo.zoo.errors import QueryzooError


class Share(NamedTuple):
    number: int
    among: int

    def owns(self, table: pa.Table, columns: Mapping[str, str]) -> Mask:
        """A row goes by its user, or else its session id, or else its query, as `sort_rows` groups them."""
        owner = np.full(len(table), -1)
        for role in ("user", "session", "query"):
            if columns.get(role) in table.column_names and len(rest := np.flatnonzero(owner < 0)):
                cells = table[columns[role]]
                codes, names = encode(as_text(cells if len(rest) == len(table) else take(cells, rest)), ordered=False)
                owner[rest] = lookup(np.where(_is_real(names, role), self._deal(_key(names, role)), -1), codes)
        return owner.clip(0) == self.number

    def _deal(self, keys: pa.Array) -> np.ndarray:
        checksums = np.fromiter(map(zlib.crc32, keys.cast(pa.binary()).to_pylist()), np.uint32, len(keys))
        # A checksum is linear in the digits of an id. Fibonacci hashing breaks the pattern.
        return (checksums * np.uint32(0x9E3779B1)).astype(np.int64) * self.among >> 32

    def of(self, log: Log) -> Log:
        """This share's rows. The first share accounts for the lines that hold no row."""
        own = pa.chunked_array([to_arrow(self.owns(log.rows, {role: role for role in log.columns}))])
        dropped = {} if self.number else log.dropped
        return replace(log, rows=keep_rows(log.rows, own), source=keep_rows(log.source, own), dropped=dropped)


def _is_real(names: pa.Array, role: str) -> Mask | bool:
    """Whether each name stands for a user or a session, and not for none. Every query is real."""
    if role == "query":
        return True
    return is_somebody(names) if role == "user" else find(names, texts(MISSING)) < 0


def _key(names: pa.Array, role: str) -> pa.Array:
    """The same for a cell as the file spells it and as the log does."""
    if role == "query":
        return normalise(pc.replace_substring_regex(names, r"^[\[\pZ\s]+|[\]\pZ\s]+$", ""))
    return pc.replace_substring_regex(names, FLOAT_ID, r"\1")


@dataclass
class Sieve:
    """Thins a file, batch by batch, to a share's rows and the few others that settle how the file is read.

    With those, each share understands the file as a reader of all of it does. `Share.of` removes them afterwards.
    """

    share: Share
    options: ReadOptions
    columns: dict[str, str] | None = None  # Unless given, they are judged by the first batch.

    def __call__(self, batch: pa.Table) -> pa.Table:
        end = FOOTER_ROWS + 1  # A file may start with units, and end in a footer and a header.
        if len(batch) <= end + 1:
            return batch
        try:
            self.columns = self.columns or find_columns(batch, self.options, "")
        except QueryzooError:  # Later records may have the field.
            return batch
        own = self.share.owns(batch, self.columns)[1:-end]
        middle, place = batch[1:-end], np.arange(len(batch))
        first, last = (batch.filter(to_arrow(rows)) for rows in (place == 0, place >= len(batch) - end))
        others = _telling(middle, self.columns) & ~own
        # In separate chunks, so that removing the others' rows copies nothing.
        return pa.concat_tables([first, middle.filter(to_arrow(others)), middle.filter(to_arrow(own)), last])


def _telling(batch: pa.Table, columns: Mapping[str, str]) -> Mask:
    """The rows that may be headers, and the first to show each trait that reading goes by."""
    cells = {role: batch[name] for role, name in columns.items() if name in batch.column_names}
    spelled = {role: column for role, column in cells.items() if pa.types.is_string(column.type)}
    labels = np.zeros(len(batch), bool)
    for role, column in spelled.items():
        labels |= to_numpy(pc.equal(column, text(columns[role])))
    traits = [column.is_valid() for column in batch.columns]
    traits.append(unsigned(batch, columns))
    for role, names in VAGUE_NAMES.items():
        traits += [looks_like(batch[found], role) for name in names if (found := find_column(batch, [name]))]
    for role in spelled.keys() & ID_ROLES:
        ids = spelled[role]
        traits.append(floats := pc.ends_with(ids, ".0"))
        other = pc.invert(pc.match_substring_regex(ids, FLOAT_ID) if pc.any(floats).as_py() else floats)
        traits += [other, pc.and_not(other, pc.is_in(ids, texts(MISSING)))]
    if "time" in spelled:
        traits += clues(spelled["time"])
        if (date := find_column(batch, DATE_NAMES)) and pa.types.is_string(batch[date].type):
            traits += [pc.and_(clue, spelled["time"].is_valid()) for clue in clues(batch[date])]
    telling = labels.copy()
    for trait in traits:
        telling[np.flatnonzero(to_numpy(trait) & ~labels)[:1]] = True
    return telling
