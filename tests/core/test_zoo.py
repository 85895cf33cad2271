"""Every model through both engines: simulate, fit, recover the planted topics, save, load, score."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from oracle import papers_models
from scipy.optimize import linear_sum_assignment

import queryzoo as qz
from queryzoo.zoo.observations import observe

TOPICS = 3
TERMS = qz.Categorical("term")
DECLARED = {
    "device-by-country": qz.Model(
        TOPICS, emits=[TERMS, qz.Categorical("device", given="country", prior=qz.Dirichlet(0.2)), qz.Periodic()]
    ),
    "weighted-asymmetric": qz.Model(
        TOPICS,
        emits=[
            qz.Categorical("term", prior=qz.Dirichlet(0.01, symmetric=False)),
            qz.Categorical("url", "shelf", weight=0.5, prior=qz.Dirichlet(0.02, learn=False, symmetric=False)),
            qz.Beta(weight=0.5),
            qz.Periodic(period="week"),
        ],
        prior=qz.Dirichlet(0.3, learn=False),
    ),
    "link-lda": qz.Model(TOPICS, "token", [TERMS, qz.Categorical("url", given="query")]),
}
MODELS = papers_models(TOPICS) | DECLARED
ENGINES = {"gibbs": qz.Gibbs(sweeps=100), "svi": qz.SVI(sweeps=60)}


def accuracy(planted, found):
    table = pd.crosstab(planted, found).to_numpy()
    return table[linear_sum_assignment(-table)].sum() / len(planted)


def sessions_of(queries, user):
    times = pd.Timestamp("2026-02-01") + pd.to_timedelta(np.arange(len(queries)), unit="min")
    log = pd.DataFrame({"user": user, "query": queries, "time": times, "visit": np.arange(len(queries))})
    return qz.read_log(log, session_column="visit")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", MODELS)
def test_a_model_recovers_what_it_planted_and_scores_after_loading(name, engine, tmp_path):
    model = MODELS[name]
    planted = qz.simulate(model, users=60, sessions=1500, sizes={"term": 600, "url": 300}, seed=1)
    fitted = qz.fit(model, planted.corpus, ENGINES[engine])

    terms = observe(model, planted.corpus.arrays).emitted[0]
    term_units = terms.unit[terms.value < 600]
    assert accuracy(planted.item_topics["term"], fitted.posterior.samples[0, term_units]) > 0.9
    assert np.isfinite(fitted.trace()["log_likelihood"]).all()

    fitted.save(tmp_path / "model")
    loaded = qz.load(tmp_path / "model")
    assert loaded.model == model
    pd.testing.assert_frame_equal(loaded.topics(), fitted.topics())
    scores = loaded.score(planted.corpus)
    pd.testing.assert_frame_equal(scores, fitted.score(planted.corpus))
    assert len(scores) == 1500 and np.isfinite(scores["terms_logp"]).all()
    assert scores["predicted_time"].notna().all() == any(isinstance(each, qz.Beta) for each in model.emits)
    assert loaded.perplexity(planted.corpus) < 60  # Of 600 terms, a topic uses a few dozen.


@pytest.mark.parametrize("name", MODELS)
def test_probabilities_of_all_short_sessions_sum_to_one(name):
    planted = qz.simulate(MODELS[name], users=5, sessions=60, sizes={"term": 3, "url": 4})
    fitted = qz.fit(MODELS[name], planted.corpus, qz.Gibbs(sweeps=6))
    for user, length in product(["user0", "stranger"], [1, 2, 3]):
        queries = [" ".join(terms) for terms in product(["term0", "term1", "term2"], repeat=length)]
        assert np.exp(fitted.score(sessions_of(queries, user))["terms_logp"]).sum() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("name", ["mwm-t", "mwm-tu", "tum", "ctm", "tot-t"])
def test_an_early_topic_is_found_early(name):
    planted = qz.simulate(MODELS[name], users=60, sessions=1500, sizes={"term": 600, "url": 300}, seed=1)
    fitted = qz.fit(MODELS[name], planted.corpus, ENGINES["gibbs"])
    found = fitted.sessions().groupby(planted.session_topic)["topic"].agg(lambda topics: topics.mode()[0])
    assert fitted.topics()["median_time"][found].is_monotonic_increasing
    assert fitted.time_curves().idxmax()[found].is_monotonic_increasing


@pytest.mark.parametrize(("first", "second"), [("gibbs", "svi"), ("svi", "gibbs")])
def test_either_engine_goes_on_from_the_others_topics(first, second):
    corpus = qz.simulate(MODELS["tum"], users=60, sessions=1500, sizes={"term": 600, "url": 300}, seed=1).corpus
    earlier = qz.fit(MODELS["tum"], corpus, ENGINES[first])
    later = qz.fit(MODELS["tum"], corpus, type(ENGINES[second])(sweeps=4), seed=9, start=earlier)
    assert (later.sessions()["topic"] == earlier.sessions()["topic"]).mean() > 0.98


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("each", [0.02, 0.2])
def test_priors_are_learned(engine, each):
    truth = qz.Model(TOPICS, emits=[qz.Categorical("term", prior=qz.Dirichlet(each))], prior=qz.Dirichlet(5 * each))
    corpus = qz.simulate(truth, users=200, sessions=6000, sizes={"term": 1500}).corpus
    learned = qz.fit(qz.Model(TOPICS), corpus, ENGINES[engine]).posterior.parameters
    assert learned.priors[0].mean() == pytest.approx(each, rel=0.3)
    assert learned.mix_prior.mean() == pytest.approx(5 * each, rel=0.35)
