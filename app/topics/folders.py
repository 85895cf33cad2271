"""What a model's folder holds, and which folders may be written."""

import re
from pathlib import Path

from queryzoo.zoo.errors import QueryzooError

MANIFEST = "model.json"
KIND = "queryzoo model"
ARRAYS = re.compile(r"arrays-[0-9a-f]{16}\.npz")
CHECKPOINT = re.compile(r"checkpoint-\d+-\d+\.npz")
PARTIAL = re.compile(rf"\.partial-\d+-({MANIFEST}|{ARRAYS.pattern}|{CHECKPOINT.pattern})")


def check_folder(path: Path) -> None:
    """Refuse to write anywhere but in a new or empty folder, or in that of a model or an unfinished fit."""
    if not path.exists():
        return
    if not path.is_dir():
        raise QueryzooError(f"{path} is a file. A model is saved as a folder: choose another name.")
    unfinished = all(
        any(kind.fullmatch(each.name) for kind in (ARRAYS, CHECKPOINT, PARTIAL)) for each in path.iterdir()
    )
    if not unfinished and not ((path / MANIFEST).is_file() and KIND.encode() in (path / MANIFEST).read_bytes()[:100]):
        raise QueryzooError(f"{path} is a folder that holds other files, and no model. Choose another name.")


def make_folder(path: Path) -> None:
    check_folder(path)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)  # It will hold people's searches.
