"""The options that every command which reads a log shares."""

import functools
from collections.abc import Callable
from typing import Any

import click

# One entry for each field of `ReadOptions`, which is not imported here because it brings pyarrow with it.
OPTIONS = {
    "format": ("NAME", "csv, tsv, parquet, jsonl, json, xlsx, aol, sogou, excite or ubi. Found out by default."),
    "encoding": ("NAME", "Encoding of a text file that is not Unicode, such as cp1252 or gb18030."),
    "user_column": ("NAME", "Column of user ids, if it has an unusual name."),
    "query_column": ("NAME", "Column of queries, if it has an unusual name."),
    "time_column": ("NAME", "Column of times, if it has an unusual name."),
    "url_column": ("NAME", "Column of clicked URLs or item ids, if it has an unusual name."),
    "session_column": ("NAME", "Take sessions from this column instead of finding them."),
    "time_format": ("FORMAT", "day-first, month-first, or a pattern such as '%d/%m/%Y %H:%M'."),
    "timezone": ("ZONE", "Zone of times that name none, such as Europe/Paris. UTC by default."),
}


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass those that were given as `reading`, ready for `read_log(source, **reading)`."""

    @functools.wraps(command)
    def gather(*args: Any, **kwargs: Any) -> Any:
        reading = {name: value for name in OPTIONS if (value := kwargs.pop(name)) is not None}
        return command(*args, reading=reading, **kwargs)

    for name, (metavar, meaning) in reversed(OPTIONS.items()):
        click.option(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)(gather)
    return gather
