"""`queryzoo sessions`: a log with the session of every row."""

import logging
from typing import Any

import click

from queryzoo.cli.prepare_options import session_options
from queryzoo.cli.read_options import read_options


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="OUT", help="A .csv, .tsv, .parquet or .jsonl file. [default: standard output]")
@session_options
@read_options
def command(logs: tuple[str, ...], output: str | None, preparing: dict[str, Any], reading: dict[str, Any]) -> None:
    """Write every row of a log, in its order, with a session column.

    Sessions are numbered across all users. A column that was called session is kept as given_session.
    """
    from queryzoo.logs.read import expand, read_log
    from queryzoo.logs.sessions import with_sessions
    from queryzoo.output import check_output
    from queryzoo.tables import check_table_name, write_table

    check_table_name(output)
    if output not in (None, "-"):
        check_output(output, [*expand(logs), *filter(None, [preparing.get("synonyms")])])
    log = read_log(logs, **reading)
    write_table(with_sessions(log, **preparing), output)
    for reason, count in log.dropped.items():
        logging.getLogger("queryzoo").info("Lines that hold no row, %s: %s", reason, f"{count:,}")
