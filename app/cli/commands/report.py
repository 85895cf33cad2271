"""`queryzoo report`: a model as a page to read and to share."""

import logging
from pathlib import Path
from typing import Any

import click

from queryzoo.cli.fit_options import fit_options, model_option, topics_option
from queryzoo.cli.prepare_options import prepare_options
from queryzoo.cli.read_options import read_options

notes = logging.getLogger(__name__)


@click.command()
@click.argument("sources", metavar="MODEL | LOG...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="OUT.html", required=True, help="The file to write.")
@click.option(
    "--min-users",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    help="Withhold what fewer people used. 1 makes an internal report.",
)
@click.option("--count-sessions", is_flag=True, help="Take each session without a user id for a person.")
@model_option
@topics_option
@fit_options
@prepare_options
@read_options
def command(
    sources: tuple[str, ...],
    output: str,
    min_users: int,
    count_sessions: bool,
    model: str,
    topics: int | None,
    fitting: dict[str, Any],
    preparing: dict[str, Any],
    reading: dict[str, str],
) -> None:
    """Write topics, trends and content gaps as one offline HTML file that is safe to share.

    Give a saved model, or a log to fit one to first. The options from --model on are those of `fit`, for a log.
    """
    import queryzoo as qz
    from queryzoo.cli.fit_log import prepared_for
    from queryzoo.logs.read import expand
    from queryzoo.report.page import check_page

    if len(sources) == 1 and Path(sources[0]).is_dir():
        if unused := _fitting_options_given():
            raise qz.QueryzooError(f"{sources[0]} is fitted already. To fit with {unused}, give the log instead.")
        check_page(output, sources)
        fitted = qz.load(sources[0])
    else:
        check_page(output, [*expand(sources), model])
        fitted = qz.fit(*prepared_for(model, topics, sources, reading, preparing), progress=True, **fitting)
    qz.write_report(fitted, output, min_users, count_sessions=count_sessions)
    notes.info(f"The report is {output}. Open it in a browser.")


def _fitting_options_given() -> str:
    context = click.get_current_context()
    return ", ".join(
        option.opts[-1]
        for option in context.command.params
        if option.name not in ("sources", "output", "min_users", "count_sessions")
        and context.get_parameter_source(str(option.name)) is click.core.ParameterSource.COMMANDLINE
    )
