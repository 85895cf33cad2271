"""Both engines' views of a declaration against the paper's corrected equations."""

import jax
import numpy as np
import pytest
from oracle import corpus_of, frozen, log_joint, papers_models, random_corpus, units_of
from scipy import special

import queryzoo as qz
from queryzoo.inference import gibbs, program
from queryzoo.inference.conditional import Factors, log_conditional, recount
from queryzoo.inference.devices import Devices
from queryzoo.inference.engine import Start
from queryzoo.inference.layout import lay_out
from queryzoo.inference.learning import initial_parameters
from queryzoo.inference.predictive import Predictive
from queryzoo.inference.problem import Problem
from queryzoo.zoo.observations import observe

TOPICS = 3
WEIGHTED = qz.Model(
    TOPICS, emits=[qz.Categorical("term", weight=0.5), qz.Categorical("url", weight=2), qz.Beta(weight=0.3)]
)
MODELS = {name: frozen(model) for name, model in {**papers_models(TOPICS), "weighted": WEIGHTED}.items()}


def laid_out(model, corpus, block):
    problem = Problem.of(observe(model, corpus))
    topic = np.random.default_rng(0).integers(model.topics, size=len(problem.units))
    curves = tuple(each.update(np.zeros((model.topics, 5))) for each in model.families)
    parameters = initial_parameters(problem.observed)._replace(families=curves)
    return lay_out(problem, block or len(topic), 0, Devices.choose(count=1))[0], Start(topic, parameters, False)


def kernel_conditionals(model, corpus, asked=None):
    layout, start = laid_out(model, corpus, block=1)
    state, rows = gibbs.init(layout, start, 1, Devices.choose(count=1)), layout.problem.rows

    @jax.jit
    def conditional(blocks, counts, slot, topic):
        block = blocks.block(slot)
        left_out = recount(rows, counts, block, topic[None], -1)
        return log_conditional(Factors.of(model, rows, start.parameters), left_out, block, asked)[0]

    pairs = zip(layout.slot, start.topic.astype(np.int32), strict=True)
    return start.topic, np.array([conditional(layout.blocks, state.counts, *pair) for pair in pairs], float)


def papers_conditional(model, corpus, topic, unit):
    units = units_of(model, corpus)
    joints = [log_joint(model, corpus, [*topic[:unit], k, *topic[unit + 1 :]], units) for k in range(model.topics)]
    return special.log_softmax(joints)


@pytest.mark.parametrize("name", MODELS)
def test_the_kernels_conditional_is_the_papers(name):
    model, corpus = MODELS[name], random_corpus(1, sessions=10)
    topic, logits = kernel_conditionals(model, corpus)
    for unit in range(0, len(topic), len(topic) // 10):
        expected = papers_conditional(model, corpus, topic, unit)
        np.testing.assert_allclose(special.log_softmax(logits[unit]), expected, atol=2e-4)


def test_candidates_get_the_same_factors_as_all_topics():
    corpus, asked = random_corpus(2), np.array([[2, 0]], np.int32)
    _, everything = kernel_conditionals(MODELS["ctm"], corpus)
    _, some = kernel_conditionals(MODELS["ctm"], corpus, asked)
    np.testing.assert_allclose(some, everything[:, asked[0]], atol=1e-4)


def test_a_session_of_ten_thousand_terms_has_the_papers_conditional():
    rng = np.random.default_rng(0)
    sessions = [(0, [(list(rng.integers(50, size=10_000)), [], 5.0)])]
    sessions += [(1, [(list(rng.integers(50, size=20)), [0], float(time))]) for time in range(10)]
    model, corpus = MODELS["mwm-t"], corpus_of(sessions, 50, 1)
    topic, logits = kernel_conditionals(model, corpus)
    np.testing.assert_allclose(special.log_softmax(logits[0]), papers_conditional(model, corpus, topic, 0), atol=0.3)


@pytest.mark.parametrize("name", ["mwm-tu", "tum", "ctm", "tot-tu"])
def test_numpyro_gibbs_and_scoring_agree_on_the_likelihood(name):
    """With huge counts the collapsed ratios are fixed distributions, which is all that the other two know."""
    model, corpus = MODELS[name], random_corpus(3, longest=3)
    layout, start = laid_out(model, corpus, block=None)
    observed, rows, block = layout.problem.observed, layout.problem.rows, layout.blocks.block(0)
    counts = jax.tree.map(lambda table: table * 10**5, gibbs.init(layout, start, 1, Devices.choose(count=1)).counts)
    counts = counts._replace(
        tables=tuple(t._replace(counts=t.counts + 10**5, totals=t.totals + 10**6) for t in counts.tables)
    )
    factors = Factors.of(model, rows, start.parameters)
    collapsed = log_conditional(factors, counts, block)[layout.slot]

    def distributions(counts, prior):
        parts = zip(counts.tables, rows, factors.prior_sums, strict=True)
        tables = [(t.counts[: len(r.group)] + prior) / (t.totals[r.group] + total) for t, r, total in parts]
        return counts.mix + model.prior.each, tables

    uncollapsed = program.log_joint(model, *distributions(counts, 0.3), start.parameters.families, block)[layout.slot]
    np.testing.assert_allclose(collapsed, uncollapsed, atol=2e-3)

    if name != "ctm":  # Its scores also weigh the clicks of a query that one session has, which the engines skip.
        counts = gibbs.init(layout, start, 1, Devices.choose(count=1)).counts
        priors = tuple(
            prior[: each.size] for prior, each in zip(start.parameters.priors, observed.emitted, strict=True)
        )
        [batch] = Predictive.of(observed, start.topic[None], start.parameters._replace(priors=priors)).batches(observed)
        logits = program.log_joint(model, *distributions(counts, 0.3), start.parameters.families, block)[layout.slot]
        np.testing.assert_allclose(batch.posterior()[0], special.softmax(logits, axis=1), atol=1e-4)
