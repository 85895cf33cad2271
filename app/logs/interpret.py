"""From tables of text to a `Log`: which column is which, and what the cells mean."""

from bisect import bisect_right
from collections import Counter
from datetime import date, timedelta
from itertools import accumulate, pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import all_match, as_text, count, find_column, name_key, query_arrow, text, tidy, without
from queryzoo.logs import ubi
from queryzoo.logs.layouts import DATE_NAMES, FLOAT_ID, ID_ROLES, LAYOUTS, LOOKS, USUAL_NAMES, VAGUE_NAMES
from queryzoo.logs.log import Log, ReadOptions
from queryzoo.logs.strays import without_labels
from queryzoo.logs.timestamps import MISSING, TIME_OF_DAY, TimeError, parse_times
from queryzoo.tables import Loaded
from queryzoo.zoo.errors import QueryzooError

UNDATED = "The log has times of day only. Each file counts as one day, starting from 2000-01-01."


class Part(NamedTuple):
    """One input, and the public layout that it follows, if any."""

    name: str
    loaded: Loaded
    layout: str | None = None


def interpret(parts: list[Part], format: str | None, options: ReadOptions) -> Log:
    notes = [f"Read {part.name} as {part.loaded.layout}." for part in parts]
    dropped = sum((part.loaded.dropped for part in parts), Counter())
    is_ubi = holds_ubi(parts, format)
    columns: dict[str, str] = {}
    tables = []
    for part in parts:
        table = part.loaded.table
        if not is_ubi:
            found = find_columns(table, options, part.name)
            table = without_labels(table, found, dropped)
            columns = found | columns  # Later files take the first one's names.
            renamed = {name: columns[role] for role, name in found.items() if columns[role] not in table.column_names}
            table = table.rename_columns([renamed.get(name, name) for name in table.column_names])
        tables.append(table)
    source = _concatenate(tables)
    if is_ubi:
        if not options.query_column and "user_query" not in source.column_names:
            raise QueryzooError(f"{parts[0].name} has no user_query. Give the file of UBI queries as well.")
        columns = find_columns(source, options, parts[0].name, ubi.NAMES)
    if not source.num_rows:
        raise QueryzooError(f"There are no rows in {', '.join(part.name for part in parts)}. Export the log again.")

    cells = {role: source[name] if role == "time" else as_text(source[name]) for role, name in columns.items()}
    layouts = {part.layout for part in parts}
    if "sogou" in layouts:
        cells["query"] = tidy(pc.replace_substring_regex(cells["query"], r"^\[(.*)\]$", r"\1"))
    for role in cells.keys() & {"url", "session"}:
        cells[role] = without(cells[role], MISSING)
    for role in cells.keys() & ID_ROLES:
        if all_match(cells[role], FLOAT_ID):
            cells[role] = pc.utf8_slice_codeunits(cells[role], 0, -2)
    if "time" in cells:
        ends = list(accumulate(map(len, tables)))
        layout = LAYOUTS.get(layouts.pop() or "") if len(layouts) == 1 else None
        time_format = options.time_format or (layout.time_format if layout else None)
        spelled = cells["time"] if time_format and "%" in time_format else _dated(cells["time"], source, ends, notes)
        try:
            cells["time"], spelling = parse_times(spelled, time_format, options.timezone)
        except TimeError as error:
            part, value = parts[bisect_right(ends, error.row)], spelled[error.row].as_py()[:80]
            raise QueryzooError(f"In {part.name}, {value!r} in the column {columns['time']!r} {error}") from error
        notes.append(f"Times are {spelling}; those that name no zone are in {options.timezone or 'UTC'}.")
    rows = pa.table(cells)
    if is_ubi:
        rows, source, left_out = ubi.join_clicks(rows, source, columns)
        dropped.update(left_out)
        notes.append("Joined User Behavior Insights queries and clicks by query_id.")
    if "url" in columns:
        rows, source = _each_click(rows, source, columns["url"], options.url_column)
    caveats = [note for note in notes if note == UNDATED]
    for role, use in {"time": "times", "url": "clicks", "session": "sessions"}.items():
        if role not in columns and (unused := _unused_column(source.drop_columns(list({*columns.values()})), role)):
            notes.append(f"The column {unused!r} is not used. To take {use} from it, add --{role}-column {unused!r}.")
            caveats.append(notes[-1])
    return Log(rows, source, options, columns, dict(+dropped), tuple(notes), tuple(caveats), UNDATED not in notes)


def _unused_column(table: pa.Table, role: str) -> str | None:
    """A column that could have this role, going by its first values, or for sessions by its name."""
    if role == "session":
        return find_column(table, USUAL_NAMES[role])
    for name in table.column_names:
        if 2 * count(looks_like(start := table[name][:1000], role)) > len(start) - start.null_count:
            return name
    return None


def looks_like(column: pa.ChunkedArray, role: str) -> pa.ChunkedArray:
    if pa.types.is_string(column.type):
        return pc.match_substring_regex(column, LOOKS[role])
    return column.is_valid() if role == "time" else pc.and_(column.is_valid(), column.is_null())


def named_column(table: pa.Table, name: str) -> str | None:
    """The column of this name, or for `clicks.target` the column of lists whose objects may have that field."""
    if found := find_column(table, [name]):
        return found
    parent = find_column(table, [name.rpartition(".")[0]]) if "." in name else None
    return parent if parent and count(pc.starts_with(as_text(table[parent]), "[")) else None


def find_columns(
    table: pa.Table, options: ReadOptions, where: str, usual: dict[str, tuple[str, ...]] = USUAL_NAMES
) -> dict[str, str]:
    """For each role, the column that the user named, or else one with a usual name."""
    named = options.named_columns()
    chosen = {role: named_column(table, name) for role, name in named.items()}
    free = table.drop_columns(list(set(filter(None, chosen.values()))))
    # A column without values gives way to one with a less usual name.
    filled = free.select([name for name in free.column_names if free[name].null_count < len(free)])
    columns: dict[str, str] = {}
    for role, names in usual.items():
        if role in named:
            found = chosen[role]
        else:
            found = None if role == "session" else _usual_column(filled, role, names, columns.get("query", ""))
            found = found or (find_column(free, names) if role == "query" else None)
        if found:
            columns[role] = found
        elif role in named or role == "query":
            missing = f"no column {named[role]!r}" if role in named else "no column with a usual name for the query"
            raise QueryzooError(
                f"There is {missing} in {where}. Its columns are {', '.join(map(repr, table.column_names))[:500]}. "
                f"Name the right one with --{role}-column, or add a header row if it has none."
            )
    return columns


def _usual_column(table: pa.Table, role: str, names: tuple[str, ...], query: str) -> str | None:
    """The column with the best of these names, or else a nested field with it."""
    # Elsewhere than beside the query, a nested URL is more often the page that the searcher was on.
    nested = [query] if role == "url" else table.column_names
    parents = dict.fromkeys(name[: name.rfind(".") + 1] for name in ["", *nested])
    mongo = ("", ".$oid", ".$date")
    spellings = [parent + name + wrapper for parent in parents for wrapper in mongo for name in names]
    rest = table
    while (found := find_column(rest, spellings)) and role == "time" and _is_duration(rest[found]):
        rest = rest.drop_columns(found)
    vague = (find_column(table, [name]) for name in VAGUE_NAMES.get(role, ()))
    fitting = (name for name in vague if name and count(looks_like(table[name], role)))
    return found or next(fitting, None) or find_column(table, names)


def _is_duration(times: pa.ChunkedArray) -> bool:
    """Times such as 0.25 or 38 are how long the searches took, if another column tells when they were made."""
    return all_match(times, r"^-?\d{1,7}([.,]\d+)?$") and all_match(times.drop_null()[:1], r"^\d{1,4}([.,]|$)")


def _each_click(rows: pa.Table, source: pa.Table, column: str, named: str | None) -> tuple[pa.Table, pa.Table]:
    """Give a search whose clicks are a list a row for each."""
    if not count(pc.starts_with(rows["url"], "[")):
        return rows, source
    sql = "SELECT CASE WHEN url = '[]' THEN [NULL] ELSE coalesce(try_cast(url AS VARCHAR[]), [url]) END FROM clicks"
    clicks = query_arrow(sql, clicks=rows.select(["url"]))[0]
    row, urls = pc.list_parent_indices(clicks), pc.list_flatten(clicks)
    if count(pc.starts_with(urls, "{")):
        is_field = named and name_key(named) != name_key(column)
        urls = _clicked(urls, column, [named.rpartition(".")[2]] if named and is_field else [*USUAL_NAMES["url"], "id"])
    return rows.take(row).drop_columns("url").append_column("url", urls), source.take(row)


def _clicked(clicks: pa.ChunkedArray, column: str, fields: list[str]) -> pa.ChunkedArray:
    """Of each click that is an object, the first of these fields that it has."""
    sql = """
        WITH objects AS (  -- pandas saves them with Python's quotes.
            SELECT click, coalesce(try_cast(click AS JSON), try_cast(replace(click, '''', '"') AS JSON)) AS object
            FROM clicks
        ), keyed AS (
            SELECT *, list_transform(json_keys(object), lambda key: regexp_replace(lower(key), '[^\\pL\\pN]', '', 'g'))
                AS keys FROM objects
        ), chosen AS (
            SELECT *, list_position(keys, list_filter(?, lambda name: list_contains(keys, name))[1]) AS place FROM keyed
        )
        SELECT if(json_type(object) = 'OBJECT', json_extract_string(object, '$.*')[place], click),
            json_type(object) = 'OBJECT' AND keys <> [] AND place IS NULL
        FROM chosen"""
    urls, unclear = query_arrow(sql, [list(map(name_key, fields))], clicks=pa.table({"click": clicks})).columns
    if count(unclear):
        raise QueryzooError(
            f"Cannot tell what was clicked in {clicks.filter(unclear)[0].as_py()[:200]!r}. "
            f"Name the field that holds the URL or item id, as in --url-column {column + '.FIELD'!r}."
        )
    return without(urls, ["", *MISSING])


def _concatenate(tables: list[pa.Table]) -> pa.Table:
    try:
        return pa.concat_tables(tables, promote_options="default")
    except pa.ArrowTypeError:  # One file stores its times as times, and another as text.
        return _concatenate([pa.table([_spelled(column) for column in t.columns], t.column_names) for t in tables])


def _spelled(column: pa.ChunkedArray) -> pa.ChunkedArray:
    is_local = pa.types.is_timestamp(column.type) and not column.type.tz
    return column.cast(pa.string()) if is_local else as_text(column)


def _dated(times: pa.ChunkedArray, source: pa.Table, ends: list[int], notes: list[str]) -> pa.ChunkedArray:
    """Put times of day on the dates of another column, or failing that on one day for each file."""
    if not all_match(times, TIME_OF_DAY):
        return times
    if name := find_column(source, DATE_NAMES):
        notes.append(f"Dates come from the column {name!r}.")
        dates = pc.replace_substring_regex(_spelled(source[name]), r"[ T]00:00:00.*", "")
    else:
        notes.append(UNDATED)
        days = (str(date(2000, 1, 1) + timedelta(day)) for day in range(len(ends)))
        spans = pairwise([0, *ends])
        dates = pa.chunked_array([pa.repeat(text(day), b - a) for day, (a, b) in zip(days, spans, strict=True)])
    return pc.binary_join_element_wise(dates, times, text(" "))


def holds_ubi(parts: list[Part], format: str | None) -> bool:
    return format == "ubi" or ubi.is_ubi({name for part in parts for name in part.loaded.table.column_names})
