"""The templates, scripts and styles in assets/."""

from importlib.resources import files
from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
    environment.filters["grouped"] = "{:,}".format
    return environment.from_string(asset(template)).render(**values)


def asset(name: str) -> str:
    return (files("queryzoo.report") / "assets" / name).read_text(encoding="utf-8")
