"""`queryzoo dates`: when queries or sessions are likely to have been made."""

import logging

import click

from queryzoo.cli.model_on_log import check_table, read_like, table_option
from queryzoo.cli.read_options import read_options

notes = logging.getLogger(__name__)


@click.command()
@click.argument("model")
@click.argument("logs", metavar="[LOG...]", nargs=-1)
@click.option("-q", "--query", "queries", multiple=True, metavar="TEXT", help="A query, in place of a log. Repeatable.")
@table_option
@read_options
def command(
    model: str, logs: tuple[str, ...], queries: tuple[str, ...], output: str | None, reading: dict[str, str]
) -> None:
    """Predict the date of a query, or of each session of a log.

    For a log with times, the mean error is set beside that of always answering the median date. It is fair only on
    sessions that the model has not seen: `queryzoo evaluate` holds some out.
    """
    if bool(logs) == bool(queries):
        raise click.UsageError("Give either a LOG or --query TEXT.")
    import queryzoo as qz
    from queryzoo.tables import write_table

    check_table(output, model, logs)
    fitted = qz.load(model)
    table = qz.predict_dates(fitted, read_like(fitted, logs, reading) if logs else None, queries=queries or None)
    write_table(table, output)
    if logs and (timed := table["days_off"].count()):
        notes.info(
            f"Mean error on {timed:,} sessions: {table['days_off'].mean():.1f} days. "
            f"Always answering the median date: {table['median_days_off'].mean():.1f} days."
        )
