from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from queryzoo.eval.annotation import accuracies
from queryzoo.eval.clustering import choose_count, kmeans
from queryzoo.eval.communities import agreement, by_user, class_profiles, lsi, spectral, tf_idf
from queryzoo.eval.matrices import leading, shares, together
from queryzoo.zoo.corpus import Column, CorpusArrays


def test_agreement_on_a_worked_case():
    # Of 15 pairs, the truth joins 6, the other 3, and both 2: they agree on 10, and chance joins 6 × 3 / 15 in both.
    assert agreement([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]) == pytest.approx((10 / 15, (2 - 1.2) / (4.5 - 1.2)))


def test_hjcs_is_equation_15_and_rises_by_chance():
    rng = np.random.default_rng(0)
    for count, by_chance in [(2, 0.5), (20, 0.905)]:
        truth, found = rng.integers(count, size=(2, 200))
        same = [(truth[i] == truth[j]) == (found[i] == found[j]) for i, j in combinations(range(200), 2)]
        assert agreement(truth, found).hjcs == pytest.approx(np.mean(same))
        assert agreement(truth, found) == pytest.approx((by_chance, 0), abs=0.02)


def test_counts_on_a_worked_corpus():
    terms = Column(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 0]), 2)
    urls = Column(np.array([0, 0, 1, 1]), np.array([0, 2, 0, 1]), 3)
    corpus = CorpusArrays(2, np.array([0, 0, 1]), np.arange(3), np.array([2, 2, 0]), {"term": terms, "url": urls})
    assert together(corpus, "url", "term").toarray().tolist() == [[1, 2], [0, 1], [1, 1]]
    assert by_user(corpus, "term", "url", "absent").toarray().tolist() == [[1, 2, 2, 1, 1], [1, 0, 0, 0, 0]]
    assert class_profiles(corpus, np.array([0, 2]), np.array([1, 0])) == pytest.approx(np.array([[1, 2], [0, 0]]) / 3)


def test_leading_shares():
    ranked = leading(shares(sparse.csr_array([[1, 2, 1], [0, 0, 0], [0, 0, 5]])), 2)
    assert list(zip(*ranked, strict=True)) == [(0, 1, 0.5), (0, 0, 0.25), (2, 2, 1)]


def test_accuracy_of_telling_silent_and_random_annotations():
    classes = np.repeat([0, 1, 2], [200, 100, 100])
    assert accuracies(sparse.csr_array(np.eye(3)[classes]), classes, 0).mean() == 1
    assert accuracies(sparse.csr_array((400, 5)), classes, 0).tolist() == [0.5] * 10
    # A term for each item would be learned by heart, if the folds leaked.
    assert accuracies(sparse.eye_array(400, format="csr"), classes, 0).mean() == 0.5


def test_baselines_find_planted_blocks():
    truth = np.repeat(np.arange(3), 20)
    counts = sparse.csr_array(np.random.default_rng(0).poisson(0.05 + np.eye(3)[truth].repeat(15, axis=1)) * 1.0)
    for points in (tf_idf(counts), lsi(tf_idf(counts), 5, 0), spectral(counts, 3, 0)):
        assert agreement(truth, kmeans(points, 3, 0).labels_).adjusted_rand == 1


def test_the_count_of_planted_clusters_is_found():
    points = np.eye(7).repeat(20, axis=0) + np.random.default_rng(0).normal(0, 0.05, (140, 7))
    assert choose_count(points, 0) == 7
    assert choose_count(points[:6], 0) == 1
