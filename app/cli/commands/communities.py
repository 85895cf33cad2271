"""`queryzoo communities`: groups of users with like interests."""

import click

from queryzoo.cli.label_options import label_options
from queryzoo.cli.model_on_log import check_table, table_option


@click.command()
@click.argument("model")
@click.option("--count", type=int, metavar="N", help="How many communities. [default: follows the users]")
@click.option("--members", is_flag=True, help="Write each user's community instead. This is personal data.")
@click.option("--min-users", type=click.IntRange(1), default=5, show_default=True, help="Hide terms fewer people used.")
@click.option("--labels", metavar="FILE", help="Print an evaluation instead, against a table of user and label.")
@label_options
@table_option
def command(
    model: str,
    count: int | None,
    members: bool,
    min_users: int,
    labels: str | None,
    url_categories: str | None,
    encoding: str | None,
    seed: int,
    output: str | None,
) -> None:
    """Group a model's users into communities, and describe each by its leading topics."""
    truths = [path for path in (labels, url_categories) if path is not None]
    if members + len(truths) > 1:
        raise click.UsageError("Give only one of --members, --labels and --url-categories.")
    import queryzoo as qz
    from queryzoo.tables import write_table

    check_table(output, model, truths)
    fitted = qz.load(model)
    if truths:
        table = qz.evaluate_communities(
            fitted, labels, url_categories=url_categories, count=count, seed=seed, encoding=encoding
        )
    else:
        found = qz.communities(fitted, count, seed)
        table = found.members if members else found.described(fitted, min_users=min_users)
    write_table(table.round(4), output)
