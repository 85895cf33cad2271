"""The report: one HTML file that loads nothing."""

import logging
from collections.abc import Iterable
from pathlib import Path

from queryzoo.output import check_output, replacing
from queryzoo.page_policy import page_policy
from queryzoo.report.content import content
from queryzoo.report.overview import overview, remedies
from queryzoo.report.privacy import MIN_USERS, Screen
from queryzoo.report.templates import asset, render
from queryzoo.topics.fitted import Fitted
from queryzoo.zoo.errors import QueryzooError

SCRIPTS = ("basics.js", "charts.js", "map.js", "topic.js", "report.js")
notes = logging.getLogger(__name__)


def write_report(fitted: Fitted, path: str | Path, min_users: int = MIN_USERS, *, count_sessions: bool = False) -> None:
    """Write a model's report as one offline HTML file.

    Args:
        fitted: The model.
        path: The file to write.
        min_users: What fewer people used is left out. 1 makes an internal report, which is marked as such.
        count_sessions: Take each session without a user id for a person. By default they count for nobody.
    """
    check_page(path)
    if fitted.corpus.exported:
        raise QueryzooError(
            "This model is an export: it has no real sessions, times or users to report on. "
            "Make the report from the model that it came from, or list its topics with `queryzoo topics`."
        )
    screen = Screen(fitted, min_users, count_sessions)
    style, script = asset("report.css"), "\n".join(map(asset, SCRIPTS))
    policy = page_policy(script, style)
    about, options = overview(screen), remedies(screen)
    html = render(
        "report.html", style=style, script=script, policy=policy, data=content(screen), remedies=options, **about
    )
    with replacing(path) as scratch:
        scratch.write_bytes(html.encode())
    notes.info(about["withheld"] if about["safe"] else f"{about['label']}. {about['withheld']}")
    if options:
        lacking = "less than half of the words typed" if len(screen.topics) else "no topic"
        lines = (f"\n  {option:<20}{when}" for option, when in options.items())
        notes.info(f"So the report shows {lacking}. To see more, make it again with:{''.join(lines)}")


def check_page(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a name by which a slip of the hand would overwrite a log."""
    check_output(path, inputs)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise QueryzooError(f"A report is a web page, so its name ends in .html, unlike {path}.")
