"""`queryzoo rank`: what a query means to a user, and where they will click."""

from typing import Any

import click

from queryzoo.personal.options import open_for, person_options, show


@click.command()
@click.argument("model")
@click.argument("query")
@click.argument("urls", metavar="[URL]...", nargs=-1)
@person_options
def command(model: str, query: str, urls: tuple[str, ...], as_json: bool, **person: Any) -> None:
    """Show a query's topics for a user, and rank URLs for it: those given, or those that the model knows."""
    show(open_for(model, person["user"]).explain(query, urls or None, **person), as_json)
