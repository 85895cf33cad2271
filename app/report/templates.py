"""The templates, and the facts that head both a report and a notebook's table."""

from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from queryzoo.report.privacy import SAFE, Screen
from queryzoo.topics.tables import as_times
from queryzoo.zoo.named import name_of


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
    environment.filters["grouped"] = "{:,}".format
    return environment.from_string(asset(template)).render(**values)


def asset(name: str) -> str:
    return (files("queryzoo.report") / "assets" / name).read_text(encoding="utf-8")


def overview(screen: Screen) -> dict[str, Any]:
    """A corpus's notes and settings stay out, as they can quote the log."""
    fitted, arrays = screen.fitted, screen.fitted.corpus.arrays
    sizes = {"searches": arrays.searches, "sessions": arrays.sessions, "people": int(screen.named.sum())}
    span = None
    if times := arrays.measures.get("time"):
        days = as_times(np.array([times.value.min(), times.value.max()]))
        span = " to ".join(dict.fromkeys(f"{day.day} {day:%b %Y}" for day in days))
    return {
        "simulated": fitted.corpus.simulated,
        "sizes": {name: size for name, size in (sizes | {"topics": fitted.model.topics}).items() if size},
        "span": span,
        "label": screen.label,
        "safe": screen.label == SAFE,
        "withheld": screen.statement(),
        "name": name_of(fitted.model),
        "story": str(fitted.model),
        "unused": np.flatnonzero(screen.sizes == 0).tolist(),
        "dropped": fitted.corpus.dropped,
    }
