"""The options of the commands that judge a model against given labels."""

from collections.abc import Callable
from typing import Any

import click

_OPTIONS = [
    click.option(
        "--url-categories", metavar="FILE", help="Print an evaluation instead, against a table of url and category."
    ),
    click.option("--encoding", metavar="NAME", help="Of that table, if it is not Unicode, such as cp1252."),
    click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same result."),
]


def label_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        option(command)
    return command
