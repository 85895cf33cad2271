"""The one HTML page: live when served, or saved with its groups inside. It loads nothing."""

from importlib.resources import files
from typing import Any, NamedTuple

import jinja2

from queryzoo.page_policy import page_policy

ASSETS = files("queryzoo.search") / "assets"


class Page(NamedTuple):
    html: str
    policy: str  # The Content-Security-Policy, which admits only the page's own script and style.


def _render(scripts: list[str], connect: str, **values: Any) -> Page:
    def read(name: str) -> str:
        return (ASSETS / name).read_text(encoding="utf-8")

    style, script = read("page.css"), "".join(map(read, ["view.js", *scripts]))
    policy = page_policy(script, style, connect)
    template = jinja2.Template(read("page.html"), autoescape=True)
    return Page(template.render(style=style, script=script, policy=policy, **values), policy)


def live_page(source: str, examples: tuple[str, ...] = (), *, suggests: bool = False, logs: bool = False) -> Page:
    scripts = ["live.js", *["suggest.js"] * suggests, *["clicks.js"] * logs]
    return _render(scripts, "'self'", source=source, examples=examples, suggests=suggests, logs=logs)


def saved_page(answer: dict[str, Any]) -> Page:
    return _render(["saved.js"], "'none'", answer=answer)
