"""The model that a personal feature works on."""

from pathlib import Path

from queryzoo.topics.fitted import Fitted, load
from queryzoo.zoo.errors import QueryzooError


def opened(model: Fitted | str | Path) -> Fitted:
    """A fitted model as it is, or the one saved in a folder."""
    if not isinstance(model, Fitted | str | Path):
        raise QueryzooError(f"Give a fitted model, or the folder of a saved one, not {model!r:.60}.")
    return model if isinstance(model, Fitted) else load(model)
