"""Columns as text, and their names.

pyarrow imports pandas, which is slow, whenever it converts a Python value. `texts` and `text` get round that.
"""

import re
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Column: TypeAlias = pa.Array | pa.ChunkedArray
NULL = pa.nulls(1, pa.string())[0]
TOTALS = ("total", "totals", "grandtotal", "sum")  # As `name_key` spells them.


def texts(values: Iterable[str]) -> pa.Array:
    encoded = list(map(str.encode, values))
    offsets = array("i", accumulate(map(len, encoded), initial=0))
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def text(value: str) -> pa.Scalar:
    return texts([value])[0]


def count(mask: Column) -> int:
    return pc.sum(mask).as_py() or 0


def all_match(column: Column, pattern: str) -> bool:
    """Whether a column of text has values, and they all match. The first few settle most cases."""
    if not pa.types.is_string(column.type):
        return False
    start = pc.match_substring_regex(column[:100], pattern)
    return pc.all(start, min_count=0).as_py() and bool(pc.all(pc.match_substring_regex(column, pattern)).as_py())


def without(column: Column, values: Iterable[str]) -> Column:
    """Turn `values` into nulls. A column that has none of them is not copied."""
    found = pc.is_in(column, texts(values))
    return pc.if_else(found, NULL, column) if count(found) else column


def keep_rows(table: pa.Table, mask: pa.ChunkedArray) -> pa.Table:
    """Filter a table, copying only the batches that lose a row."""
    batches = table.add_column(0, "", mask).to_batches()
    kept = [batch if batch[0].true_count == len(batch) else batch.filter(batch[0]) for batch in batches]
    return pa.Table.from_batches([batch.remove_column(0) for batch in kept], table.schema)


def tidy(column: Column) -> Column:
    """Trim the cells, and make empty ones null."""
    trimmed = pc.utf8_trim_whitespace(column)
    filled = pc.binary_length(trimmed).cast(pa.bool_())
    return trimmed if pc.all(filled).as_py() else pc.if_else(filled, trimmed, NULL)


def as_text(column: Column) -> Column:
    """Spell any column as text: times in ISO 8601 and UTC, whole numbers without a point, nested values as JSON."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return column.cast(pa.dictionary(kind.index_type, pa.string())).cast(pa.string())
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        sql = f"SELECT {'to_json(cell)' if pa.types.is_nested(kind) else 'cell'}::VARCHAR FROM cells"
        return query_arrow(sql, cells=pa.table({"cell": column}))[0].combine_chunks()
    if pa.types.is_timestamp(kind):
        spelled = column.cast(pa.timestamp("us"), safe=False).cast(pa.string())
        spelled = pc.replace_substring(pc.replace_substring(spelled, ".000000", ""), " ", "T")
        return pc.binary_join_element_wise(spelled, text("Z"), text(""))
    if pa.types.is_floating(kind):
        # pandas keeps integers with gaps as floats, and long ones would be spelled with an exponent.
        whole = column.cast(pa.int64(), safe=False)
        exact = pc.equal(whole.cast(kind, safe=False), column)
        return without(pc.if_else(exact, whole.cast(pa.string()), column.cast(pa.string())), ["nan"])
    return column.cast(pa.string())


def query_arrow(sql: str, parameters: Sequence[Any] = (), **tables: pa.Table) -> pa.Table:
    """Run SQL over Arrow tables, in UTC whatever the machine's zone."""
    import duckdb

    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        for name, table in tables.items():
            database.register(name, table)
        return pa.table(database.sql(sql, params=parameters))


def name_key(name: str) -> str:
    """What is left of a column's name without letter case, spaces, punctuation and a unit in brackets."""
    return re.sub(r"(?<=\w)\s*[(\[].*[)\]]\s*$|[\W_]", "", name.casefold())


def find_column(table: pa.Table, usual_names: Iterable[str]) -> str | None:
    """The table's name for the first of `usual_names` that it has, however it spells it."""
    spellings = {name_key(name): name for name in reversed(table.column_names)}
    for name in usual_names:
        if found := name if name in table.column_names else spellings.get(name_key(name)):
            return found
    return None


def distinct_names(header: Sequence[str]) -> list[str]:
    """Give a blank or repeated column name its position."""
    names: dict[str, None] = {}
    for position, name in enumerate(map(str.strip, header), 1):
        while not name or name in names:
            name = f"{name or 'column'}_{position}"
        names[name] = None
    return list(names)


def find_first_row(rows: Sequence[Sequence[str]]) -> int:
    """Where a table with no header starts. A title fills one cell."""
    return next((place for place, row in enumerate(rows) if sum(bool(cell.strip()) for cell in row) > 1), 0)


def find_header(rows: Sequence[Sequence[str]], expected: Iterable[str]) -> tuple[int, int]:
    """How many `expected` names the header has, and its place among the first rows, which may be titles."""
    keys = set(map(name_key, expected)) - {""}
    found = [len(keys.intersection(map(name_key, row))) for row in rows]
    for place, row in enumerate(rows):
        # One familiar word far down or beside a number is somebody's query.
        if place and found[place] == 1 and (place > 5 or any(cell.strip()[:1].isdigit() for cell in row)):
            found[place] = 0
    if any(found):
        return max(found), found.index(max(found))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return 0, next((place for place, cells in enumerate(filled) if 2 * cells > max(filled)), 0)
