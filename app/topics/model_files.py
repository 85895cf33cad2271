"""Declarations by name, or from a TOML file."""

import tomllib
from pathlib import Path

from queryzoo.logs.settings import read_text
from queryzoo.zoo.declarations import from_data
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.model import Model
from queryzoo.zoo.named import NAMED

USUAL_TOPICS = 50


def usual_topics(sessions: int) -> int:
    """As many as a person will read, and fewer for a log too small to support them."""
    return min(USUAL_TOPICS, max(2, round(sessions**0.5 / 3)))


def declare(model: str | Path, topics: int | None = None, *, usual: int = USUAL_TOPICS) -> Model:
    """A named model, such as "ctm", or the declaration in a TOML file. `topics` overrides the file's number."""
    name = str(model).strip().lower().replace("_", "-")
    if name in NAMED:
        return NAMED[name][0](usual if topics is None else topics)
    if not Path(model).is_file():
        raise QueryzooError(f"'{model}' is neither a model's name nor a file. The names are {', '.join(NAMED)}.")
    try:
        data = {key.lower(): value for key, value in tomllib.loads(read_text(model, "model")).items()}
        return from_data({"topics": usual, **data, **({} if topics is None else {"topics": topics})})
    except (tomllib.TOMLDecodeError, QueryzooError) as error:
        raise QueryzooError(f"The model file {model}: {error}") from None
