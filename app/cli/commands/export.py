"""`queryzoo export`: a model with no per-user data."""

from pathlib import Path

import click


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.option("-o", "--output", metavar="FOLDER", required=True, type=click.Path(path_type=Path), help="A new folder.")
def command(model: Path, output: Path) -> None:
    """Write a model for sharing, with no ids, no sessions and nothing that fewer than 5 people used.

    It prints topics, scores logs and gives anonymous suggestions like any other.
    """
    from queryzoo.personal.exporting import export

    export(model, output)
