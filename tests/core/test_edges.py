"""Corpora and settings at the edges."""

import jax
import numpy as np
import pandas as pd
import pytest
from oracle import random_corpus

import queryzoo as qz
from queryzoo.inference.devices import Devices
from queryzoo.inference.fit import Job, fit

ENGINES = [qz.Gibbs(sweeps=30), qz.SVI(sweeps=30)]


def two_needs(times="2026-03-01 12:00"):
    queries = ["red wine glass", "fast bike wheel"] * 20
    return pd.DataFrame({"user": np.arange(40) // 4, "query": queries, "time": times, "visit": np.arange(40)})


def in_order(scores):
    return scores.sort_values("session", key=pd.to_numeric, ignore_index=True)


def prepared(log):
    return qz.prepare(qz.read_log(log, session_column="visit"), tokenizer="whitespace", keep_robots=True)


@pytest.mark.parametrize("engine", ENGINES, ids=["gibbs", "svi"])
def test_one_timestamp_no_clicks_and_more_topics_than_sessions(engine):
    fitted = qz.fit(qz.CTM(53), prepared(two_needs()), engine)
    scores = in_order(fitted.score(prepared(two_needs("2031-01-01"))))
    assert np.isfinite(scores["terms_logp"]).all() and np.isfinite(fitted.trace()["log_likelihood"]).all()
    assert not set(scores["topic"][::2]) & set(scores["topic"][1::2])
    assert (scores["predicted_time"] == pd.Timestamp("2026-03-01 12:00", tz="UTC")).all()
    assert fitted.topics()["share"].sum() == pytest.approx(1) and len(fitted.topics()) == 53


def test_empty_topics_are_reported():
    fitted = qz.fit(qz.MWM(200), prepared(two_needs()), qz.Gibbs(sweeps=30, samples=1))
    assert "Unused topics" in fitted.summary()
    assert (fitted.topics()["sessions"] == 0).sum() >= 160 and np.isfinite(fitted.time_curves()).all(axis=None)


@pytest.mark.parametrize("engine", ENGINES, ids=["gibbs", "svi"])
def test_a_session_of_ten_thousand_terms_joins_its_topic(engine):
    log = two_needs()
    log.loc[0, "query"] = "red wine glass wine " * 2500
    fitted = qz.fit(qz.MWM(2), prepared(log), engine)
    scores = in_order(fitted.score(prepared(log)))
    assert scores["terms"][0] == 10_000 and -12_000 < scores["terms_logp"][0] < -10_000
    assert scores["topic"][0] == scores["topic"][2] != scores["topic"][1]


def test_one_session_and_one_topic():
    fitted = qz.fit(qz.TUM(1), qz.prepare(["lonely query"]))
    assert fitted.perplexity("lonely") == pytest.approx(2)


def test_plain_documents_and_a_bare_string():
    fitted = qz.fit(qz.LDA(2), ["apple pear plum apple", "bus tram train bus", "pear plum", "tram train"] * 10)
    assert {frozenset(terms[:3]) for terms in fitted.topics()["terms"]} == {
        frozenset(["apple", "pear", "plum"]),
        frozenset(["bus", "tram", "train"]),
    }
    assert fitted.score("plum and apple")["terms"].tolist() == [2]
    assert fitted.score(["zebra"])[["terms", "terms_logp"]].to_numpy().tolist() == [[0, 0]]


@pytest.mark.parametrize(("candidates", "devices"), [(0, 1), (3, 1), (3, 2)])
def test_counts_are_those_of_the_topics(candidates, devices):
    corpus, model, on = random_corpus(0, sessions=200), qz.TUM(5), Devices.choose(count=devices)
    job = Job.of(model, corpus, qz.Gibbs(sweeps=5, block=16, candidates=candidates), devices=on)
    run = job.run()
    topic, states = job.posterior(run).samples[0], on.get(run.state)
    for number, name in enumerate(["term", "url"]):
        items, expected = corpus.columns[name], np.zeros((corpus.columns[name].size, 5), int)
        np.add.at(expected, (items.value, topic[corpus.session_of(items)]), 1)
        own = [jax.tree.map(np.subtract, s.counts.tables, s.others) if s.others else s.counts.tables for s in states]
        np.testing.assert_array_equal(sum(each[number].counts for each in own)[: items.size], expected)
        np.testing.assert_array_equal(sum(each[number].totals for each in own)[0], expected.sum(axis=0))
    np.testing.assert_array_equal(sum(s.counts.mix.sum(axis=0) for s in states), np.bincount(topic, minlength=5))


@pytest.mark.parametrize("engine", ENGINES, ids=["gibbs", "svi"])
def test_the_seed_decides_the_result(engine):
    first, again, other = (fit(qz.MWM(4), random_corpus(0, 200), engine, seed=seed).samples for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("model", [qz.Refind(4), qz.MWM(4), qz.LDA(4)], ids=["refind", "mwm-t", "lda-t"])
def test_short_queries_without_users_do_not_melt_into_noise(model):
    rng = np.random.default_rng(0)
    queries = [" ".join(f"{need}{n}" for n in rng.integers(8, size=2)) for need in rng.choice(list("wxyz"), 600)]
    topics = qz.fit(model, queries).topics(top=8)["terms"]
    assert sorted("".join({term[0] for term in terms}) for terms in topics) == list("wxyz")


def test_with_as_many_topics_as_users_a_few_sweeps_find_each_ones_own():
    """From a random start, candidates need hundreds of sweeps for this."""
    rng, user = np.random.default_rng(0), np.repeat(np.arange(40), 50)
    words = [f"w{word}" for word in 10 * user + rng.integers(10, size=len(user))]
    log = pd.DataFrame({"user": user, "session": np.arange(len(user)), "query": words})
    fitted = qz.fit(qz.LDA(40), qz.read_log(log, session_column="session"), qz.Gibbs(5, candidates=2))
    assert fitted.perplexity(log) < 11
