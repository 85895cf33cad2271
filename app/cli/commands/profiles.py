"""`queryzoo profiles`: users' topic mixes."""

import click

from queryzoo.cli.model_on_log import check_table, read_like, table_option
from queryzoo.cli.read_options import read_options


@click.command()
@click.argument("model")
@click.argument("logs", metavar="[LOG...]", nargs=-1)
@table_option
@read_options
def command(model: str, logs: tuple[str, ...], output: str | None, reading: dict[str, str]) -> None:
    """Write each user's mix of topics.

    With a log, its users' mixes are inferred from it, without refitting.
    """
    import queryzoo as qz
    from queryzoo.tables import write_table

    check_table(output, model, logs)
    fitted = qz.load(model)
    if fitted.corpus.exported and not logs:
        raise click.ClickException("An export has no users. Give a log, and its users' mixes are inferred.")
    profiles = fitted.profiles(read_like(fitted, logs, reading) if logs else None)
    write_table(profiles.add_prefix("topic_").reset_index(), output)
