"""The options that say how a log is prepared."""

import functools
from collections.abc import Callable
from typing import Any

import click

_OPTIONS: dict[str, dict[str, Any]] = {
    "method": {
        "type": click.Choice(["auto", "similarity", "timeout", "reformulation", "column"], case_sensitive=False),
        "help": "How sessions are found. [default: auto, which is similarity unless --session-column is given]",
    },
    "timeout": {
        "type": float,
        "metavar": "MINUTES",
        "help": "Silence that ends a session under --method timeout or reformulation. [default: 30]",
    },
    "synonyms": {"metavar": "FILE", "help": "For --method reformulation: related words, one group on each line."},
    "language": {"metavar": "CODE", "help": "The queries' language, such as en or German. [default: detected]"},
    "tokenizer": {
        "type": click.Choice(["unicode", "whitespace"], case_sensitive=False),
        "help": "whitespace splits at spaces and changes nothing. [default: unicode]",
    },
    "stopwords": {"metavar": "auto|none|FILE", "help": "Words to leave out. [default: auto, the language's]"},
    "min_count": {"type": int, "help": "Leave out rarer terms and URLs. [default: 2, or 1 for a small log]"},
    "clicks": {
        "type": click.Choice(["host", "url"], case_sensitive=False),
        "help": "What a click counts as. [default: host, unless nearly all clicks go to one]",
    },
    "keep_robots": {"is_flag": True, "default": None, "help": "Keep the users who search as no person does."},
}


def _options(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gathered(*args: Any, **kwargs: Any) -> Any:
            preparing = {name: value for name in names if (value := kwargs.pop(name)) is not None}
            return command(*args, preparing=preparing, **kwargs)

        for name in reversed(names):
            click.option(f"--{name.replace('_', '-')}", **_OPTIONS[name])(gathered)
        return gathered

    return decorate


# Each hands its command `preparing`, a dict of the options that were given.
prepare_options = _options(*_OPTIONS)
session_options = _options("method", "timeout", "synonyms", "language")
