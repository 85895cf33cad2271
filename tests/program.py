"""Running the `queryzoo` program as a user does."""

import subprocess
import sys

from click.testing import CliRunner

from queryzoo.cli.main import main

COMMAND = [sys.executable, "-m", "queryzoo"]


def run(*args):
    """In this process, which is quick. An exception that would be a traceback is raised."""
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


def start(*args, **options):
    return subprocess.Popen([*COMMAND, *map(str, args)], stderr=subprocess.PIPE, text=True, **options)
