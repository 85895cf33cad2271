import json
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest

import queryzoo as qz
from queryzoo.inference.chain import topic_terms
from queryzoo.inference.choice import Choice, Source
from queryzoo.inference.fit import fit
from queryzoo.inference.recall import term_items
from queryzoo.zoo.corpus import Column, CorpusArrays
from queryzoo.zoo.declarations import from_data, to_data
from queryzoo.zoo.novelty import counted
from queryzoo.zoo.simulate import simulate

TERMS, URLS = 5, 4
PARTS = qz.Refind(3).recalls
VARIANTS = {
    "refind": PARTS,
    "narrow window": [qz.Return(window=3)],
    "no return": PARTS[1:],
    **{repr(part): [part] for part in PARTS},
}


def sessions_of(spelled, user, like, query=None, url=None):
    """One search for each list of terms. A query of -1 is unknown."""
    every = np.arange(len(spelled), dtype=np.int32)
    terms = np.repeat(every, [len(each) for each in spelled]), np.int32([t for each in spelled for t in each])
    columns = {"term": Column(*terms, like.columns["term"].size)}
    for name, values in (("query", query), ("url", url)):
        values = np.broadcast_to(np.int32(-1 if values is None else values), every.shape)
        columns[name] = Column(every[values >= 0], values[values >= 0], like.columns[name].size)
    return CorpusArrays(like.users, np.broadcast_to(np.int32(user), every.shape), every, 0 * every, columns)


def with_random_weights(posterior, recalls):
    """Normalisation must hold for any weights, and learned ones may hide a fault in a source that they shun."""
    posterior, rng = replace(posterior, model=replace(posterior.model, recalls=recalls)), np.random.default_rng(0)
    memory, corpus = posterior.memory, posterior.corpus
    choices = {"term": memory.term_choice(corpus), "url": memory.click_choice(corpus)}
    for *_, returns in memory.returns(corpus):
        choices |= {"need": returns.prior, "copy": returns.copy}
    weights = {name: rng.lognormal(size=c.shape) * (np.arange(c.shape[2]) > 0) for name, c in choices.items()}
    return replace(posterior, weights=weights)


@pytest.fixture(scope="module")
def tiny():
    model = replace(qz.Refind(3), emits=[qz.Categorical(c, prior=qz.Dirichlet(1.0)) for c in ("term", "url")])
    return fit(model, simulate(model, 8, 400, {"term": TERMS, "url": URLS}).corpus, qz.Gibbs(8))


@pytest.fixture(scope="module")
def split():
    corpus = simulate(qz.Refind(5), 40, 3000).corpus
    late = np.roll(corpus.session_user, -10) != corpus.session_user
    return corpus.select(~late), corpus.select(late)


@pytest.fixture(scope="module")
def fitted(split):
    return fit(qz.Refind(5), split[0], qz.Gibbs(20))


@pytest.mark.parametrize("variant", [None, *VARIANTS])
def test_sessions_and_clicks_sum_to_one(tiny, variant):
    posterior = with_random_weights(tiny, VARIANTS[variant]) if variant else tiny
    for user, length in product([-1, 0, 5], [1, 2, 3, 4]):
        every = sessions_of(list(product(range(TERMS), repeat=length)), user, tiny.corpus)
        assert np.exp(posterior.terms_logp(every)).sum() == pytest.approx(1, abs=1e-9)
    for user, query in product([-1, 0], [-1, *tiny.corpus.columns["query"].value[:3]]):
        every = sessions_of([[1, 2]] * URLS, user, tiny.corpus, query, range(URLS))
        assert np.exp(posterior.clicks_logp(every)).sum() == pytest.approx(1, abs=1e-9)


def test_the_sum_over_needs_equals_enumeration(tiny):
    """With equal weights, each draw is uniform over the sources that have anything."""
    posterior = replace(tiny, model=replace(tiny.model, recalls=[qz.Return(window=40)]), weights={})
    session, value, _ = term_items(tiny.corpus)
    past = [value[session == each].tolist() for each in np.flatnonzero(tiny.corpus.session_user == 2)][-40:]

    def given(need, terms, topic):
        for i, term in enumerate(terms):
            after = [b for a, b in pairwise(need) if i and a == terms[i - 1]]
            pools = [need[i : i + 1] if need[:i] == terms[:i] else [], after, need]
            yield np.mean([topic[i], *(pool.count(term) / len(pool) for pool in pools if pool)])

    for terms in [[3], [0, 0], [4, 1, 4, 1, 2], *past[-3:]]:
        scored = sessions_of([terms], 2, tiny.corpus)
        topic = topic_terms(posterior.of_terms, scored)
        pools = [[n for n in past[-s:] if (len(n) == len(terms)) == same] for s in (4, 32, 40, 40) for same in (0, 1)]
        returned = [np.mean([np.prod(list(given(need, terms, topic))) for need in pool]) for pool in pools if pool]
        assert posterior.terms_logp(scored)[0] == pytest.approx(np.log(np.mean([topic.prod(), *returned])))


def test_the_chain_rule_gives_the_topics_own_probability(tiny):
    scored = sessions_of([[0, 3, 1], [], [2], [4, 0]], [0, 0, 1, -1], tiny.corpus)
    chained = np.bincount(term_items(scored).session, np.log(topic_terms(tiny.of_terms, scored)))
    np.testing.assert_allclose(chained, tiny.of_terms.log_probability(scored), atol=1e-12)


def test_learning_recovers_planted_weights():
    rng, planted = np.random.default_rng(0), np.array([0.6, 0.1, 0.3])
    source, offered = rng.choice(3, 20_000, p=planted), rng.integers(4, size=(3, 20_000))
    outcome = offered[source, np.arange(len(source))]
    choice, weights = Choice.of([Source(each == outcome) for each in offered], 0 * source, 1), None
    for _ in range(50):
        weights = choice.learned(weights)
    np.testing.assert_allclose(choice.shares(weights)[:, 0], planted, atol=0.02)


@pytest.mark.parametrize("engine", [qz.Gibbs(20), qz.SVI(10)], ids=["gibbs", "svi"])
def test_recalling_beats_topics_alone_and_learning_beats_equal_weights(split, engine):
    train, test = split
    posterior = fit(qz.Refind(5), train, engine)
    topics_alone, unlearned = replace(posterior, model=qz.TUM(5)), replace(posterior, weights={})
    for score in ("terms_logp", "clicks_logp"):
        ours, *others = (getattr(each, score)(test).mean() for each in (posterior, topics_alone, unlearned))
        assert ours > max(others) + 0.05


def test_a_score_depends_on_nothing_but_the_session_and_its_user(fitted, split):
    test = split[1]
    some = np.arange(test.sessions) % 7 == 3
    alone = replace(test.select(some), measures={})
    np.testing.assert_allclose(
        fitted.clicks_logp(alone), fitted.clicks_logp(test)[some[test.session_of(test.columns["url"])]]
    )
    alone = replace(alone, columns={"term": alone.columns["term"]})
    np.testing.assert_allclose(fitted.terms_logp(alone), fitted.terms_logp(test)[some])
    np.testing.assert_allclose(fitted.predicted_times(alone), fitted.predicted_times(test)[some], rtol=1e-12)


def test_a_rare_session_is_dated_by_the_need_that_it_repeats(fitted):
    own = fitted.corpus
    once = np.bincount(own.columns["query"].value)[own.columns["query"].value] == 1
    again = own.select(once & (own.lengths("term") >= 4))
    ours, topics_alone = (
        np.abs(each.predicted_times(again) - again.start_times()).mean()
        for each in (fitted, replace(fitted, model=qz.TUM(5)))
    )
    assert ours < topics_alone / 2


def test_robots_and_empty_sessions_score_finitely(fitted):
    scored = sessions_of([[], np.arange(3000) % 700, [], [5]], [-1, 0, 3, 3], fitted.corpus)
    logp = fitted.terms_logp(scored)
    np.testing.assert_allclose(logp[[0, 2]], 0, atol=1e-12)
    assert np.isfinite(logp).all()
    assert np.isfinite(fitted.predicted_times(scored)).all()
    nothing = scored.select(np.zeros(4, bool))
    assert len(fitted.terms_logp(nothing)) == len(fitted.predicted_times(nothing)) == 0


def test_the_work_for_a_session_is_bounded_by_the_window(tiny):
    heavy = sessions_of([[0, 1]] * 100_000, 0, tiny.corpus, 0)
    posterior = replace(tiny, corpus=heavy, samples=np.zeros((1, heavy.sessions), np.int16))
    ((*_, returns),) = posterior.memory.returns(sessions_of([[0, 1]], 0, heavy))
    assert len(returns.need) == qz.Return().window + 2
    ((*_, returns),) = posterior.memory.returns(sessions_of([[0, 1] * 5000], 0, heavy))
    assert len(returns.row_term) < 10**6


def test_topics_count_a_query_once_per_user_and_a_term_once_per_session(tiny):
    corpus = sessions_of([[0, 0, 1], [2], [0, 0, 1], [0, 0, 1]], [0, 0, 0, 1], tiny.corpus, [7, 8, 7, 7])
    observed, units, origin = counted(tiny.model, corpus)
    assert (units.tolist(), origin.tolist()) == ([0, 1, 3], [0, 1, 0, 2])
    assert observed.emitted[0].value.tolist() == [0, 1, 2, 0, 1]


def test_a_user_who_is_selected_out_is_a_stranger(fitted, split):
    erased, theirs = fitted.select(fitted.corpus.session_user != 4), split[1].select(split[1].session_user == 4)
    stranger = replace(theirs, session_user=np.full(theirs.sessions, -1, np.int32))
    for score in ("terms_logp", "clicks_logp", "predicted_times"):
        np.testing.assert_allclose(getattr(erased, score)(theirs), getattr(erased, score)(stranger))
    assert erased.terms_logp(theirs).sum() < fitted.terms_logp(theirs).sum()


def test_tokens_can_recall_too(tiny):
    posterior = fit(replace(qz.LDA(3), recalls=[qz.Return(), qz.Repeat()]), tiny.corpus, qz.Gibbs(4))
    assert posterior.samples.shape[1] == len(tiny.corpus.columns["term"].value)
    every = sessions_of(list(product(range(TERMS), repeat=3)), 1, tiny.corpus)
    assert np.exp(posterior.terms_logp(every)).sum() == pytest.approx(1)
    assert np.isnan(posterior.clicks_logp(tiny.corpus)).all()


def test_save_load_and_update(tmp_path):
    log = qz.demo_log().sort_values("time")
    early, late = log[:1500], log[1500:2000]
    model = qz.fit(qz.Refind(4), early, qz.Gibbs(6), output=tmp_path / "model")
    loaded = qz.load(tmp_path / "model")
    assert loaded.score(late).equals(model.score(late))
    assert (loaded.sessions()["topic"] >= 0).all()
    assert loaded.update(late, engine=qz.Gibbs(6)).perplexity(late) < model.perplexity(late)


def test_a_log_of_bare_queries_fits():
    model = qz.fit(qz.Refind(2), ["red shoes", "red boots", "blue hat", "red shoes"], qz.Gibbs(2))
    assert np.isfinite(model.perplexity(["red hat"]))


def test_declarations_round_trip_and_print(tmp_path):
    assert from_data(json.loads(json.dumps(to_data(qz.Refind(7))))) == qz.declare("refind", 7)
    (path := tmp_path / "own.toml").write_text(
        'recalls = [{kind = "Return", window = 50}, "repeat"]\n[[emits]]\ncolumn = "term"\n'
    )
    assert qz.declare(path).recalls == (qz.Return(50), qz.Repeat())
    assert "the user's last 50" in str(qz.declare(path))


@pytest.mark.parametrize(
    ("recalls", "message"),
    [
        ("return", "is a list"),
        (["forget"], "Unknown kind of recall"),
        (["repeat", "repeat"], "declared 2 times"),
        (["backoff"], r"must emit Categorical\('url'\)"),
        ([{"kind": "habit", "column": "device"}], "'term' or 'url'"),
        ([{"kind": "return", "window": 0}], "whole number"),
        ([{"kind": "phrase", "window": 3}], "window"),
    ],
)
def test_faulty_declarations_name_the_cause(recalls, message):
    with pytest.raises(qz.QueryzooError, match=message):
        from_data({"topics": 2, "emits": [{"column": "term"}], "recalls": recalls})


def test_sessions_of_several_queries_do_not_make_topics_of_periods():
    """Times are uniform and independent of the words, so every topic should span most of the log."""
    rng, session = np.random.default_rng(0), np.repeat(np.arange(1500), 4)
    log = {
        "user": rng.integers(100, size=1500)[session],
        "session": session,
        "query": [f"w{word}" for word in rng.zipf(1.2, len(session)) % 5000],
        "time": pd.to_datetime(1.7e9 + rng.random(1500)[session] * 1e7, unit="s").round("s"),
    }
    corpus = qz.prepare(qz.read_log(pd.DataFrame(log), session_column="session"))
    topics = qz.fit(qz.Refind(8), corpus).topics()
    assert np.average((topics["late"] - topics["early"]).dt.total_seconds(), weights=topics["share"]) > 0.5e7
