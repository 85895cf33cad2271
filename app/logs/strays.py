"""Rows of a log that are no searches: headers, units, totals and remarks."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import TOTALS, all_match, count, keep_rows, name_key, text
from queryzoo.logs.layouts import LEGENDS
from queryzoo.logs.timestamps import MISSING

FOOTER_ROWS = 4


def without_labels(table: pa.Table, columns: dict[str, str], dropped: Counter[str]) -> pa.Table:
    """Drop a first row of units, the headers that joining files leaves, and last rows of totals or remarks."""
    names = [name for name in columns.values() if pa.types.is_string(table[name].type)]
    if len(names) < 2 or not table.num_rows:  # With the query alone, such a row may be a search.
        return table
    if len(table) > 1 and _is_legend(table.slice(0, 1), columns) and table[names[-1]][0].as_py() != names[-1]:
        dropped["units or descriptions"] += 1
        table = table.slice(1)
    first, second = (pc.equal(table[name], text(name)) for name in names[-2:])
    if repeats := count(repeated := pc.and_(first, second)):
        dropped["repeated header"] += repeats
        table = keep_rows(table, pc.or_kleene(pc.invert(repeated), repeated.is_null()))
    for _ in range(FOOTER_ROWS):
        if not (table.num_rows and (reason := _footer(table, columns))):
            break
        dropped[reason] += 1
        table = table.slice(0, len(table) - 1)
    return table


def _footer(table: pa.Table, columns: Mapping[str, str]) -> str | None:
    """What the last row is, if it is no search."""
    last, query = table.slice(len(table) - 1), columns["query"]
    is_bare, leads = all(column.null_count for column in last.columns[1:]), table.column_names[0] == query
    if is_bare and leads:  # It could be a search, unless all above the last few rows have a user or a time.
        bare = count(marks := unsigned(table, columns))
        if bare > min(FOOTER_ROWS, len(table) - 1) or count(marks[-bare:]) < bare:
            return None
    # Totals have no time or no query, unless their label takes the query's place. Ids may be summed or counted.
    others = [columns["time"]] if "time" in columns else set(columns.values()) - {query}
    is_blank = last[query].null_count or all(last[name].null_count for name in others)
    if is_blank and name_key(str(last[0].to_pylist())) in TOTALS:
        return "row of totals"
    remark = r"^\p{Lu}\pL*:? [\pL\d]|^[*©] ?\w" if leads else r"^\pL+:? \pL"
    return "comment or frame" if is_bare and all_match(last[0], remark) else None


def unsigned(table: pa.Table, columns: Mapping[str, str]) -> pa.ChunkedArray:
    """The rows with neither a user nor a time."""
    names = [columns[role] for role in ("user", "time") if columns.get(role) in table.column_names]
    blank = [table[name].is_null() for name in names]
    return reduce(pc.and_, blank) if blank else pa.chunked_array([pa.nulls(len(table)).is_null()])


def _is_legend(row: pa.Table, columns: Mapping[str, str]) -> bool:
    """Whether a row has no number, and says what its columns hold. The query's cell alone proves nothing."""
    if any(pa.types.is_timestamp(column.type) and not column.null_count for column in row.columns):
        return False
    cells = {name: row[name][0].as_py() for name in row.column_names if not row[name].null_count}
    if any(re.search(r"\d", re.sub(r"(?i)iso.?8601|since 1970\S*|utc[-+]\d+", "", cell)) for cell in cells.values()):
        return False
    said = {role: cells[name] for role, name in columns.items() if name in cells}
    described = all(re.search(LEGENDS[role], cell, re.I) for role, cell in said.items())
    if "query" in said:
        return described and any(cell not in MISSING for role, cell in said.items() if role != "query")
    return described and bool(said)
