"""`queryzoo evaluate`: which model suits a log."""

import logging
from functools import partial
from typing import Any

import click

from queryzoo.cli.fit_options import device_options, engine_choice, engine_named
from queryzoo.cli.prepare_options import prepare_options
from queryzoo.cli.read_options import read_options

notes = logging.getLogger(__name__)


class Several(click.Option):
    """An option that may be repeated, or hold several values between commas."""

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        given = value if isinstance(value, list | tuple) else ()
        return super().type_cast_value(ctx, [part.strip() for each in given for part in str(each).split(",")])


several = partial(click.option, cls=Several, multiple=True)


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@several(
    "--model", "--models", "models", metavar="A,B",
    help="Names from `queryzoo models`, or TOML declarations. [default: lda-t,tum,ctm,refind]",
)  # fmt: skip
@several(
    "--topics",
    type=int,
    metavar="K,L",
    help="With several, one is recommended. [default: 50, or fewer for a small log]",
)
@several(
    "--engine", "--engines", "engines", type=engine_choice, default=["gibbs"],
    help="One or both, as in gibbs,svi. [default: gibbs]",
)  # fmt: skip
@click.option("--folds", type=int, default=3, show_default=True, help="Parts of the cross-validation.")
@several(
    "--split", "splits", type=click.Choice(["random", "future"], case_sensitive=False),
    default=["random", "future"], help="Hold out random sessions, or each user's last ones. [default: both]",
)  # fmt: skip
@click.option("--future", type=float, default=0.2, show_default=True, help="The share of a user's last sessions.")
@click.option("--sweeps", type=int, metavar="N", help="Passes over the log in each fit. [default: follows the log]")
@click.option("--seed", type=int, default=0, show_default=True, help="Of the folds and the fits.")
@click.option("-o", "--output", metavar="OUT", help="Also write each fold's scores: .csv, .tsv, .parquet or .jsonl.")
@device_options
@prepare_options
@read_options
def command(
    logs: tuple[str, ...],
    models: tuple[str, ...],
    topics: tuple[int, ...],
    engines: tuple[str, ...],
    sweeps: int | None,
    output: str | None,
    preparing: dict[str, Any],
    reading: dict[str, Any],
    **design: Any,
) -> None:
    """Compare models and simple baselines on held-out sessions."""
    import queryzoo as qz
    from queryzoo.cli.model_on_log import check_table
    from queryzoo.tables import write_table

    check_table(output, logs[0], logs)
    for model in models:
        qz.declare(model)  # A faulty one is refused before the log is read.
    fitters = [engine_named(name, sweeps) for name in engines]
    corpus = qz.prepare(qz.read_log(logs, **reading), **preparing)
    notes.info(corpus.summary())
    scores = qz.evaluate(corpus, models or None, topics=topics or None, engines=fitters, progress=True, **design)
    click.echo(qz.scoreboard(scores), err=output == "-")
    if output is not None:
        write_table(scores, output)
