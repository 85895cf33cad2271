"""Interrupted fits, in one process and in two, and fits that are too large."""

import errno
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from program import cluster, run, start

import queryzoo as qz
from queryzoo.inference import driver
from queryzoo.topics import checkpoints

OPTIONS = ["--model", "tum", "--topics", 8, "--sweeps", 3000]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("resume") / "log.csv"
    qz.demo_log(200, 3000).to_csv(path, index=False)
    return path


@pytest.fixture
def every_sweep(monkeypatch):
    monkeypatch.setattr(checkpoints, "EVERY_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "OVERHEAD", np.inf)
    monkeypatch.setattr(driver, "STRETCH_SECONDS", 0)


def assert_same(one, other):
    np.testing.assert_array_equal(one.posterior.samples, other.posterior.samples)
    np.testing.assert_array_equal(one.trace(), other.trace())


def eager(*args):
    """The program, but with a checkpoint at every chance, so that a short fit has one."""
    code = (
        "from queryzoo.topics import checkpoints as c; c.EVERY_SECONDS = 0; from queryzoo.cli.main import main; main()"
    )
    return subprocess.Popen([sys.executable, "-c", code, *map(str, args)], stderr=subprocess.PIPE, text=True)


def wait_for(folder, pattern, process):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_stopped_fit_resumes_to_the_same_result(log, tmp_path, stop):
    run("fit", log, "-o", tmp_path / "model", *OPTIONS)
    whole = qz.load(tmp_path / "model")
    run("fit", log, "-o", tmp_path / "model", *OPTIONS, "--sweeps", 2)
    earlier = qz.load(tmp_path / "model")
    with eager("fit", log, "-o", tmp_path / "model", *OPTIONS) as process:
        wait_for(tmp_path / "model", "checkpoint-*", process)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode != 0
    assert_same(qz.load(tmp_path / "model"), earlier)

    assert "other settings" in run("fit", log, "-o", tmp_path / "model", *OPTIONS, "--resume", "--seed", 1).stderr
    assert "other data" in run("fit", log, "-o", tmp_path / "model", *OPTIONS, "--resume", "--timeout", 0.1).stderr
    assert "Resuming after sweep" in run("fit", log, "-o", tmp_path / "model", *OPTIONS, "--resume").stderr
    assert_same(qz.load(tmp_path / "model"), whole)
    assert len(list((tmp_path / "model").iterdir())) == 2


@pytest.mark.parametrize(("engine", "devices"), [(qz.Gibbs(10), 2), (qz.SVI(10), 1)], ids=["gibbs", "svi"])
def test_a_fit_resumes_after_the_disk_filled(log, tmp_path, monkeypatch, every_sweep, caplog, engine, devices):
    corpus, writes = qz.prepare(log), iter(range(100))

    def fit(**options):
        return qz.fit(qz.TUM(8), corpus, engine, devices=devices, **options)

    def fsync(_):
        if next(writes) >= 4:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("os.fsync", fsync)
        fit(output=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint-0-4.npz"]
    with pytest.raises(qz.QueryzooError, match="--resume"):
        qz.load(tmp_path)
    assert_same(fit(output=tmp_path, resume=True), fit())


def planted(seed):
    """Four topics with words and URLs of their own. On the demo's log, seeds differ by more than processes may."""
    rng = np.random.default_rng(seed)
    user = rng.integers(200, size=3000)
    topic = (user + (rng.random(len(user)) < 0.3)) % 4
    words = 20 * topic[:, None] + rng.integers(20, size=(len(user), 3))
    queries = [" ".join(f"w{word}" for word in each) for each in words]
    return pd.DataFrame({"user": user, "query": queries, "url": [f"site{each}.example" for each in topic]})


@pytest.mark.parametrize(("engine", "sweeps"), [("gibbs", 400), ("svi", 100)])
def test_two_processes_survive_the_loss_of_one(tmp_path, engine, sweeps):
    planted(0).to_csv(log := tmp_path / "log.csv", index=False)
    options = [*OPTIONS, "--topics", 4, "--engine", engine, "--sweeps", sweeps]

    first, second = cluster(eager, log, tmp_path, *options)
    with first, second:
        wait_for(tmp_path / "host1", "checkpoint-1-*", second)
        wait_for(tmp_path / "host0", "checkpoint-0-*", first)
        second.kill()
        assert "Another process of this fit has stopped" in first.communicate(timeout=200)[1]
    for process in cluster(start, log, tmp_path, *options, "--resume"):
        with process:
            assert "Resuming after sweep" in process.communicate(timeout=300)[1] and process.returncode == 0

    run("fit", log, "-o", tmp_path / "local", *options, "--devices", 1)
    spread, held_out = qz.load(tmp_path / "host0"), planted(1)
    assert spread.perplexity(held_out) == pytest.approx(qz.load(tmp_path / "local").perplexity(held_out), rel=0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap is read on Linux only.")
def test_a_fit_beyond_a_memory_cap_is_refused_with_advice(tmp_path):
    (tmp_path / "wide.csv").write_text("\n".join(["query", *(f"part{n} piece{n}" for n in range(60_000))]))

    args = ["fit", tmp_path / "wide.csv", "-o", tmp_path / "model", "--min-count", 1, "--topics", 10_000]
    with start(*args, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}) as process:
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (4 * 10**9, 4 * 10**9))
        message = process.communicate()[1]
    assert "GB is free" in message and "fewer topics" in message and "Traceback" not in message
    assert not (tmp_path / "model").exists()
