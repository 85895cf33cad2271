"""A query log as it was read, before sessions and terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say for itself. A saved model keeps these, for later logs that need them."""

    format: str | None = None
    encoding: str | None = None
    user_column: str | None = None
    query_column: str | None = None
    time_column: str | None = None
    url_column: str | None = None
    session_column: str | None = None
    time_format: str | None = None
    timezone: str | None = None

    def named_columns(self) -> dict[str, str]:
        """The columns that the user chose, by role."""
        given = vars(self).items()
        return {key.removesuffix("_column"): name for key, name in given if name and key.endswith("_column")}


@dataclass(frozen=True)
class Log:
    """Every row of the input, in input order.

    `rows` has `query`, and those of `user`, `time`, `url` and `session` that the log has. `time` is a timestamp in
    microseconds (UTC) and the rest are text; an empty cell is null. `source` has the same rows as the input spelled
    them, with all its columns.
    """

    rows: pa.Table
    source: pa.Table
    options: ReadOptions = ReadOptions()
    columns: Mapping[str, str] = field(default_factory=dict)  # For each column of `rows`, its name in `source`.
    dropped: Mapping[str, int] = field(default_factory=dict)  # Lines that hold no row, by reason.
    notes: tuple[str, ...] = ()  # What was understood: format, separator, spelling of times.
    caveats: tuple[str, ...] = ()  # Those of the notes that a fit repeats.
    dated: bool = True  # If not, it has times of day only, on made-up dates.

    def __len__(self) -> int:
        return self.rows.num_rows
