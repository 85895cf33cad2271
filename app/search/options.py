"""The command-line options that `group`, `index` and `serve` share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from queryzoo.search.results import Fields

encoding_option = click.option("--encoding", metavar="NAME", help="Encoding of text that is not Unicode, e.g. cp1252.")
method_option = click.option(
    "--method",
    type=click.Choice(["graph", "paper"]),
    default="graph",
    show_default=True,
    help="ICA on the graph of similar results, or the paper's LSI and ICA.",
)


def language_option(default: str | None, note: str = "") -> Callable[..., Any]:
    meaning = f"Language of the text, such as en, de or zh. {note}"
    return click.option("--language", metavar="CODE", default=default, show_default=True, help=meaning)


def field_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --title-field, --text-field and --url-field, and pass them as `fields`."""

    @functools.wraps(command)
    def gather(title_field: str | None, text_field: str | None, url_field: str | None, **others: Any) -> Any:
        return command(fields=Fields(title_field, text_field, url_field), **others)

    for part in ("URL", "text", "title"):
        meaning = f"Field or column that holds the {part}, if it has an unusual name."
        click.option(f"--{part.lower()}-field", metavar="NAME", help=meaning)(gather)
    return gather
