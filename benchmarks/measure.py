"""What the benchmarks share: the time and peak memory of a whole process, and printing a table as it grows."""

import os
import resource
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
    """Run a command to its end. Without a folder for `cache`, the compilation cache is empty.

    This file runs it in turn, as a process's peak memory starts from that of its parent.
    """
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache or empty)}
        words = [sys.executable, __file__, *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise SystemExit(f"{' '.join(words[2:])} failed:\n{done.stderr}")
    seconds, megabytes = done.stderr.split()[-2:]
    return Cost(float(seconds), int(megabytes), done.stdout)


def heading(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
    print(f"\n{time.perf_counter() - started} {peak}", file=sys.stderr)
    sys.exit(status)
