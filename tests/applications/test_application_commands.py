import io
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from queryzoo.cli.main import main

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "column", "expected"),
    [
        ("dates model -q snow -q =toy", "query", ["snow", "'=toy"]),
        ("communities model --count 3", "users", [20] * 3 + [15] * 3 + [10] * 3),
        ("communities model --count 3 --members", "community", [0] * 20 + [1] * 15 + [2] * 10),
        ("communities model --labels users.csv", "method", ["tum", "tf-idf", "lsi", "click graph", "random"]),
        ("annotate model www.toy.example www.surf.example --top 1", "term", ["toy", "surf"]),
        ("annotate model -q candle --top 1", "url", ["candle.example"]),
        ("annotate model --url-categories urls.csv", "urls", [13] * 4),
    ],
)
def test_tables(run, line, column, expected):
    assert pd.read_csv(io.StringIO(run(line).stdout))[column].tolist() == expected


def test_dates_of_a_log_are_set_beside_the_median(run):
    result = run("dates model log.csv")
    means = pd.read_csv(io.StringIO(result.stdout))[["days_off", "median_days_off"]].mean()
    assert means.iloc[0] < 7 < 100 < means.iloc[1]
    assert all(f"{mean:.1f} days" in result.stderr for mean in means)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dates model", "either"),
        ("communities model --labels users.csv -o users.csv", "is an input"),
        ("communities model --labels urls.csv", "header row"),
        ("annotate model --url-categories missing.csv", "missing.csv"),
    ],
)
def test_refusals(run, line, message):
    result = run(line)
    assert result.exit_code and message in result.stderr


def test_the_papers_script(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(BENCHMARKS), *sys.path])
    script = runpy.run_path(str(BENCHMARKS / "paper.py"))["applications"].__globals__
    script.update(MODELS=("tum",), COMMUNITIES=(3,), REPEATS=1)  # Each further model costs a compilation.
    line = [folder / "log.csv", "-o", tmp_path, "--url-categories", folder / "urls.csv", "--topics", 6, "--folds", 2]
    assert CliRunner().invoke(script["main"], list(map(str, line)), catch_exceptions=False).exit_code == 0
    dates = pd.read_csv(tmp_path / "scores.csv").query("metric == 'date_error'").groupby("model")["value"].mean()
    assert dates["tum"] < 10 < dates["median date"]
    assert pd.read_csv(tmp_path / "communities.csv")["adjusted_rand"][0] == 1
    assert len(list(tmp_path.glob("paper-*.png"))) == 3
