"""`queryzoo annotate`: terms for URLs, and URLs for queries."""

import click

from queryzoo.cli.label_options import label_options
from queryzoo.cli.model_on_log import check_table, table_option


@click.command()
@click.argument("model")
@click.argument("urls", metavar="[URL...]", nargs=-1)
@click.option("-q", "--query", "queries", multiple=True, metavar="TEXT", help="List URLs for this query. Repeatable.")
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="The most answers for each.")
@click.option(
    "--source", type=click.Choice(["both", "topics", "clicks"], case_sensitive=False), default="both",
    show_default=True, help="Answer from the topics, from the click graph, or from their mean.",
)  # fmt: skip
@click.option("--min-users", type=click.IntRange(1), default=1, show_default=True, help="Hide what fewer people used.")
@label_options
@table_option
def command(
    model: str,
    urls: tuple[str, ...],
    queries: tuple[str, ...],
    top: int,
    source: str,
    min_users: int,
    url_categories: str | None,
    encoding: str | None,
    seed: int,
    output: str | None,
) -> None:
    """List the terms that describe URLs, or the URLs that answer a query.

    With no URL and no query, every URL of the model is annotated. Before you publish terms, set --min-users.
    """
    if url_categories is not None and (urls or queries or min_users > 1 or source != "both"):
        raise click.UsageError("--url-categories judges all sources on its URLs: give no URL, query or filter with it.")
    import queryzoo as qz
    from queryzoo.tables import write_table

    check_table(output, model, [url_categories] if url_categories else [])
    fitted = qz.load(model)
    if url_categories is not None:
        table = qz.evaluate_annotations(fitted, url_categories, top=top, seed=seed, encoding=encoding).round(4)
    else:
        table = qz.annotate(fitted, urls or None, queries=queries or None, top=top, source=source, min_users=min_users)
    write_table(table, output)
