"""A fit by several processes, each with its own users alone, against the same fit by one."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from program import cluster, run, start

import queryzoo as qz
from queryzoo.logs import together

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


@pytest.mark.parametrize(("other", "message"), [("missing.csv", "There is no file"), ("other.csv", "differ in: log")])
def test_one_process_with_another_log_stops_both_with_the_cause(log, tmp_path, other, message):
    (tmp_path / "other.csv").write_text(log.read_text().replace("rare7", "rare8"))

    def launch(command, log, *options):
        return start(command, tmp_path / other if options[-1] == 1 else log, *options)

    for process in cluster(launch, log, tmp_path):
        with process:
            assert message in process.communicate(timeout=90)[1] and process.returncode == 1


def prepared_in_threads(rows, *options):
    """Threads stand in for processes, as they start at once."""
    barrier, posted = threading.Barrier(len(options), timeout=30), {}

    class Threads(qz.Processes):
        def each(self, values):
            posted[self.number] = values
            barrier.wait()
            everyone = [posted[n] for n in range(self.among)]
            barrier.wait()
            return iter(everyone)

        def stacked(self, values):
            return np.stack(list(self.each(values)))

    def prepare(number, given):
        share = Threads(number, len(options))
        return qz.prepare(qz.read_log(rows, share=share), processes=share, **given)

    with ThreadPoolExecutor(len(options)) as pool:
        return list(pool.map(prepare, range(len(options)), options))


def test_a_share_without_clicks_does_not_decide_how_they_count():
    rows = qz.demo_log(30, 300)
    rows["url"] = rows["url"].mask(rows["user"].isin(qz.read_log(rows, share=(0, 2)).rows["user"].to_pylist()))
    whole = qz.prepare(rows)
    assert whole.preparation.clicks == "url"
    assert [each.vocabularies["url"] for each in prepared_in_threads(rows, {}, {})] == [whole.vocabularies["url"]] * 2


def test_other_options_and_whole_logs_are_refused():
    rows = qz.demo_log(30, 300)
    with pytest.raises(qz.QueryzooError, match="differ in: min count"):
        prepared_in_threads(rows, {}, {"min_count": 1})
    with pytest.raises(qz.QueryzooError, match="other processes' users"):
        qz.prepare(rows, processes=qz.Processes(0, 2))


def test_more_text_than_a_model_can_hold_is_refused_before_the_fit(monkeypatch):
    monkeypatch.setattr(together, "MOST_TEXT", 20)
    assert qz.prepare(["red wine", "green tea"]).arrays.sessions == 2
    with pytest.raises(qz.QueryzooError, match="queries exceed"):
        qz.prepare(["red wine", "green tea", "black coffee"])
