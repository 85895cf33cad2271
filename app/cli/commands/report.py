"""`queryzoo report`: a model as a page to read and to share."""

import logging

import click

from queryzoo.output import check_output

notes = logging.getLogger(__name__)


@click.command()
@click.argument("model")
@click.option("-o", "--output", metavar="OUT.html", required=True, help="The file to write.")
@click.option(
    "--min-users",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    help="Withhold what fewer people used. 1 makes an internal report.",
)
@click.option("--count-sessions", is_flag=True, help="Take each session without a user id for a person.")
def command(model: str, output: str, min_users: int, count_sessions: bool) -> None:
    """Write a model's topics, trends and content gaps as one offline HTML file that is safe to share."""
    import queryzoo as qz

    check_output(output, [model])
    qz.write_report(qz.load(model), output, min_users, count_sessions=count_sessions)
    notes.info(f"The report is {output}. Open it in a browser.")
