"""The `queryzoo` program: finds the commands, and turns expected failures into one-line messages."""

import importlib
import logging
import os
import pkgutil
from pathlib import Path
from typing import Any

import click

from queryzoo.cli import commands
from queryzoo.zoo.errors import QueryzooError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click exits quietly, as `| head` expects.
        except MemoryError as error:
            raise click.ClickException("The memory ran out. Use a smaller input or a larger machine.") from error
        except (QueryzooError, OSError) as error:
            raise click.ClickException(str(error)) from error


class Notes(logging.Handler):
    """The library's notes, on whatever standard error is at the time."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="queryzoo")
def main() -> None:
    """Find out what your users are searching for. Start with `queryzoo demo`."""
    notes = logging.getLogger("queryzoo")
    notes.setLevel(logging.INFO)
    notes.handlers = [Notes()]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache / "queryzoo"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
