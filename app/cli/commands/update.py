"""`queryzoo update`: add a later log to a model."""

import logging
from typing import Any

import click

from queryzoo.cli.fit_options import fit_options
from queryzoo.cli.model_on_log import read_like
from queryzoo.cli.read_options import read_options


@click.command()
@click.argument("model")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option(
    "-o", "--output", metavar="MODEL", required=True, help="Where to save the result. It may be MODEL itself."
)
@fit_options
@click.option("--resume", is_flag=True, help="Go on from the checkpoint of an interrupted update.")
@read_options
def command(
    model: str,
    logs: tuple[str, ...],
    output: str,
    fitting: dict[str, Any],
    resume: bool,
    reading: dict[str, str],
) -> None:
    """Add a later log to a model, keeping its topic numbers.

    New words, users and dates are taken in. Searches that the model already has are not counted again.
    """
    import queryzoo as qz

    options = fitting | {"output": output, "resume": resume, "progress": True}
    fitted = qz.load(model)
    updated = fitted.update(read_like(fitted, logs, reading), **options)
    logging.getLogger(__name__).info(f"{updated.corpus.summary()}\nSaved the updated model in {output}.")
