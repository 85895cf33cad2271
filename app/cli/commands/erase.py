"""`queryzoo erase`: remove people from a saved model."""

import click


@click.command()
@click.argument("model")
@click.argument("users", metavar="USER...", nargs=-1, required=True)
def command(model: str, users: tuple[str, ...]) -> None:
    """Remove users from a saved model, for good.

    Their ids and sessions go, with every word, query and URL that only they used, and the folder's checkpoints.
    The log is not changed: remove them there too, or the next fit brings them back.
    """
    from queryzoo.personal.erasing import erase

    erase(model, users)
