"""`queryzoo demo`: the main job on a simulated log."""

import logging
from dataclasses import replace
from pathlib import Path

import click

notes = logging.getLogger(__name__)


@click.command()
@click.option("-o", "--output", metavar="DIR", default="queryzoo-demo", show_default=True, help="Where the files go.")
def command(output: str) -> None:
    """Find the topics of a simulated shop's search log, and write their report. It needs no network."""
    import queryzoo as qz
    from queryzoo.cli.fit_options import DEFAULT_MODEL
    from queryzoo.tables import write_table
    from queryzoo.topics.demo import needs

    folder = Path(output)
    log, model, report = folder / "simulated-searches.csv", folder / "model", folder / "report.html"
    if folder.exists() and not log.exists() and (folder.is_file() or any(folder.iterdir())):
        raise qz.QueryzooError(f"{folder} holds other files than a demo's. Choose another folder with -o.")
    write_table(qz.demo_log().drop(columns="need"), log)
    corpus = qz.prepare(qz.read_log(log))
    corpus = replace(corpus, simulated=True)
    notes.info(corpus.summary())
    fitted = qz.fit(qz.declare(DEFAULT_MODEL, len(needs())), corpus, output=model)
    click.echo(f"Topics of a simulated log: a year of searches in an outdoor shop\n\n{fitted.summary(8)}")
    qz.write_report(fitted, report)
    notes.info(f"\nThe simulated log is {log}, and its model is {model}.\nOpen its report in a browser: {report}")
