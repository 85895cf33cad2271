"""From files or a data frame to a `Log`."""

import glob
import logging
import os
import re
from collections import Counter
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from queryzoo.cells import name_key
from queryzoo.limits import Budget
from queryzoo.logs.interpret import Part, find_columns, holds_ubi, interpret, named_column
from queryzoo.logs.layouts import LAYOUTS, USUAL_NAMES
from queryzoo.logs.log import Log, ReadOptions
from queryzoo.logs.shares import Share, Sieve
from queryzoo.streams import EncodingError, first_line
from queryzoo.tables import FORMATS, Loaded, from_frame, load_table
from queryzoo.zoo.errors import QueryzooError

LOG_FORMATS = (*FORMATS, *LAYOUTS, "ubi")
PREPARING = 90  # The fewest bytes that preparing a log adds to each row at its peak.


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
        parts = [Part("the data frame", Loaded(from_frame(source), "a table", Counter()))]
    else:
        parts = _load_all(expand(source), format, replace(given, **earlier_columns), share)
    for option, name in earlier_columns.items():
        if named_column(parts[0].loaded.table, name):
            given = replace(given, **{option: name})
        else:
            logging.getLogger(__name__).info(f"Unlike the model's log, {parts[0].name} has no column {name!r}.")
    log = interpret(parts, format, given)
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
    budget = Budget(PREPARING)
    if share is None:
        return [_load(path, format, options, budget) for path in paths]
    sieves = [Sieve(share, options) for _ in paths]
    parts = [_load(path, format, options, budget, sieve) for path, sieve in zip(paths, sieves, strict=True)]
    if holds_ubi(parts, format):  # A click's user is known only after the join.
        return _load_all(paths, format, options, None)
    for place, (path, sieve) in enumerate(zip(paths, sieves, strict=True)):
        columns = find_columns(parts[place].loaded.table, options, str(path))
        if sieve.columns not in (None, columns):  # A column had no values in the first batch.
            parts[place] = _load(path, format, options, Budget(PREPARING), replace(sieve, columns=columns))
    return parts


def _load(path: Path, format: str | None, options: ReadOptions, budget: Budget, sieve: Sieve | None = None) -> Part:
    encoding = options.encoding
    try:
        line = first_line(path, encoding)
    except EncodingError:
        if encoding or format not in LAYOUTS or not (encoding := LAYOUTS[format].encoding):
            raise
        line = first_line(path, encoding)
    expected = [*options.named_columns().values(), *(name for names in USUAL_NAMES.values() for name in names)]
    layout = next((name for name, layout in LAYOUTS.items() if re.match(layout.first_line, line)), None)
    named = format if format in LAYOUTS else None
    if named and not set(map(name_key, expected)).intersection(map(name_key, re.split("[\t,;]", line))):
        layout = named
    names = LAYOUTS[layout].names if layout else ()
    table_format = format if format in FORMATS else None
    loaded = load_table(
        path, format=table_format, encoding=encoding, expected=expected, names=names, sieve=sieve, budget=budget
    )
    return Part(str(path), loaded._replace(layout=f"the {layout} layout") if layout else loaded, layout or named)
