"""A fit by several processes, each with its own users alone, against the same fit by one."""

import re

import numpy as np
import pandas as pd
import pytest
from program import cluster, run, start

import queryzoo as qz

DECLARATION = """
topics = 24
emits = [
    { column = "term", prior = { each = 0.02, learn = false, symmetric = false } },
    { column = "url", given = "query" },
    { column = "device" },
    { kind = "beta" },
]
"""


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """With words that each process sees once at most, and a device and a last day that only one of them sees."""
    rows = qz.demo_log(200, 3000).drop(columns="need")
    rare = rows.groupby("user").head(1)[:150].assign(query=[f"rare{n // 2} lone{n}" for n in range(150)])
    rare.iloc[0, [2, 4]] = rows["time"].max() + pd.Timedelta(days=1), "watch"
    path = tmp_path_factory.mktemp("processes") / "log.csv"
    pd.concat([rows, rare, rare[:3].assign(query="")]).to_csv(path, index=False)
    return path


def spelled(corpus):
    """Every item with its user and its session's start, whatever the numbering."""
    arrays, users = corpus.arrays, np.array(corpus.session_users().to_pylist())
    return {
        name: sorted(
            zip(
                users[session],
                arrays.start_times()[session],
                corpus.vocabularies[name].take(items.value).to_pylist(),
                strict=True,
            )
        )
        for name, items in arrays.columns.items()
        for session in [arrays.session_of(items)]
    }


@pytest.mark.parametrize(("model", "processes", "devices"), [("declared", 3, 1), ("refind", 2, 2)])
def test_processes_with_a_share_each_make_the_model_of_the_whole_log(log, tmp_path, model, processes, devices):
    if model == "declared":
        (model := tmp_path / "model.toml").write_text(DECLARATION)
    options = ["--model", model, "--topics", 24, "--min-count", 2]
    held = []
    for process in cluster(start, log, tmp_path, *options, processes=processes, devices=devices):
        with process:
            notes = process.communicate(timeout=300)[1]
            assert process.returncode == 0, notes
            held.append(int(re.search(r"(\d+) users", notes)[1]))

    run("fit", log, "-o", tmp_path / "local", *options, "--devices", 1)
    spread, local = qz.load(tmp_path / "host0"), qz.load(tmp_path / "local")
    assert sum(held) == len(local.corpus.users) and max(held) < 1.5 * sum(held) / processes
    assert spread.corpus.vocabularies == local.corpus.vocabularies
    assert "rare7" in spread.corpus.vocabularies["term"].to_pylist()
    assert spelled(spread.corpus) == spelled(local.corpus)
    assert (spread.corpus.dropped, spread.posterior.domain) == (local.corpus.dropped, local.posterior.domain)
    assert spread.posterior.weights.keys() == local.posterior.weights.keys()
    assert len(set(spread.corpus.session_ids.to_pylist())) == spread.corpus.arrays.sessions
    assert spread.perplexity(log) == pytest.approx(local.perplexity(log), rel=0.02)
