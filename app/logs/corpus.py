"""A prepared log: the arrays that models see, and what their numbers stand for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import as_text, find_column, texts
from queryzoo.inference.processes import ALONE, Processes
from queryzoo.logs.columnar import Coded, Mask, changes, encode, find, joint, lookup, take, to_numpy
from queryzoo.logs.settings import Preparation
from queryzoo.zoo.corpus import Column, CorpusArrays, Ids, Measure
from queryzoo.zoo.errors import QueryzooError

__all__ = ["Corpus", "Preparation"]

OPTIONAL = {"url": "clicks", "time": "times"}  # A log may lack these, whatever a model declares.


class Origin(NamedTuple):
    """The link from a corpus back to its log. A saved model does not keep it."""

    source: pa.Table
    row_search: Ids  # For each row of `source`, its search, or -1 if it was dropped.
    given: bool  # Whether the session ids are the log's own.


@dataclass(frozen=True, repr=False)
class Corpus:
    """Sessions ready to be fitted or scored.

    `users` and `vocabularies` name the ids in `arrays`. A user whom the log does not name is called "".
    """

    arrays: CorpusArrays
    users: pa.Array
    session_ids: pa.Array
    vocabularies: Mapping[str, pa.Array]
    preparation: Preparation = field(default_factory=Preparation)
    dropped: Mapping[str, int] = field(default_factory=dict)  # Rows, by reason.
    notes: tuple[str, ...] = ()
    unknown: Mapping[str, int] = field(default_factory=dict)  # Items outside the vocabulary, by column.
    origin: Origin | None = None
    own_users: Coded | None = None
    dated: bool = True  # If not, its dates are made up, and only its times of day are real.
    simulated: bool = False  # No real person is in it.
    exported: bool = False  # Each session is one count of something that several people did.
    processes: Processes = ALONE  # Among several, this corpus has one's users alone.

    def named(self) -> Mask:
        """The users whom the log names. The others may all be one person."""
        return find(self.users, texts([""])) < 0

    def user_codes(self) -> Coded:
        """Each session's user in the log's own numbering, which `in_ids` leaves alone."""
        return self.own_users or Coded(self.arrays.session_user, self.users)

    def session_users(self) -> pa.Array:
        """The name of each session's user, whether or not a model knows it."""
        return self.user_codes().spelled()

    def with_columns(self, categories: Iterable[str] = (), numbers: Iterable[str] = ()) -> Self:
        """Add columns of the log: each search's distinct values of a category, and its mean of a number."""
        columns, measures = dict(self.arrays.columns), dict(self.arrays.measures)
        vocabularies = dict(self.vocabularies)
        for name in _missing(categories, columns):
            search, values = self._cells(name)
            codes, vocabularies[name] = encode(pc.utf8_trim_whitespace(values))
            order = np.argsort(joint(search, codes))
            order = order[changes(search[order], codes[order]) & (codes[order] >= 0)]
            columns[name] = Column(search[order], codes[order], len(vocabularies[name]))
        for name in _missing(numbers, measures):
            measures[name] = _mean_number(name, *self._cells(name))
        return replace(self, arrays=replace(self.arrays, columns=columns, measures=measures), vocabularies=vocabularies)

    def with_declared(self, categories: Iterable[str], numbers: Iterable[str]) -> Self:
        """Add the columns that a model names, and let go of the log."""
        needed = ([name for name in names if name not in OPTIONAL] for names in (categories, numbers))
        return replace(self.with_columns(*needed), origin=None)

    def has_column(self, name: str) -> bool:
        """Whether `with_columns` would find this column in the log."""
        return self.origin is not None and find_column(self.origin.source, [name]) is not None

    def in_vocabularies(self, vocabularies: Mapping[str, pa.Array]) -> Self:
        """The same sessions with these columns and their ids. Other values are left out, and counted in `unknown`."""
        columns, unknown = {}, {}
        for name, known in vocabularies.items():
            search, value, _ = self.arrays.columns.get(name, Column(np.empty(0, np.int32), np.empty(0, np.int32), 0))
            value = lookup(find(self.vocabularies.get(name, known), known), value)
            columns[name] = Column(search[value >= 0], value[value >= 0], len(known))
            unknown[name] = int((value < 0).sum())
        return replace(
            self, arrays=replace(self.arrays, columns=columns), vocabularies=dict(vocabularies), unknown=unknown
        )

    def in_ids(self, users: pa.Array, vocabularies: Mapping[str, pa.Array]) -> Self:
        """The same sessions in a model's ids. Sessions of users whom it does not know have the user -1."""
        corpus = self.with_columns(filter(self.has_column, vocabularies.keys() - {"url"})).in_vocabularies(vocabularies)
        user = np.where(self.named(), find(self.users, users), np.int32(-1))
        arrays = replace(corpus.arrays, users=len(users), session_user=lookup(user, self.arrays.session_user))
        return replace(corpus, arrays=arrays, users=users, own_users=self.user_codes())

    def extends(self, earlier: "Corpus", columns: Iterable[str]) -> bool:
        """Whether every value of these columns in an earlier corpus has the same id here."""
        pairs = [[each.vocabularies.get(name, texts([])) for each in (self, earlier)] for name in columns]
        return all(ours[: len(theirs)].equals(theirs) for ours, theirs in pairs)

    def summary(self) -> str:
        """Sizes, then what was dropped or left out."""
        arrays = self.arrays
        lines = [f"{arrays.users:,} users, {arrays.sessions:,} sessions, {arrays.searches:,} searches"]
        for name, column in arrays.columns.items():
            outside = f", {self.unknown[name]:,} more outside the vocabulary" if self.unknown.get(name) else ""
            lines.append(f"{name}: {len(column.value):,} items of {column.size:,} kinds{outside}")
        if "time" in arrays.measures and len(time := arrays.measures["time"].value):
            first, last = (np.datetime64(int(end), "s") for end in (time.min(), time.max()))
            lines.append(f"time: {first} to {last} (UTC)")
        lines += [f"Dropped {count:,} row{'s' * (count != 1)}: {why}" for why, count in self.dropped.items()]
        lines += ["The log is simulated: no real person is in it."] * self.simulated
        lines += ["Exported: each session is one count of what several people did."] * self.exported
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return f"<Corpus of {self.arrays.users:,} users and {self.arrays.sessions:,} sessions>"

    def _cells(self, name: str) -> tuple[Ids, pa.ChunkedArray]:
        """The search of each kept row, and its text in this column."""
        if self.origin is None:
            raise QueryzooError(f"This corpus no longer has its log, so {name!r} cannot be added. Prepare it again.")
        source, search = self.origin.source, self.origin.row_search
        if (column := find_column(source, [name])) is None:
            raise QueryzooError(
                f"The model needs a column {name!r}, but the log has only: {', '.join(source.column_names)}. "
                "Rename the column, or choose a model without it."
            )
        kept = np.flatnonzero(search >= 0)
        return search[kept], take(as_text(source[column]), kept)


def _missing(names: Iterable[str], present: Mapping[str, object]) -> list[str]:
    return [name for name in ([names] if isinstance(names, str) else names) if name not in present]


def _mean_number(name: str, search: Ids, cells: pa.ChunkedArray) -> Measure:
    codes, spellings = encode(pc.utf8_trim_whitespace(cells))
    try:
        numbers = np.append(to_numpy(spellings.cast(pa.float64())), np.nan)[codes]
    except pa.ArrowInvalid as error:
        raise QueryzooError(f"The column {name!r} must hold numbers such as 1234.5, or nothing. {error}") from None
    order = np.argsort(joint(search, codes))  # The same sums, whatever the order of the rows.
    order = order[np.isfinite(numbers[order])]
    counts = np.bincount(search[order])
    measured = np.flatnonzero(counts).astype(np.int32)
    return Measure(measured, np.bincount(search[order], numbers[order])[measured] / counts[measured])
