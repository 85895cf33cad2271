"""A run's state in a file, tied to the data and settings that it came from."""

import hashlib
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import jax
import numpy as np

from queryzoo.inference.devices import Devices
from queryzoo.inference.driver import Run
from queryzoo.inference.engine import Info
from queryzoo.zoo.errors import QueryzooError

FORMAT = 1


def fingerprint(arrays: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
        digest.update(repr(np.shape(array)).encode())
    return digest.hexdigest()


def write(file: IO[bytes], run: Run, devices: Devices, identity: dict[str, str]) -> None:
    """Store this process's share of a run."""
    leaves = jax.tree.leaves(devices.get(run.state))
    arrays: Any = {f"state.{n}": leaf for n, leaf in enumerate(leaves)} | run.trace._asdict() | identity
    np.savez(file, format=FORMAT, steps=run.steps, **arrays)


def steps_in(path: Path, identity: dict[str, str]) -> int:
    """How far a checkpoint got. One of other data or settings is refused."""
    stored = _read(path, ["format", "steps", *identity])
    if stored["format"] != FORMAT:
        raise QueryzooError(f"{path} is from a newer queryzoo. Upgrade, or fit afresh without resuming.")
    for what, expected in identity.items():
        if str(stored[what]) != expected:
            before = f" ({stored[what]})" if what == "settings" else ""
            raise QueryzooError(f"{path} is from a fit with other {what}{before}. Give the same, or do not resume.")
    return int(stored["steps"])


def read(path: Path, like: Any, devices: Devices) -> Run:
    """The stored run, with a state of the same structure as `like`."""
    leaves, structure = jax.tree.flatten([like] * len(devices.own))
    names = [f"state.{n}" for n in range(len(leaves))]
    stored = _read(path, ["steps", *Info._fields, *names])
    state = devices.put(jax.tree.unflatten(structure, [stored[name] for name in names]))
    return Run(state, Info(*(stored[name] for name in Info._fields)), int(stored["steps"]))


def _read(path: Path, names: list[str]) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return {name: stored[name] for name in names}
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError):
        raise QueryzooError(f"{path} is damaged. Fit afresh without resuming.") from None
