"""The options that say how a log is prepared."""

from typing import Any

import click

from queryzoo.cli.read_options import gathered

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


# Each hands its command `preparing`, a dict of the options that were given.
prepare_options = gathered("preparing", _OPTIONS)
session_options = gathered(
    "preparing", {name: _OPTIONS[name] for name in ("method", "timeout", "synonyms", "language")}
)
