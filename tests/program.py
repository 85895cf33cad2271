"""Running the `queryzoo` program as a user does."""

import socket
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


def cluster(launch, log, folder, *options, processes=2, devices=1):
    """Launch one fit as several processes on loopback, each with a folder of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        joining = ["--coordinator", f"127.0.0.1:{free.getsockname()[1]}", "--processes", processes]
    return [
        launch("fit", log, "-o", folder / f"host{n}", *options, *joining, "--devices", devices, "--process-id", n)
        for n in range(processes)
    ]
