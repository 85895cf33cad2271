"""What the benchmarks share: the time and peak memory of a whole process, and printing a table as it grows."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

QUERYZOO = [sys.executable, "-m", "queryzoo"]


class Cost(NamedTuple):
    seconds: float
    megabytes: int
    printed: str


def process(*command: object, cache: object = None) -> Cost:
    """Run a command to its end. Without a folder for `cache`, the compilation cache is empty."""
    with (
        tempfile.TemporaryDirectory() as empty,
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
    ):
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache or empty)}
        started = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=out, stderr=err, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        out.seek(0)
        err.seek(0)
        if status:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{err.read()}")
        return Cost(seconds, usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10), out.read())


def heading(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
