"""`queryzoo score`: a model's view of each session of a log."""

import click

from queryzoo.cli.model_on_log import check_table, read_like, table_option
from queryzoo.cli.read_options import read_options


@click.command()
@click.argument("model")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@table_option
@read_options
def command(model: str, logs: tuple[str, ...], output: str | None, reading: dict[str, str]) -> None:
    """Write each session of a log with its topic and how likely it was.

    The log is prepared as the model's own was, and no session is dropped.
    """
    import queryzoo as qz
    from queryzoo.tables import write_table

    check_table(output, model, logs)
    fitted = qz.load(model)
    write_table(fitted.score(read_like(fitted, logs, reading)), output)
