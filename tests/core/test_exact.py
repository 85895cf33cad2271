"""With blocks of one and frozen parameters, the sampler visits each state as often as the posterior says."""

from itertools import product

import numpy as np
import pytest
from oracle import corpus_of, frozen, log_joint, papers_models, units_of
from scipy import special

import queryzoo as qz
from queryzoo.inference import candidates, layout
from queryzoo.inference.fit import fit

SESSIONS = corpus_of(
    [
        (0, [([0, 0, 0], [0, 0], 0.3), ([0, 1, 0], [], 0.4)]),
        (0, [([1, 2], [1], 0.6)]),
        (1, [([0, 0, 0], [0, 1], 0.0), ([2], [], 1.0)]),
        (1, [([1, 2], [1, 1], 0.5)]),
    ],
    terms=3,
    urls=2,
)
TOKENS = corpus_of([(0, [([0, 0], [0], 0.0)]), (1, [([1], [], 1.0), ([0], [], 0.5)])], terms=2, urls=2)
MODELS = {name: frozen(model) for name, model in papers_models(2).items()}
TOLERANCE = 0.025  # In total variation. Sampling noise alone gives about 0.01.


def distance(model, tried):
    corpus = SESSIONS if model.unit == "session" else TOKENS
    states = list(product(range(model.topics), repeat=len(units_of(model, corpus))))
    expected = special.softmax([log_joint(model, corpus, state) for state in states])
    engine = qz.Gibbs(sweeps=80_000 if tried else 40_000, block=1, candidates=tried, temperature=1, samples=20_000)
    samples = fit(model, corpus, engine).samples
    visited = np.ravel_multi_index(samples.T, [model.topics] * samples.shape[1])
    return np.abs(np.bincount(visited, minlength=len(states)) / len(visited) - expected).sum() / 2


@pytest.mark.parametrize("name", MODELS)
def test_weighing_all_topics_is_exact(name):
    assert distance(MODELS[name], 0) < TOLERANCE


@pytest.mark.parametrize("name", ["mwm-tu", "ctm", "lda-t", "tot-tu"])
def test_candidates_leave_the_posterior_invariant(name):
    assert distance(MODELS[name], 2) < TOLERANCE


def test_a_sampler_that_ignores_repeats_within_a_session_fails(monkeypatch):
    monkeypatch.setattr(layout, "_earlier", lambda unit, value: np.zeros(len(unit), np.int32))
    assert distance(MODELS["tum"], 0) > 2 * TOLERANCE


def test_a_sampler_with_the_wrong_proposal_density_fails(monkeypatch):
    honest = candidates.Postings.of

    def always_the_next_unit(layout):
        postings = honest(layout)
        return postings._replace(slot=np.roll(postings.slot, 1))

    monkeypatch.setattr(candidates.Postings, "of", always_the_next_unit)
    assert distance(MODELS["lda-t"], 2) > 2 * TOLERANCE
