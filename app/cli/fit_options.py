"""The options that say how a model is fitted."""

import functools
import importlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from queryzoo.inference.engine import Engine

ENGINES = {"gibbs": "Gibbs", "svi": "SVI"}
DEFAULT_MODEL = "refind"

engine_choice = click.Choice(list(ENGINES), case_sensitive=False)
model_option = click.option(
    "--model", default=DEFAULT_MODEL, show_default=True, metavar="NAME_OR_FILE",
    help="A name from `queryzoo models`, or a TOML declaration.",
)  # fmt: skip
topics_option = click.option(
    "--topics", type=int, metavar="K", help="How many topics. [default: 50, or fewer for a small log]"
)

_OPTIONS = [
    click.option("--engine", type=engine_choice, default="gibbs", show_default=True, help="How the model is fitted."),
    click.option("--sweeps", type=int, metavar="N", help="Passes over the log. [default: follows the log]"),
    click.option("--block", type=int, metavar="N", help="Sessions or tokens per step; for gibbs, 1 is exact."),
    click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same result."),
]
_DEVICE_OPTIONS = [
    click.option(
        "--device", type=click.Choice(["cpu", "gpu", "tpu"], case_sensitive=False), help="[default: the best present]"
    ),
    click.option(
        "--devices", type=click.IntRange(1, 1024), metavar="N",
        help="GPUs, TPUs or CPU cores that share the users. [default: as many as gain]",
    ),
]  # fmt: skip


def engine_named(name: str, sweeps: int | None = None, block: int | None = None) -> "Engine":
    return getattr(importlib.import_module("queryzoo"), ENGINES[name])(sweeps, block)


def device_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass `device` and `devices`."""

    @functools.wraps(command)
    def with_cores_as_devices(*args: Any, **kwargs: Any) -> Any:
        os.environ.setdefault("JAX_NUM_CPU_DEVICES", str(kwargs["devices"] or _cores()))
        return command(*args, **kwargs)

    for option in reversed(_DEVICE_OPTIONS):
        option(with_cores_as_devices)
    return with_cores_as_devices


def fit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass `fitting`, the keyword arguments for `qz.fit`."""

    @device_options
    @functools.wraps(command)
    def gather(*args: Any, engine: str, sweeps: int | None, block: int | None, **kwargs: Any) -> Any:
        given = {name: kwargs.pop(name) for name in ("seed", "device", "devices")}
        return command(*args, fitting={"engine": engine_named(engine, sweeps, block), **given}, **kwargs)

    for option in reversed(_OPTIONS):
        option(gather)
    return gather


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
