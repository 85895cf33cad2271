"""Every feature through Python, the command line and HTTP: time and peak memory at three sizes.

    python benchmarks/features.py [--rows 5000 250000 2500000] [--only "fit tum" report] [--skip svi]

Logs come from long_tails.py. A command's time is its whole process, with an empty compilation cache. A Python time is
the first call in a new process, after its inputs are loaded, or for requests the median of 20 warm ones. Fits make 10
sweeps with 50 topics. For the three sizes, grouping takes 100, 1,000 and 10,000 results.
"""

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import long_tails
import psutil
import pyarrow.csv
from measure import QUERYZOO, heading, process, row

import queryzoo as qz
from queryzoo.cli.fit_options import engine_named
from queryzoo.logs.sessions import with_sessions
from queryzoo.zoo.named import NAMED


class Feature(NamedTuple):
    call: Callable[[], Callable[[], Any]] | None  # Loads the inputs, and returns what to time.
    command: str = ""
    request: Callable[[httpx.Client], httpx.Response] | None = None


def log() -> qz.Log:
    return qz.read_log("log.tsv")


def results() -> list[dict[str, str]]:
    return json.loads(Path("results.json").read_bytes())


def model() -> qz.Fitted:
    return qz.load("model")


def fitting(name: str, engine: str) -> Feature:
    return Feature(
        lambda: partial(qz.fit, qz.declare(name, 50), qz.prepare(log()), engine_named(engine, 10), progress=False),
        f"fit log.tsv -o other --model {name} --engine {engine} --topics 50 --sweeps 10",
    )


FEATURES = {
    "read": Feature(lambda: log),
    "sessions": Feature(lambda: partial(with_sessions, log()), "sessions log.tsv -o sessions.parquet"),
    "prepare": Feature(lambda: partial(qz.prepare, log()), "inspect log.tsv"),
    **{f"fit {name} {engine}": fitting(name, engine) for engine in ("gibbs", "svi") for name in NAMED},
    "topics": Feature(lambda: model().summary, "topics model"),
    "score a tenth": Feature(lambda: partial(model().score, "later.tsv"), "score model later.tsv -o scores.parquet"),
    "update by a tenth": Feature(
        lambda: partial(model().update, "later.tsv", engine=qz.Gibbs(10), progress=False),
        "update model later.tsv -o other --sweeps 10",
    ),
    "evaluate tum": Feature(
        lambda: partial(qz.evaluate, "log.tsv", qz.TUM(50), engines=qz.Gibbs(10), folds=2),
        "evaluate log.tsv --model tum --topics 50 --sweeps 10 --folds 2",
    ),
    "report": Feature(lambda: partial(qz.write_report, model(), "report.html"), "report model -o report.html"),
    "suggest": Feature(
        lambda: partial(qz.Personalizer(model()).suggest, "b", user="1"),
        "suggest model b --user 1",
        lambda client: client.get("/api/suggest", params={"q": "b"}),
    ),
    "group": Feature(
        lambda: partial(qz.group, results()),
        "group results.json",
        lambda client: client.post("/api/group", content=b'{"results": %s}' % Path("results.json").read_bytes()),
    ),
    "search and group": Feature(None, request=lambda client: client.get("/api/search?q=jaguar")),
}


def timed(call: Callable[[], Any]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def warm(call: Callable[[], Any]) -> float:
    call()
    return statistics.median(timed(call) for _ in range(20 if timed(call) < 0.25 else 3))


def make_inputs(rows: int) -> None:
    long_tails.write(rows, Path("log.tsv"))
    long_tails.write(rows // 10, Path("later.tsv"), seed=1)
    process(*QUERYZOO, "fit", "log.tsv", "-o", "model", "--topics", 50, "--sweeps", 10)
    count = 100 if rows < 10**5 else 1000 if rows < 10**6 else 10_000
    queries = pyarrow.csv.read_csv("log.tsv", parse_options=pyarrow.csv.ParseOptions(delimiter="\t"))["query"]
    texts = queries[: 10 * count].to_pylist()
    listed = [{"title": texts[n], "snippet": " ".join(texts[n : n + 10])} for n in range(0, len(texts), 10)]
    Path("results.json").write_text(json.dumps(listed))


def over_http(request: Callable[[httpx.Client], httpx.Response]) -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*QUERYZOO, "serve", "--model", "model", "--user", "1", "--port", str(port)]
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        try:
            while server.poll() is None:
                with suppress(httpx.ConnectError):
                    client.get("/")
                    break
                time.sleep(0.1)
            seconds = warm(lambda: request(client).raise_for_status())
            return shown(seconds, psutil.Process(server.pid).memory_info().rss // 2**20)
        finally:
            server.terminate()


def shown(seconds: float, megabytes: int) -> str:
    return f"{f'{1e3 * seconds:.1f} ms' if seconds < 0.1 else f'{seconds:.2f} s'}, {megabytes:,} MB"


def measure(name: str, feature: Feature) -> list[str]:
    in_python = feature.call and process(sys.executable, __file__, "--child", name)
    return [
        shown(float(in_python.printed), in_python.megabytes) if in_python else "",
        shown(*process(*QUERYZOO, *feature.command.split())[:2]) if feature.command else "",
        over_http(feature.request) if feature.request else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[5000, 250_000, 2_500_000])
    parser.add_argument("--only", nargs="+", default=[""], help="Features whose names contain one of these.")
    parser.add_argument("--skip", nargs="+", default=[])
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        feature = FEATURES[args.child]
        print((warm if feature.request else timed)(feature.call()))
        return
    heading("Feature", "Rows", "Python", "Command", "HTTP")
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            make_inputs(rows)
            for name, feature in FEATURES.items():
                if any(part in name for part in args.only) and not any(part in name for part in args.skip):
                    row(name, f"{rows:,}", *measure(name, feature))


if __name__ == "__main__":
    main()
