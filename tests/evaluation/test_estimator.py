"""`TopicModel` among scikit-learn's own tools."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import queryzoo as qz


@pytest.fixture(scope="module")
def documents():
    """Each has words from one of three themes."""
    theme = np.arange(150) % 3
    words = np.random.default_rng(0).integers(8, size=(150, 12)) + 8 * theme[:, None]
    return [" ".join(f"word{number}" for number in row) for row in words], theme


@pytest.fixture(scope="module")
def on_texts(documents):
    return qz.TopicModel(topics=3).fit(documents[0])


def test_rows_keep_their_order_whatever_the_batch(documents, on_texts):
    texts, theme = documents
    mixes = on_texts.transform(["", *texts, "unheard"])
    assert adjusted_rand_score(theme, mixes[1:-1].argmax(axis=1)) == 1
    assert mixes.sum(axis=1) == pytest.approx(1) and mixes[0] == pytest.approx(mixes[-1])
    assert on_texts.transform(np.array(texts[20:22])) == pytest.approx(mixes[21:23], abs=1e-6)
    assert pickle.loads(pickle.dumps(on_texts)).score(texts) == on_texts.score(texts)


def test_components_count_the_columns_of_a_matrix(documents):
    counts = CountVectorizer().fit_transform(["", *documents[0]])
    model = qz.TopicModel(topics=3).fit(counts)
    assert model.components_.sum(axis=0) == pytest.approx(counts.toarray().sum(axis=0))
    assert model.transform(counts.toarray().tolist()) == pytest.approx(model.transform(counts))
    assert np.exp(-model.score(counts)) == pytest.approx(8 * 3 ** (1 / 12), rel=0.05)  # The truth's perplexity.
    with pytest.raises(qz.QueryzooError, match="has 5 columns"):
        model.transform(counts[:, :5])


@pytest.mark.parametrize("model", ["lda-t", "mwm-t"])
def test_a_grid_search_over_a_pipeline_prefers_the_planted_topics(documents, model):
    pipeline = make_pipeline(CountVectorizer(), qz.TopicModel(model))
    search = GridSearchCV(pipeline, {"topicmodel__topics": [1, 3]}, cv=2, refit=False, error_score="raise")
    assert search.fit(documents[0]).best_params_ == {"topicmodel__topics": 3}


def test_a_logs_rows_feed_a_classifier():
    log = qz.demo_log(users=100, sessions=1500).sample(frac=1, random_state=0)
    train, test = log[:1500], log[1500:]
    topics = qz.TopicModel(topics=12).set_output(transform="pandas")
    pipeline = make_pipeline(topics, LogisticRegression()).fit(train.drop(columns="need"), train["need"])
    assert pipeline.score(test.drop(columns="need"), test["need"]) > 0.85
    assert topics.transform(test).index.equals(test.index)
    assert np.exp(-topics.score(test)) == pytest.approx(topics.fitted_.perplexity(test))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.array([[0.5, 1]]), "whole counts"),
        ([[-1, 1]], "whole counts"),
        ("a text", "list of documents"),
        ([], "empty"),
    ],
)
def test_bad_input_is_named(data, message):
    with pytest.raises(qz.QueryzooError, match=message):
        qz.TopicModel().fit(data)


def test_use_before_fitting_or_on_another_kind_of_input(on_texts):
    with pytest.raises(NotFittedError):
        clone(on_texts).transform(["word1"])
    with pytest.raises(qz.QueryzooError, match="fitted to documents"):
        on_texts.transform(np.ones((2, 24)))
