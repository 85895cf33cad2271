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


Command = Callable[..., Any]


def gathered(keyword: str, options: dict[str, dict[str, Any]]) -> Callable[[Command], Command]:
    """Add click options to a command, which gets those that were given as one dict, under `keyword`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(*args: Any, **kwargs: Any) -> Any:
            given = {name: value for name in options if (value := kwargs.pop(name)) is not None}
            return command(*args, **kwargs, **{keyword: given})

        for name, settings in reversed(options.items()):
            click.option(f"--{name.replace('_', '-')}", **settings)(gather)
        return gather

    return decorate


read_options = gathered("reading", {name: {"metavar": var, "help": text} for name, (var, text) in OPTIONS.items()})
