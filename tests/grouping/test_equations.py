import numpy as np
import pytest
from scipy import sparse, stats

from queryzoo.grouping import paper
from queryzoo.grouping.linear import separate, spectrum
from queryzoo.grouping.terms import find_terms


def planted_counts(classes=3, results=90, words=300):
    rng, truth = np.random.default_rng(0), np.arange(results) % classes
    rates = np.kron(np.eye(classes), np.ones(10)) + 0.02
    return sparse.csr_array(rng.multinomial(words, (rates / rates.sum(1, keepdims=True))[truth]).astype(float)), truth


def test_stop_words_endings_rare_terms_and_the_query_are_removed():
    terms = find_terms(["The jaguar hunts and hunted deer", "Jaguars hunting the tapir"], "jaguar", "en", pairs=False)
    assert terms.counts.toarray().tolist() == [[2], [1]]


def test_equation_1():
    normalised = paper.normalise(sparse.csr_array([[3.0, 4.0], [1.0, 0.0], [0.0, 2.0], [0.0, 0.0]]))
    first, second = np.log(10 / 4), np.log(10 / 6)
    np.testing.assert_allclose(normalised.toarray(), [[0.6 * first, 0.8 * second], [first, 0], [0, second], [0, 0]])


def test_equation_6_against_scipy_densities():
    x, k = paper.normalise(planted_counts()[0]), 2
    (results, terms), dense = x.shape, x.toarray()
    documents, lengths, directions = np.linalg.svd(dense, full_matrices=False)
    sources, unmixing, _ = separate(documents.T[:k])
    from_lsi = np.linalg.lstsq(dense @ directions[:k].T, sources.T)[0]
    residual = dense @ directions[k:].T
    expected = (
        results * np.log(abs(np.linalg.det(from_lsi)))
        + stats.hypsecant.logpdf(sources).sum()
        + stats.norm.logpdf(residual, scale=np.sqrt(np.mean(residual**2))).sum()
        - (k * (2 * terms - k + 1) / 2 + 1 + k**2) / 2 * np.log(results)
    )
    assert paper.bic(x, lengths**2, sources, unmixing) == pytest.approx(expected)


def test_equation_7():
    sources = np.array([[4.0, 2.0, 3.0, 0.0, 0.0], [0.0, 0.0, 3.0, 5.0, 0.0]])
    np.testing.assert_allclose(paper.topic_rank(sources, np.array([0, 0, 0, 1, -1])), [1, 0.5, 0, 1, 0], atol=1e-7)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_bic_finds_the_classes_of_long_documents_and_back_projection_their_words(classes):
    counts, truth = planted_counts(classes)
    found = paper.assign(counts, None)
    assert len(found.term_weights) == classes
    top_words = np.argsort(-found.term_weights)[:, :10]
    assert np.all(top_words[found.labels] // 10 == truth[:, None])


def test_the_truncated_spectrum_agrees_with_the_exact_one_on_repeated_eigenvalues():
    rng = np.random.default_rng(0)
    basis = np.linalg.qr(rng.normal(size=(500, 500)))[0]
    values = np.concatenate([[1, 1, 1, 0.8, 0.6], rng.uniform(-0.3, 0.3, 495)])
    matrix = basis * values @ basis.T
    found = spectrum(matrix.__matmul__, 500, 16)
    np.testing.assert_allclose(found.values[:5], values[:5], atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(found.vectors[:5] @ basis[:, :5], axis=1), 1, atol=1e-4)
    assert found.energy == pytest.approx(values @ values, rel=0.05)
