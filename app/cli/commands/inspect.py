"""`queryzoo inspect`: how a log is understood, before any model is fitted."""

import textwrap
from typing import Any

import click

from queryzoo.cli.prepare_options import prepare_options
from queryzoo.cli.read_options import read_options


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@prepare_options
@read_options
def command(logs: tuple[str, ...], preparing: dict[str, Any], reading: dict[str, Any]) -> None:
    """Show how a log is read and prepared, and what would be dropped."""
    from queryzoo.logs.prepare import prepare
    from queryzoo.logs.read import read_log

    log = read_log(logs, **reading)
    unused = [name for name in log.source.column_names if name not in log.columns.values()]
    _section("Read", [f"{len(log):,} rows", *(note for note in log.notes if note not in log.caveats)])
    roles = {**log.columns, "not used": textwrap.shorten(", ".join(unused), 200)}
    _section("Columns", [f"{role}: {name}" for role, name in roles.items() if name])
    corpus = prepare(log, **preparing)  # After the above, which helps most when this fails.
    _section("Settings", corpus.preparation.summary().splitlines())
    _section("Prepared", corpus.summary().splitlines())


def _section(title: str, lines: list[str]) -> None:
    click.echo("\n  ".join([title, *lines]))
