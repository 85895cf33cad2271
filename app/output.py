"""Output that does no harm: a failure leaves the old file whole, no input is overwritten, and text stays text."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from queryzoo.zoo.errors import QueryzooError


def printable(line: str) -> str:
    """Queries are other people's text, and a terminal obeys control characters."""
    return "".join(character if character.isprintable() else " " for character in line)


def check_output(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work, an output file that is a folder, one of the inputs, or inside an input folder."""
    target = Path(path).resolve()
    if target.is_dir():
        raise QueryzooError(f"{path} is a folder. Give the name of a file to write.")
    for source in map(Path, inputs):
        if source.exists() and target.exists() and (target.samefile(source) or source.resolve() in target.parents):
            raise QueryzooError(f"{path} is an input of this command. Choose another name for the output.")


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, with the same ending, which takes its place once the block succeeds."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{os.getpid()}-{target.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
