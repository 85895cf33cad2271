"""`queryzoo stability`: which topics to trust."""

import logging
from typing import Any

import click

from queryzoo.cli.fit_options import fit_options, model_option, topics_option
from queryzoo.cli.model_on_log import check_table, table_option
from queryzoo.cli.prepare_options import prepare_options
from queryzoo.cli.read_options import read_options

notes = logging.getLogger(__name__)


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("--seeds", type=int, default=5, show_default=True, help="How many fits, with seeds from --seed on.")
@table_option
@model_option
@topics_option
@fit_options
@prepare_options
@read_options
def command(
    logs: tuple[str, ...], seeds: int, output: str | None, model: str, topics: int | None, **options: dict[str, Any]
) -> None:
    """Fit with several seeds, and say how well each topic recurs.

    Stability runs from 0 to 1. The topics are those that `queryzoo fit` finds with the same options.
    """
    import queryzoo as qz
    from queryzoo.cli.fit_log import prepared_for
    from queryzoo.tables import write_table

    check_table(output, model, logs)
    declared, corpus = prepared_for(model, topics, logs, options["reading"], options["preparing"])
    table = qz.stability(declared, corpus, seeds=seeds, progress=True, **options["fitting"])
    notes.info(f"The median topic's stability is {table['stability'].median():.2f}.")
    write_table(table.assign(terms=table["terms"].str.join(" ")).round(4), output)
