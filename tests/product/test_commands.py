"""The main job from the command line."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from program import run

import queryzoo as qz


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    log = qz.demo_log(200, 3000).drop(columns="need")
    early = log["time"] < "2026-10-01"
    log[early].to_csv(folder / "early.csv", index=False)
    late = pd.concat([log[~early], log[~early].head(30).assign(user="newcomer", query="packraft kayak")])
    late.to_csv(folder / "late.csv", index=False)
    assert fit(folder, "model").exit_code == 0
    return folder


def fit(folder, name, *options):
    return run(
        "fit", folder / "early.csv", "-o", folder / name, "--model", "tum", "--topics", 12, "--sweeps", 40, *options
    )


def table(result):
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout))


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from queryzoo.cli.main import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"demo", "fit", "score"} <= set(printed) and not {"jax", "numpy", "pyarrow", "pandas"} & set(printed)


def test_equal_runs_print_equal_json_and_match_python(folder):
    fit(folder, "again")
    first, again = (run("topics", folder / name, "--json").stdout for name in ("model", "again"))
    assert first == again
    from_python = qz.fit(qz.TUM(12), qz.prepare(qz.read_log(folder / "early.csv")), qz.Gibbs(sweeps=40))
    assert [topic["terms"] for topic in json.loads(first)] == from_python.topics()["terms"].tolist()


def test_topics_are_the_shops(folder):
    lines = run("topics", folder / "model").stdout.splitlines()
    assert any({"kayak", "canoe"} <= set(line.split()) and "tent" not in line for line in lines)


def test_score_keeps_every_session_of_unknown_users_and_words(folder):
    log = "user,query,time\nnobody,zzz,2030-01-01\nnobody,sea kayak qqq,2030-02-01\nvisitor1,the,2030-01-01\n"
    (folder / "odd.csv").write_text(log)
    result = run("score", folder / "model", folder / "odd.csv")
    scores = table(result).sort_values(["user", "time"])
    assert scores["terms"].tolist() == [0, 2, 0] and scores["terms_logp"].notna().all()
    assert "2026-05" < scores["predicted_time"].iloc[1] < "2026-09"
    assert "50.0% of the terms are unknown" in result.stderr


def test_a_score_depends_on_nothing_but_the_user_and_the_terms(folder):
    fitted, log = qz.load(folder / "model"), pd.read_csv(folder / "late.csv").assign(visit=lambda rows: rows.index)
    columns = ["terms_logp", "predicted_time"]
    together = fitted.score(qz.read_log(log, session_column="visit")).set_index("session")[columns]
    changed = log[::7].assign(time="2026-01-05", url="https://shop.example/dogs/leash")
    apart = fitted.score(qz.read_log(changed, session_column="visit")).set_index("session")[columns]
    pd.testing.assert_frame_equal(apart, together.loc[apart.index], check_exact=True)


def test_update_keeps_topic_numbers_and_takes_in_what_is_new(folder):
    assert run("update", folder / "model", folder / "late.csv", "-o", folder / "updated").exit_code == 0
    old, new = qz.load(folder / "model"), qz.load(folder / "updated")
    both = old.sessions().merge(new.sessions(), on=["user", "time"])
    assert len(both) == len(old.sessions()) and (both["topic_x"] == both["topic_y"]).mean() > 0.95
    assert "newcomer" in new.profiles().index and new.score("packraft")["terms"][0] == 1
    assert new.time_curves().index[-1].month == 12


def test_profiles_of_new_users_follow_their_searches(folder):
    rows = [
        f"{user},{query},2026-06-0{day}"
        for day in range(1, 9)
        for user, query in [("a", "sea kayak"), ("b", "dog boots")]
    ]
    (folder / "new.csv").write_text("\n".join(["user,query,time", *rows]))
    profiles = table(run("profiles", folder / "model", folder / "new.csv")).set_index("user")
    expected = qz.load(folder / "model").score(["sea kayak", "dog boots"])["topic"]
    assert profiles.idxmax(axis=1).tolist() == [f"topic_{topic}" for topic in expected]
    assert profiles.sum(axis=1).tolist() == pytest.approx([1, 1]) and (profiles.max(axis=1) > 0.5).all()


def test_a_declaration_file_reads_the_logs_own_column(folder):
    (folder / "my.toml").write_text('[[emits]]\ncolumn = "term"\n[[emits]]\ncolumn = "device"\n')
    assert fit(folder, "mine", "--model", folder / "my.toml").exit_code == 0
    assert "device: phone, desktop" in run("topics", folder / "mine").stdout
    assert "each device ~" in run("models", folder / "my.toml").stdout
    (folder / "my.toml").write_text('[[emits]]\ncolumn = "country"\n')
    assert "needs a column 'country'" in fit(folder, "mine", "--model", folder / "my.toml").stderr


def test_a_log_of_queries_alone_says_what_was_left_out(folder):
    pd.read_csv(folder / "early.csv")[["query"]].to_csv(folder / "bare.csv", index=False)
    result = run("fit", folder / "bare.csv", "-o", folder / "bare", "--model", "ctm", "--topics", 12)
    assert "no clicks" in result.stderr and "no times" in result.stderr
    assert table(run("score", folder / "bare", folder / "bare.csv"))["predicted_time"].isna().all()


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (["fit", "early.csv", "-o", "early.csv"], "is a file"),
        (["fit", "early.csv", "-o", "."], "holds other files"),
        (["fit", "early.csv", "-o", "x", "--topics", "0"], "number of topics"),
        (["fit", "early.csv", "-o", "x", "--seed", "-1"], "seed"),
        (["fit", "early.csv", "-o", "x", "--processes", "2"], "--coordinator"),
        (["fit", "late.csv", "-o", "x", "--start", "model"], "update"),
        (["fit", "missing.csv", "-o", "x"], "missing.csv"),
        (["score", "model", "late.csv", "-o", "late.csv"], "is an input"),
        (["topics", "early.csv"], "no model"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(folder, monkeypatch, args, reason):
    monkeypatch.chdir(folder)
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    result = run(*args)
    assert result.exit_code == 1 and reason in result.stderr
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_a_later_log_may_have_other_columns_and_another_encoding(tmp_path):
    rows = "\n".join(f"u{n % 5},café crème,{n}" for n in range(20))
    (tmp_path / "old.csv").write_text(f"user,txt,sid\n{rows}", "cp1252")
    (tmp_path / "new.csv").write_text(f"user,query,other\n{rows}", "utf-8")
    options = ["--encoding", "cp1252", "--query-column", "txt", "--session-column", "sid", "--topics", 2]
    run("fit", tmp_path / "old.csv", "-o", tmp_path / "model", *options)
    for name, sessions in {"old.csv": 20, "new.csv": 5}.items():
        assert table(run("score", tmp_path / "model", tmp_path / name))["terms"].tolist() == [2] * sessions


@pytest.mark.parametrize("model", ["ctm", "refind"])
def test_an_update_takes_in_clicks_and_times_that_the_first_log_lacked(folder, model):
    first = qz.fit(qz.declare(model, 4), pd.read_csv(folder / "early.csv")[["user", "query"]], qz.Gibbs(4))
    topics = first.update(folder / "late.csv", engine=qz.Gibbs(4)).topics()
    assert topics["urls"].str.len().all() and (topics["median_time"].dt.month >= 10).all()


def test_an_export_cannot_be_updated(folder):
    with pytest.raises(qz.QueryzooError, match="full model"):
        qz.export(qz.load(folder / "model")).update(folder / "late.csv")


def test_score_keeps_a_date_far_from_the_others(folder):
    log = pd.read_csv(folder / "late.csv")
    log.loc[0, "time"] = "2031-01-01 00:00:00+00:00"
    assert qz.load(folder / "model").score(log)["time"].max().year == 2031


def test_a_log_goes_to_its_report_in_one_command(folder):
    assert run("report", folder / "early.csv", "-o", folder / "report.html", "--sweeps", 20).exit_code == 0
    assert "kayak" in (folder / "report.html").read_text("utf-8")
    assert "fitted already" in run("report", folder / "model", "-o", folder / "report.html", "--topics", 3).stderr


def test_searches_without_a_user_count_for_nobody_when_terms_are_hidden():
    log = pd.DataFrame({"user": [*"abcde", *[None] * 6], "query": ["tent"] * 5 + ["secret"] * 6})
    fitted = qz.fit(qz.MWM(1), log, qz.Gibbs(2))
    assert set(fitted.values()["term"]) == {"tent", "secret"}
    assert set(fitted.values(min_users=5)["term"]) == {"tent"}
