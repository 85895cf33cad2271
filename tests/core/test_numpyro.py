"""A declaration as a NumPyro model, used with NumPyro's own tools."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pytest
from numpyro.distributions.transforms import biject_to
from numpyro.infer import MCMC, NUTS, SVI, Predictive, Trace_ELBO, autoguide
from numpyro.infer.util import log_density
from oracle import corpus_of, frozen, log_joint, random_corpus
from scipy import special, stats

import queryzoo as qz
from queryzoo.inference.grouped import GroupedDirichlet
from queryzoo.inference.program import program_of

GROUP = jnp.array([0, 0, 1, 0, 1])
CONCENTRATION = jnp.array([1.0, 2.0, 3.0, 4.0, 0.5])


def test_grouped_dirichlets_are_scipys():
    grouped = GroupedDirichlet(CONCENTRATION, GROUP, 2)
    expected = stats.dirichlet.logpdf([0.2, 0.3, 0.5], [1, 2, 4]) + stats.dirichlet.logpdf([0.9, 0.1], [3, 0.5])
    assert grouped.log_prob(jnp.array([0.2, 0.3, 0.9, 0.5, 0.1])) == pytest.approx(expected, abs=1e-4)
    mean = grouped.sample(jax.random.key(0), (5000,)).mean(axis=0)
    np.testing.assert_allclose(mean, CONCENTRATION / np.array([7, 7, 3.5, 7, 3.5]), atol=0.01)


def test_the_grouped_softmax_inverts_and_has_its_jacobian():
    transform, logits = biject_to(GroupedDirichlet(CONCENTRATION, GROUP, 2).support), jnp.array([0.3, -1.0, 2.0])
    np.testing.assert_allclose(transform.inv(transform(logits)), logits, atol=1e-5)
    expected = np.linalg.slogdet(jax.jacobian(lambda x: transform(x)[:3])(logits))[1]
    assert transform.log_abs_det_jacobian(logits, transform(logits)) == pytest.approx(expected, abs=1e-4)


def test_the_programs_evidence_is_the_collapsed_one():
    """The likelihood averaged over the prior equals the paper's joint summed over all topics."""
    model = frozen(qz.Model(2, emits=qz.CTM(2).categoricals))
    corpus = corpus_of([(0, [([0], [0], 0.0)]), (0, [([0], [1, 0], 1.0)]), (1, [([0], [0], 0.5)])], terms=2, urls=3)
    program = program_of(model, corpus)
    draws = Predictive(program, num_samples=100_000, parallel=True, return_sites=["topic_mix", "term", "url"])(
        jax.random.key(0)
    )
    likelihood = jax.vmap(lambda draw: log_density(program, (), {}, draw)[1]["units"]["fn"].log_factor)(draws)
    expected = special.logsumexp([log_joint(model, corpus, topics) for topics in np.ndindex(2, 2, 2)])
    assert special.logsumexp(likelihood) - np.log(len(likelihood)) == pytest.approx(expected, abs=0.03)


def test_an_autoguide_fits_it():
    program = program_of(frozen(qz.CTM(2)), random_corpus(0, longest=3))
    result = SVI(program, autoguide.AutoNormal(program), numpyro.optim.Adam(0.05), Trace_ELBO()).run(
        jax.random.key(0), 300, progress_bar=False
    )
    assert result.losses[-30:].mean() < result.losses[:5].mean() - 10
    assert "time.frozenbeta" in result.params


def test_nuts_finds_the_conjugate_posterior():
    model = qz.Model(1, emits=[qz.Categorical("term", prior=qz.Dirichlet(1.0))])
    mcmc = MCMC(
        NUTS(qz.to_numpyro(model, ["red red red blue", "red green"])),
        num_warmup=200,
        num_samples=600,
        progress_bar=False,
    )
    mcmc.run(jax.random.key(0))
    np.testing.assert_allclose(np.sort(mcmc.get_samples()["term"].mean(axis=0)[0]), [2 / 9, 2 / 9, 5 / 9], atol=0.03)
