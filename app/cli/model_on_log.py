"""What the commands that apply a saved model to a log have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from queryzoo.logs.log import Log
    from queryzoo.topics.fitted import Fitted

table_option = click.option(
    "-o", "--output", metavar="OUT", help="A .csv, .tsv, .parquet or .jsonl file. [default: standard output]"
)


def check_table(output: str | None, model: str, logs: Sequence[str] = ()) -> None:
    """Refuse an output of unknown format, or one that would overwrite an input."""
    from queryzoo.logs.read import expand
    from queryzoo.output import check_output
    from queryzoo.tables import check_table_name

    check_table_name(output)
    if output not in (None, "-"):
        check_output(output, [model, *(expand(logs) if logs else ())])


def read_like(fitted: "Fitted", logs: Sequence[str], reading: dict[str, str]) -> "Log":
    """Read a log with the options of the model's own, unless others are given."""
    from queryzoo.logs.read import read_like as read

    return read(logs, fitted.corpus.preparation.reading, **reading)
