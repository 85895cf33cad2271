"""The report's figures against the log, and the commands that write it."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import queryzoo as qz
from queryzoo.cli.commands import demo
from queryzoo.cli.commands.report import command
from queryzoo.inference.sessions import time_curves
from queryzoo.personal.exporting import export
from queryzoo.report.notebook import notebook_html


@pytest.fixture(scope="module")
def by_need(shared, topic_of):
    need_of = {topic: need for need, topic in topic_of.items()}
    return {need_of[topic["id"]]: topic for topic in shared[1]["topics"]}


def test_sizes_and_gaps_are_those_of_the_log(by_need, log):
    for need, topic in by_need.items():
        rows = log[log["need"] == need]
        assert (topic["sessions"], topic["unanswered"]) == (len(rows), rows["url"].isna().sum())
        assert topic["noClick"] == pytest.approx(rows["url"].isna().mean(), abs=1e-4)
        interval = stats.binomtest(topic["unanswered"], len(rows)).proportion_ci(1 - 2 * stats.norm.sf(3), "wilson")
        assert topic["floor"] == pytest.approx(interval.low, abs=1e-4)
    assert {need for need, topic in by_need.items() if topic["gap"]} == {"dogs", "returns", "solar"}


def test_planted_trends_are_found_and_steady_needs_are_not(by_need):
    direction = {need: np.sign(topic["change"]) for need, topic in by_need.items()}
    planted = {"solar": 1, "jackets": 1, "navigation": -1, "skiing": -1, "climbing": 0, "cycling": 0, "dogs": 0}
    assert {need: direction[need] for need in planted} == planted
    assert direction["paddling"] <= 0  # It is above its start, but long past its peak.


def test_topics_that_only_slice_the_time_are_no_trends(report, fitted):
    """With times dealt at random nothing rises or fades, however a model groups the sessions by them."""
    arrays = fitted.corpus.arrays
    times, start = arrays.measures["time"], np.random.default_rng(0).permutation(arrays.start_times())
    arrays = replace(arrays, measures={"time": times._replace(value=start[arrays.session_of(times)])})
    slices = pd.qcut(start, 6, labels=False).astype(np.int16)[None]
    sliced = qz.Fitted(replace(fitted.corpus, arrays=arrays), replace(fitted.posterior, corpus=arrays, samples=slices))
    topics = report(sliced)[1]["topics"]
    assert all(abs(topic["late"] - topic["early"]) > 0.4 for topic in topics if topic["id"] in (0, 5))
    assert [topic["change"] for topic in topics] == [0] * 6


def test_one_busy_user_makes_no_trend_and_no_gap(report, fitted, topic_of):
    arrays, samples = fitted.corpus.arrays, fitted.posterior.samples.copy()
    late = (arrays.start_times() > np.quantile(arrays.start_times(), 0.7)) & (samples[0] == topic_of["loner"])
    samples[0, late] = unused = len(topic_of)
    data = report(replace(fitted, posterior=replace(fitted.posterior, samples=samples)), min_users=1)[1]
    (topic,) = (topic for topic in data["topics"] if topic["id"] == unused)
    assert (topic["early"], topic["noClick"], topic["change"], topic["gap"]) == (0, 1, 0, False)
    assert topic["sessions"] > 30


def test_volume_is_the_logs_and_the_curve_is_the_models(shared, by_need, fitted, log):
    topic, edges = by_need["skiing"], np.array(shared[1]["timeline"]["edges"])
    seconds = (log["time"][log["need"] == "skiing"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    assert topic["volume"] == np.histogram(seconds, edges)[0].tolist()
    _, shapes, (first, last) = time_curves(fitted.predictive)
    density = stats.beta(*shapes[topic["id"]], first, last - first).pdf((edges[1:] + edges[:-1]) / 2)
    expected = len(seconds) * density * np.diff(edges)
    assert topic["expected"][3:-3] == pytest.approx(expected[3:-3], rel=0.05, abs=0.1)


def test_the_command_writes_the_same_file_as_the_library(fitted, shared, tmp_path):
    fitted.save(tmp_path / "model")
    result = CliRunner().invoke(command, [str(tmp_path / "model"), "-o", str(tmp_path / "out.html")])
    assert result.exit_code == 0
    assert (tmp_path / "out.html").read_bytes() == shared[0].read_bytes()


def test_the_command_refuses_options_that_a_saved_model_would_ignore(tmp_path):
    result = CliRunner().invoke(command, [str(tmp_path), "-o", "out.html", "--sweeps", "9", "--seed", "0"])
    assert "To fit with --sweeps, --seed, give the log" in str(result.exception)


def test_the_command_refuses_the_outputs_name_before_it_reads_the_log(tmp_path):
    (log := tmp_path / "log.csv").write_bytes(b"")
    assert "ends in .html" in str(CliRunner().invoke(command, [str(log), "-o", str(tmp_path / "out.pdf")]).exception)


@pytest.mark.parametrize(("name", "options", "cause"), [("log.csv", {}, "html"), ("a.html", {"min_users": 0}, "min_")])
def test_a_bad_argument_overwrites_nothing(fitted, tmp_path, name, options, cause):
    (tmp_path / name).write_text("kept")
    with pytest.raises(qz.QueryzooError, match=cause):
        qz.write_report(fitted, tmp_path / name, **options)
    assert (tmp_path / name).read_text() == "kept"


def test_an_export_has_no_sessions_to_report_on(fitted, tmp_path):
    exported = export(fitted)
    with pytest.raises(qz.QueryzooError, match="is an export"):
        qz.write_report(exported, tmp_path / "report.html")
    assert "kayak" in (html := notebook_html(exported))
    assert f"{exported.corpus.arrays.sessions:,} sessions" not in html


def test_a_missing_pyldavis_is_named(fitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyLDAvis", None)
    with pytest.raises(qz.QueryzooError, match="pip install pyldavis"):
        qz.to_pyldavis(fitted)


def test_only_the_demo_is_labelled_as_simulated(report, shared, tmp_path):
    assert CliRunner().invoke(demo.command, ["-o", str(tmp_path)]).exit_code == 0
    pages = tmp_path / "report.html", report(qz.load(tmp_path / "model"))[0], shared[0]
    assert ["Simulated log" in page.read_text("utf-8") for page in pages] == [True, True, False]
