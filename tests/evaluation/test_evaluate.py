"""`evaluate` and `stability`, from Python and from the command line."""

import io
from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from program import run

import queryzoo as qz
from queryzoo.eval.splits import deal
from queryzoo.evaluation import evaluate as module
from queryzoo.evaluation.candidates import candidates
from queryzoo.topics.model_files import usual_topics

QUICK = qz.Gibbs(sweeps=30)


@pytest.fixture(scope="module", autouse=True)
def few_ranks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("queryzoo.eval.compare.RANKED", 100)
        yield


@pytest.fixture(scope="module")
def log():
    return qz.demo_log(users=100, sessions=1500)


@pytest.fixture(scope="module")
def scores(log):
    return qz.evaluate(log, ["lda-t", "ctm"], topics=12, engines=QUICK, folds=2)


@pytest.fixture
def posteriors(monkeypatch):
    """Those of all fits that `evaluate` makes."""
    made, fit = [], module.fit
    monkeypatch.setattr(module, "fit", lambda *args, **options: made.append(fit(*args, **options)) or made[-1])
    return made


def means(scores, split, metric):
    return scores.query("split == @split and metric == @metric").groupby("model")["value"].mean()


def test_every_metric_stands_beside_its_baselines(scores):
    assert np.isfinite(scores["value"]).all()
    for split in ("random", "future"):
        terms, clicks = means(scores, split, "term_perplexity"), means(scores, split, "click_perplexity")
        assert terms["ctm"] < terms["user unigram"] < terms["unigram"] and terms["lda-t"] < terms["unigram"]
        assert max(clicks["ctm"], clicks["click graph"]) < clicks["user unigram"] < clicks["unigram"]
        assert "lda-t" not in clicks
    days = means(scores, "random", "date_error")
    assert max(days["ctm"], days["lda-t"]) < days["median date"]
    assert (
        set(means(scores, "random", "npmi").index)
        == set(means(scores, "random", "diversity").index)
        == {"lda-t", "ctm"}
    )
    assert {"ctm", "click graph", "last click"} <= set(means(scores, "future", "click_mrr").index)
    assert {"ctm", "most popular"} <= set(means(scores, "future", "completion_mrr").index)


def test_all_are_scored_on_the_same_items_in_every_fold(scores):
    held_out = scores[~scores["metric"].isin(["npmi", "diversity"])]
    assert (held_out.groupby(["split", "fold", "metric"])["count"].nunique() == 1).all()
    assert (scores.groupby(["split", "model", "metric"])["fold"].agg(tuple) == (0, 1)).all()


def test_held_out_sessions_never_reach_a_fit(log, posteriors):
    """Rewriting one fold's terms, clicks and times changes the other fold's fit, and nothing in its own."""
    log = log.assign(session=np.arange(len(log)), query=log["query"] + [f" rare{n // 2}" for n in range(len(log))])
    corpus = qz.prepare(qz.read_log(log, session_column="session"), min_count=2)
    arrays, rng = corpus.arrays, np.random.default_rng(0)
    held_out = deal(arrays.sessions, 2) == 0

    def rewritten(items, values):
        return items._replace(value=np.where(held_out[arrays.session_of(items)], values, items.value))

    columns = {
        n: rewritten(c, rng.integers(c.size, size=len(c.value), dtype=np.int32)) for n, c in arrays.columns.items()
    }
    other = replace(arrays, columns=columns, measures={"time": rewritten(arrays.measures["time"], 0.0)})
    for each in (corpus, replace(corpus, arrays=other)):
        qz.evaluate(each, "tum", topics=12, engines=QUICK, folds=2, splits="random")
    own, other_fold, own_again, other_again = (
        [np.asarray(leaf).tolist() for leaf in jax.tree.leaves([p.domain, p.samples, p.parameters, vars(p.corpus)])]
        for p in posteriors
    )
    assert own == own_again and other_fold != other_again
    assert np.bincount(posteriors[0].corpus.columns["term"].value).min() == 2


def test_folds_share_their_compilations(log, caplog):
    with jax.log_compiles():
        qz.evaluate(log, "lda-t", topics=7, engines=QUICK, folds=5, splits="random")
    compiled = [
        each.getMessage().split(" with global")[0] for each in caplog.records if each.msg.startswith("Compiling")
    ]
    assert compiled and len(compiled) == len(set(compiled))


@pytest.mark.parametrize(
    ("missing", "absent"),
    [
        ("url", {"click_perplexity", "click graph"}),
        ("time", {"date_error", "median date"}),
        ("user", {"future", "user unigram"}),
    ],
)
def test_a_log_may_lack_a_column(log, scores, missing, absent):
    def words(table):
        return {*table["split"], *table["model"], *table["metric"]}

    result = qz.evaluate(log.drop(columns=missing), "lda-t", topics=12, engines=QUICK, folds=2)
    assert absent <= words(scores) - words(result) and "term_perplexity" in words(result)
    assert np.isfinite(result["value"]).all()


def test_a_sweep_prefers_the_planted_topics_to_fewer(log):
    scores = qz.evaluate(log, "tum", topics=[3, 12], engines=QUICK, folds=2, splits="random")
    assert "use 12 topics, the most tried" in qz.scoreboard(scores)


def test_the_fewest_topics_near_the_best_are_recommended():
    sweep = {"topics": [80, 10, 20, 40], "value": [105, 130, 101.9, 100], "metric": "term_perplexity"}
    scores = pd.DataFrame({"split": "random", "model": "tum", "engine": "gibbs", "fold": 0, **sweep})
    assert qz.recommend_topics(scores).to_numpy().tolist() == [["tum", "gibbs", 20, 101.9]]


def test_the_scoreboard_shows_the_mean_and_the_spread(scores):
    values = scores.query("split == 'random' and model == 'ctm' and metric == 'term_perplexity'")["value"].to_numpy()
    assert f"{values.mean():.1f} ± {np.ptp(values) / np.sqrt(2):.1f}" in qz.scoreboard(scores)
    with pytest.raises(qz.QueryzooError, match="several numbers of topics"):
        qz.recommend_topics(scores)


def test_a_named_model_gets_as_many_topics_as_fit_gives_it(log):
    scores = qz.evaluate(log, "mwm-t", engines=QUICK, folds=2, splits="random")
    assert set(scores["topics"].dropna()) == {usual_topics(qz.prepare(log).arrays.sessions)} != {50}


def test_a_fault_in_scoring_reaches_the_caller(log, monkeypatch):
    monkeypatch.setattr(module.Trial, "readability", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        qz.evaluate(log, "lda-t", topics=12, engines=QUICK, folds=2, splits="random")


def test_candidates_are_told_apart():
    own = [qz.Model(5, emits=[qz.Categorical("term"), qz.Categorical(name)]) for name in ("device", "need")]
    listed = candidates(["TUM", qz.TUM(50), *own], None, [qz.Gibbs(), qz.Gibbs(9), qz.SVI()])
    assert [each.name for each in listed[::3]] == ["tum", "custom", "custom-2"]
    assert [each.engine_name for each in listed[:3]] == ["gibbs", "gibbs-2", "svi"]
    assert [(each.name, each.model.topics) for each in candidates({"a": own[0]}, [2, 3], None)] == [("a", 2), ("a", 3)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "number of folds"),
        ({"future": 20}, "between 0 and 1"),
        ({"splits": "past"}, "'random' or 'future'"),
        ({"models": "tim"}, "neither a model's name"),
        ({"models": [qz.TUM]}, "A model is"),
        ({"models": []}, "nothing to compare"),
        ({"topics": [5, 0]}, "number of topics"),
        ({"engines": qz.SVI}, "An engine is"),
        ({"models": qz.Model(5, emits=[qz.Categorical("country")])}, "needs a column 'country'"),
        ({}, "too small"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(qz.QueryzooError, match=message):
        qz.evaluate(["red tent", "blue kayak"], **options)


def test_the_command_prints_and_writes_what_python_returns(log, scores, tmp_path):
    log.to_csv(path := tmp_path / "log.csv", index=False)
    options = "--model", "lda-t, ctm", "--topics", 12, "--sweeps", 30, "--folds", 2, "--split", "random"
    options += "--device", "cpu"
    result = run("evaluate", path, *options, "-o", tmp_path / "scores.csv")
    expected = scores.query("split == 'random'")
    assert result.stdout.strip() == qz.scoreboard(expected)
    assert pd.read_csv(tmp_path / "scores.csv")["value"].tolist() == pytest.approx(expected["value"].tolist())
    assert "is an input" in run("evaluate", path, "-o", path).stderr


def test_planted_topics_are_stable_and_those_of_noise_are_not(log, tmp_path):
    log.to_csv(path := tmp_path / "log.csv", index=False)
    planted = pd.read_csv(io.StringIO(run("stability", path, "--model", "tum", "--topics", 12, "--seeds", 3).stdout))
    assert planted["terms"].tolist() == qz.fit(qz.TUM(12), log).topics()["terms"].str.join(" ").tolist()
    noise = qz.stability(qz.LDA(12), np.random.default_rng(0).integers(500, size=(300, 5)).tolist(), QUICK, seeds=3)
    assert planted["stability"].median() > 0.95 and noise["stability"].median() < 0.6
    assert (planted["least"] <= planted["stability"]).all()
