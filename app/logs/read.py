"""From files or a data frame to a `Log`."""

import glob
import logging
import os
import re
from bisect import bisect_right
from collections import Counter
from dataclasses import asdict, fields, replace
from datetime import date, timedelta
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import all_match, as_text, count, find_column, keep_rows, name_key, text, tidy, without
from queryzoo.logs import ubi
from queryzoo.logs.layouts import DATE_NAMES, FLOAT_ID, ID_ROLES, LAYOUTS, USUAL_NAMES
from queryzoo.logs.log import Log, ReadOptions
from queryzoo.logs.shares import Share, Sieve
from queryzoo.logs.timestamps import MISSING, TIME_OF_DAY, TimeError, parse_times
from queryzoo.tables import FORMATS, EncodingError, Loaded, first_line, from_frame, load_table
from queryzoo.zoo.errors import QueryzooError

LOG_FORMATS = (*FORMATS, *LAYOUTS, "ubi")
UNDATED = "The log has times of day only. Each file counts as one day, starting from 2000-01-01."


class Part(NamedTuple):
    """One input, and the public layout that it follows, if any."""

    name: str
    loaded: Loaded
    layout: str | None = None


def read_log(source: Any, *, share: tuple[int, int] = (0, 1), **options: str | None) -> Log:
    """Read a query log from a path, a glob, a list of those, or a data frame (pandas, Polars or Arrow).

    The format and the columns are found out, and only the query is required. The options are the fields of
    `ReadOptions`: `format`, `encoding`, `user_column`, `query_column`, `time_column`, `url_column`,
    `session_column`, `time_format` and `timezone`.

    `share=(index, count)` keeps only the users that fall to one of `count` processes, by a hash of their ids.
    """
    known = [field.name for field in fields(ReadOptions)]
    if unknown := sorted(options.keys() - known):
        raise QueryzooError(f"read_log has no option {unknown[0]!r}. It has {', '.join(known)}.")
    if len(share) != 2 or share[0] not in range(share[1]):
        raise QueryzooError(f"A share is (index, count), with an index from 0 to count - 1, and not {share}.")
    return _read(source, ReadOptions(**options), {}, Share(*share) if share[1] > 1 else None)


def read_like(source: Any, earlier: ReadOptions, **options: str) -> Log:
    """Read a later log with the options of an earlier one, where it needs them and no others are given."""
    saved = {name: value for name, value in asdict(earlier).items() if value is not None and name not in options}
    columns = {name: saved.pop(name) for name in list(saved) if name.endswith("_column")}
    if "timezone" in saved:
        options["timezone"] = saved.pop("timezone")
    try:  # An old encoding would garble a UTF-8 file without failing, so a file first speaks for itself.
        return _read(source, ReadOptions(**options), columns)
    except QueryzooError:
        if not saved:
            raise
        return _read(source, ReadOptions(**saved, **options), columns)


def _read(source: Any, given: ReadOptions, earlier_columns: dict[str, str], share: Share | None = None) -> Log:
    format = given.format and given.format.lower()
    if format not in (None, *LOG_FORMATS):
        raise QueryzooError(f"There is no format {given.format!r}. Choose from {', '.join(LOG_FORMATS)}.")
    if _is_frame(source):
        parts = [Part("the data frame", Loaded(from_frame(source), "a table", {}))]
    else:
        parts = _load_all(expand(source), format, replace(given, **earlier_columns), share)
    for option, name in earlier_columns.items():
        if find_column(parts[0].loaded.table, [name]):
            given = replace(given, **{option: name})
        else:
            logging.getLogger(__name__).info(f"Unlike the model's log, {parts[0].name} has no column {name!r}.")
    log = _interpret(parts, format, given)
    return share.of(log) if share else log


def expand(source: Any) -> list[Path]:
    """The files that a source stands for, each once, with a glob's in the order of their names."""
    if _is_frame(source):
        return []
    patterns = source if isinstance(source, list | tuple) else [source]
    if not patterns or not all(isinstance(pattern, str | os.PathLike) for pattern in patterns):
        raise QueryzooError("A log is a path, a glob, a list of those, or a data frame.")
    files: dict[Path, Path] = {}
    for pattern in map(os.path.expanduser, patterns):
        if os.path.isdir(pattern):
            raise QueryzooError(f"{pattern} is a folder. Name its files, as in '{os.path.join(pattern, '*.csv')}'.")
        if os.path.exists(pattern) and not os.path.isfile(pattern):
            raise QueryzooError(f"{pattern} is a pipe or a device. Save the log to a file, gzipped if you like.")
        names = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        if not (paths := [path for path in map(Path, names) if path.is_file()]):
            raise QueryzooError(f"There is no file {pattern}. Check its name and folder.")
        for path in paths:
            files.setdefault(path.resolve(), path)
    return list(files.values())


def _is_frame(source: Any) -> bool:
    return hasattr(source, "__arrow_c_stream__")


def _load_all(paths: list[Path], format: str | None, options: ReadOptions, share: Share | None) -> list[Part]:
    if share is None:
        return [_load(path, format, options) for path in paths]
    sieves = [Sieve(share, partial(_find_columns, options=options, where=str(path))) for path in paths]
    parts = [_load(path, format, options, sieve) for path, sieve in zip(paths, sieves, strict=True)]
    if _is_ubi(parts, format):  # A click's user is known only after the join.
        return _load_all(paths, format, options, None)
    for place, (path, sieve) in enumerate(zip(paths, sieves, strict=True)):
        columns = sieve.find_columns(parts[place].loaded.table)
        if sieve.columns not in (None, columns):  # A column had no values in the first batch.
            parts[place] = _load(path, format, options, replace(sieve, columns=columns))
    return parts


def _is_ubi(parts: list[Part], format: str | None) -> bool:
    return format == "ubi" or ubi.is_ubi({name for part in parts for name in part.loaded.table.column_names})


def _load(path: Path, format: str | None, options: ReadOptions, sieve: Sieve | None = None) -> Part:
    encoding = options.encoding
    try:
        line = first_line(path, encoding)
    except EncodingError:
        if encoding or format not in LAYOUTS or not (encoding := LAYOUTS[format].encoding):
            raise
        line = first_line(path, encoding)
    named = [name for role in USUAL_NAMES if (name := getattr(options, f"{role}_column"))]
    expected = [*named, *(name for names in USUAL_NAMES.values() for name in names)]
    layout = next((name for name, layout in LAYOUTS.items() if re.match(layout.first_line, line)), None)
    if format in LAYOUTS and not set(map(name_key, expected)).intersection(map(name_key, re.split("[\t,;]", line))):
        layout = format
    names = LAYOUTS[layout].names if layout else ()
    table_format = format if format in FORMATS else None
    loaded = load_table(path, format=table_format, encoding=encoding, expected=expected, names=names, sieve=sieve)
    return Part(str(path), loaded._replace(layout=f"the {layout} layout") if layout else loaded, layout)


def _interpret(parts: list[Part], format: str | None, options: ReadOptions) -> Log:
    notes = [f"Read {part.name} as {part.loaded.layout}." for part in parts]
    dropped = sum((Counter(part.loaded.dropped) for part in parts), Counter())
    is_ubi = _is_ubi(parts, format)
    columns: dict[str, str] = {}
    tables = []
    for part in parts:
        table = part.loaded.table
        if not is_ubi:
            found = _find_columns(table, options, part.name)
            table = _without_labels(table, found, dropped)
            columns = found | columns  # Later files take the first one's names.
            renamed = {name: columns[role] for role, name in found.items() if columns[role] not in table.column_names}
            table = table.rename_columns([renamed.get(name, name) for name in table.column_names])
        tables.append(table)
    source = _concatenate(tables)
    if is_ubi:
        if not options.query_column and "user_query" not in source.column_names:
            raise QueryzooError(f"{parts[0].name} has no user_query. Give the file of UBI queries as well.")
        columns = _find_columns(source, options, parts[0].name, ubi.NAMES)
    if not source.num_rows:
        raise QueryzooError(f"There are no rows in {', '.join(part.name for part in parts)}. Export the log again.")

    cells = {role: source[name] if role == "time" else as_text(source[name]) for role, name in columns.items()}
    layouts = {part.layout for part in parts}
    if "sogou" in layouts:
        cells["query"] = tidy(pc.replace_substring_regex(cells["query"], r"^\[(.*)\]$", r"\1"))
    if "url" in cells:
        cells["url"] = without(cells["url"], MISSING)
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
    caveats = [note for note in notes if note == UNDATED]
    if "session" not in columns and (unused := find_column(source, USUAL_NAMES["session"])):
        notes.append(f"The column {unused!r} is not used. To take sessions from it, add --session-column {unused!r}.")
        caveats.append(notes[-1])
    return Log(rows, source, options, columns, dict(+dropped), tuple(notes), tuple(caveats))


def _find_columns(
    table: pa.Table, options: ReadOptions, where: str, usual: dict[str, tuple[str, ...]] = USUAL_NAMES
) -> dict[str, str]:
    """For each role, the column that the user named, or else one with a usual name."""
    named = {role: name for role in USUAL_NAMES if (name := getattr(options, f"{role}_column"))}
    chosen = {role: find_column(table, [name]) for role, name in named.items()}
    free = table.drop_columns(list(set(filter(None, chosen.values()))))
    # A column without values gives way to one with a less usual name.
    filled = free.select([name for name in free.column_names if free[name].null_count < len(free)])
    columns = {}
    for role, names in usual.items():
        if role in named:
            found = chosen[role]
        else:
            found = None if role == "session" else find_column(filled, names)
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


def _without_labels(table: pa.Table, columns: dict[str, str], dropped: Counter[str]) -> pa.Table:
    """Drop the headers that joining files leaves among the rows, and a last row of totals."""
    names = [name for name in columns.values() if pa.types.is_string(table[name].type)]
    if len(names) < 2 or not table.num_rows:  # With the query alone, such a row may be a search.
        return table
    first, second = (pc.equal(table[name], text(name)) for name in names[-2:])
    if repeats := count(repeated := pc.and_(first, second)):
        dropped["repeated header"] += repeats
        table = keep_rows(table, pc.or_kleene(pc.invert(repeated), repeated.is_null()))
    # Such a row has no query or, where its label takes the query's place, no time. Numeric ids may be summed.
    last, query = table.slice(max(0, len(table) - 1)), columns["query"]
    others = [columns["time"]] if "time" in columns else set(names) - {query}
    is_blank = all(last[name].null_count for name in (others if table.column_names[0] == query else [query]))
    if is_blank and name_key(str(last[0].to_pylist())) in ("total", "totals", "grandtotal", "sum"):
        dropped["row of totals"] += 1
        table = table.slice(0, len(table) - 1)
    return table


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
