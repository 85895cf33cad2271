"""`queryzoo fit`: from a log to a saved model."""

import logging
from pathlib import Path
from typing import Any

import click

from queryzoo.cli.fit_options import fit_options, model_option, topics_option
from queryzoo.cli.prepare_options import prepare_options
from queryzoo.cli.read_options import read_options

notes = logging.getLogger(__name__)


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The folder to save the model in.")
@model_option
@topics_option
@fit_options
@click.option("--start", metavar="MODEL", help="Go on from this model, whichever engine fitted it.")
@click.option("--resume", is_flag=True, help="Go on from the checkpoint of an interrupted fit.")
@click.option("--coordinator", metavar="HOST:PORT", help="To span machines: where process 0 listens.")
@click.option(
    "--processes", type=click.IntRange(1), metavar="N", help="To span machines: how many processes take part."
)
@click.option("--process-id", type=click.IntRange(0), metavar="I", help="To span machines: this one's number, from 0.")
@prepare_options
@read_options
def command(
    logs: tuple[str, ...],
    output: str,
    model: str,
    topics: int | None,
    fitting: dict[str, Any],
    start: str | None,
    resume: bool,
    coordinator: str | None,
    processes: int | None,
    process_id: int | None,
    preparing: dict[str, Any],
    reading: dict[str, str],
) -> None:
    """Find the topics of a query log, and save them as a model.

    The model holds the log's sessions, so it is personal data too. Share a report instead.
    """
    import queryzoo as qz
    from queryzoo.cli.fit_log import prepared_for
    from queryzoo.topics.folders import check_folder

    with qz.connected(coordinator, processes, process_id) as everyone:
        check_folder(Path(output))
        earlier = qz.load(start) if start else None
        declared, corpus = prepared_for(model, topics, logs, reading, preparing, everyone)
        qz.fit(declared, corpus, start=earlier, output=output, resume=resume, progress=True, **fitting)
    if everyone.number == 0:
        notes.info(f"Saved {declared.topics} topics in {output}. See them with: queryzoo topics {output}")
