"""Each metric against a worked case or an independent library."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.naive_bayes import MultinomialNB

import queryzoo as qz
from queryzoo.eval import baselines, coherence, dates
from queryzoo.eval.compare import Trial
from queryzoo.eval.perplexity import left_to_right_logp
from queryzoo.eval.splits import deal, latest, split
from queryzoo.eval.stability import agreement
from queryzoo.inference.conditional import Parameters
from queryzoo.inference.posterior import Posterior
from queryzoo.zoo.corpus import Column, CorpusArrays, Measure
from queryzoo.zoo.observations import Domain

DAY = 86_400


def corpus(terms, users=None, days=None, size=None, **others):
    """One search for each session."""

    def column(lists, size=None):
        values = np.array([value for each in lists for value in each], np.int32)
        return Column(np.repeat(ids, list(map(len, lists))), values, size or values.max() + 1)

    ids = np.arange(len(terms), dtype=np.int32)
    user = ids if users is None else np.array(users, np.int32)
    columns = {"term": column(terms, size)} | {name: column(lists) for name, lists in others.items()}
    measures = {} if days is None else {"time": Measure(ids, DAY * np.array(days, float))}
    return CorpusArrays(user.max() + 1, user, ids, np.zeros_like(ids), columns, measures)


def lda(train, topic_of_token, topics=2):
    """A posterior written by hand, with every prior at 1."""
    model = qz.LDA(topics)
    parameters = Parameters(np.ones(topics), (np.ones(train.columns["term"].size),), ())
    return Posterior(model, Domain.of(model, train), train, np.array([topic_of_token], np.int16), parameters, None)


def test_folds_are_even_and_follow_the_seed():
    assert sorted(np.bincount(deal(103, 5))) == [20, 20, 21, 21, 21]
    assert (deal(103, 5, 1) == deal(103, 5, 1)).all() and (deal(103, 5, 1) != deal(103, 5, 2)).any()


def test_the_future_is_each_users_last_sessions():
    log = corpus([[0]] * 8, users=[0, 0, 0, 0, 0, 1, 2, 2], days=[1, 2, 9, 3, 4, 7, 1, 2])
    assert np.flatnonzero(latest(log, 0.4)).tolist() == [2, 4, 7]
    assert np.flatnonzero(~latest(log, 0.99)).tolist() == [0, 5, 6]
    assert np.flatnonzero(latest(corpus([[0]] * 5, users=[0] * 5))).tolist() == [4]


def test_the_minimum_count_is_that_of_the_training_part():
    log = corpus([[0, 1, 2], [2, 1], [3], [0, 0, 2], [3, 4]], users=[0, 1, 2, 1, 2], url=[[1], [1], [0, 0], [0, 1], []])
    parts = split(log, np.arange(5) >= 3, min_count=2)
    assert {name: ids.tolist() for name, ids in parts.values.items()} == {"term": [1, 2], "url": [1]}
    assert parts.train_sessions.tolist() == [0, 1] and parts.train.users == 2
    assert parts.test.columns["term"].value.tolist() == [1] and parts.test.session_user.tolist() == [1, -1]


def test_perplexity_of_a_worked_case():
    parts = split(corpus([[0, 0, 1], [1], [0], [1, 0], [1]], users=[0, 1, 0, 1, 2]), np.arange(5) >= 2)
    # Topic 0 has term 0 twice and topic 1 has term 1 twice, so p(own term | topic) = 3/4.
    # The users' mixes are (3/5, 2/5), (1/3, 2/3) and the prior's (1/2, 1/2).
    first, second = 3 / 5 * 3 / 4 + 2 / 5 / 4, 1 / 3 * 3 / 4 + 2 / 3 / 4
    scores = list(Trial(parts, np.array([0, 0, 1])).perplexities(lda(parts.train, [0, 0, 1, 1])))
    assert [(each.fold, each.scored) for each in scores] == [(0, 3), (1, 1)]
    assert [each.value for each in scores] == pytest.approx([(first * (1 - second) * second) ** (-1 / 3), 2])


def test_the_unigram_is_that_of_naive_bayes_with_one_class():
    words = np.random.default_rng(0).zipf(1.5, (200, 4)) % 20
    parts = split(corpus(words.tolist()), np.arange(200) >= 150)
    counts = np.bincount(parts.train.columns["term"].value)[None]
    expected = MultinomialNB(alpha=1e-12).fit(counts, [0]).feature_log_prob_[0, parts.test.columns["term"].value]
    assert baselines.unigram_logp(parts.train, parts.test, "term") == pytest.approx(expected)


@pytest.mark.parametrize("strength", [2, 50])
def test_a_users_unigram_finds_the_planted_smoothing(strength):
    rng, user = np.random.default_rng(0), np.repeat(np.arange(400), 20)
    terms = np.concatenate([rng.choice(10, (20, 2), p=own) for own in rng.dirichlet([strength / 10] * 10, 400)])
    train, asked = corpus(terms.tolist(), user), corpus([range(10)] * 2, users=[7, -1])
    own, stranger = np.exp(baselines.own_unigram_logp(train, asked, "term")).reshape(2, 10)
    planted = stats.dirichlet(np.bincount(terms[user == 7].ravel(), minlength=10) + strength / 10).mean()
    assert own == pytest.approx(planted, rel=0.15) and own.sum() == pytest.approx(1)
    assert stranger == pytest.approx(np.bincount(terms.ravel()) / terms.size)


def test_the_click_graph_follows_the_query_and_falls_back_on_all_clicks():
    train = corpus([[0]] * 8, query=[[0]] * 6 + [[1]] * 2, url=[[0]] * 6 + [[1]] * 2)
    asked = corpus([[0]] * 2, query=[[1], []], url=[[0, 1], [0, 1]])
    assert np.exp(baselines.click_graph_logp(train, asked)) == pytest.approx([0, 1, 0.75, 0.25], abs=0.01)


def test_npmi_against_sets_of_sessions():
    sessions = np.random.default_rng(0).zipf(1.6, (60, 3)) % 12
    topics = np.array([[1, 2, 3, 4], [5, 1, 9, -1], [2, -1, -1, -1]])

    def share(*terms):
        return np.mean([set(terms) <= set(each) for each in sessions])

    def pair(a, b):
        return np.log(share(a, b) / share(a) / share(b)) / -np.log(share(a, b)) if share(a, b) else -1

    expected = [np.mean([pair(*two) for two in combinations(each[each >= 0], 2)]) for each in topics[:2]]
    assert coherence.npmi(topics, corpus(sessions.tolist())) == pytest.approx([*expected, np.nan], nan_ok=True)


def test_npmi_runs_from_never_through_chance_to_always():
    log = corpus([[0, 1, 3, 4, 5], [0, 1, 4, 5], [2, 3, 4, 5], [2, 4, 5]])
    assert coherence.npmi(np.array([[0, 2], [0, 3], [0, 1], [4, 5]]), log) == pytest.approx([-1, 0, 1, 1])


def test_top_terms_and_their_diversity():
    terms = coherence.top_terms(lda(corpus([[0, 1, 1, 2, 2, 2], [1]]), [0] * 6 + [2], topics=3), top=2)
    assert terms.tolist() == [[2, 1], [-1, -1], [1, -1]]
    assert coherence.diversity(terms) == pytest.approx(2 / 3)


def test_time_curves_fitted_afterwards_predict_the_planted_medians():
    planted = [stats.beta(2, 6, scale=100), stats.beta(5, 2, scale=100)]
    days = np.concatenate([[0], *(each.rvs(999, random_state=0) for each in planted), [100]])
    topic = np.repeat([0, 1], 1000)
    timed = dates.with_time_curves(lda(corpus(topic[:, None].tolist(), days=days), topic))
    predicted = timed.predicted_times(corpus([[0], [1]], users=[-1, -1]))
    assert predicted / DAY == pytest.approx([each.median() for each in planted], abs=1.5)
    assert dates.with_time_curves(timed) is timed


def test_the_median_dates_error():
    parts = split(corpus([[0]] * 5, days=[0, 10, 50, 4, 30]), np.arange(5) >= 3)
    scores = Trial(parts, np.zeros(2, int)).baseline_date_errors()
    assert {each.baseline: each.value for each in scores}["median date"] == (6 + 20) / 2


def test_agreement_pairs_topics_one_to_one():
    counts = sparse.csr_array(np.array([[4.0, 0, 0, 0], [0, 2, 2, 0], [0, 0, 0, 0], [0, 9, 0, 0]]).T)
    others = sparse.csr_array(np.array([[0.0, 5, 0, 0], [0, 0, 0, 1], [1, 0, 0, 3], [0, 0, 0, 0]]).T)
    # The third of the others has 1/4 - 1/10 of term 0 in excess, and 3/4 - 4/10 of term 3.
    assert agreement(counts, others) == pytest.approx([np.sqrt(0.3), 0, np.nan, 1], nan_ok=True, abs=1e-5)
    assert agreement(counts[:, :1], counts[:, :1]) == pytest.approx([1])


def test_left_to_right_is_a_distribution_and_exact_for_two_terms():
    posterior = lda(corpus([[0, 0, 1, 1]]), [0, 0, 1, 1])
    documents = [each for length in (1, 2, 3) for each in product([0, 1], repeat=length)]
    probability = np.exp(left_to_right_logp(posterior, corpus(documents)))
    assert np.bincount(list(map(len, documents)), probability)[1:] == pytest.approx(1)
    # With a uniform mix m, p(term 0) = 1/4 + m/2.
    assert probability[documents.index((0, 0))] == pytest.approx(stats.uniform(0.25, 0.5).moment(2))
