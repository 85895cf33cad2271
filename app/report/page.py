"""The report: one HTML file that loads nothing."""

import base64
import hashlib
import logging
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from queryzoo.output import check_output, replacing
from queryzoo.report.content import content, overview
from queryzoo.report.privacy import MIN_USERS, Screen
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
    check_output(path)
    if Path(path).suffix.lower() not in (".html", ".htm"):  # A slip of the hand must not overwrite the log.
        raise QueryzooError(f"A report is a web page, so its name ends in .html, unlike {path}.")
    screen = Screen(fitted, min_users, count_sessions)
    style, script = _asset("report.css"), "\n".join(map(_asset, SCRIPTS))
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    about = overview(screen)
    html = render("report.html", style=style, script=script, policy=policy, data=content(screen), **about)
    with replacing(path) as scratch:
        scratch.write_bytes(html.encode())
    notes.info(about["withheld"] if about["safe"] else f"{about['label']}. {about['withheld']}")


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
    environment.filters["grouped"] = "{:,}".format
    return environment.from_string(_asset(template)).render(**values)


def _asset(name: str) -> str:
    return (files("queryzoo.report") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
