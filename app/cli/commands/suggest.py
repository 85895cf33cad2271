"""`queryzoo suggest`: complete a query, or propose the next one."""

from typing import Any

import click

from queryzoo.personal.options import open_for, person_options, show


@click.command()
@click.argument("model")
@click.argument("prefix", default="")
@person_options
def command(model: str, prefix: str, as_json: bool, **person: Any) -> None:
    """Complete PREFIX or, without one, propose the next query.

    Another person's query is offered only if at least 5 people issued it.
    """
    found = open_for(model, person["user"]).suggest(prefix, **person)
    show({"suggestions": found}, as_json)
