"""Several devices, other kinds of device, and how often the loop compiles."""

import jax
import numpy as np
import pytest

import queryzoo as qz
from queryzoo.inference import driver
from queryzoo.inference.devices import Devices
from queryzoo.inference.fit import Job, fit
from queryzoo.zoo.simulate import simulate

ENGINES = {"all-topics": qz.Gibbs(60), "candidates": qz.Gibbs(200, candidates=3), "svi": qz.SVI(40)}


@pytest.mark.parametrize("engine", ENGINES)
def test_two_devices_predict_as_well_as_one(engine):
    model = qz.Model(4, emits=qz.CTM(4).emits, prior=qz.Dirichlet(0.5))
    corpus = simulate(model, users=101, sessions=6000).corpus
    held_out = np.arange(corpus.sessions) % 5 == 0
    train, test = corpus.select(~held_out), corpus.select(held_out)
    fits = [fit(model, train, ENGINES[engine], devices=Devices.choose(count=count)) for count in (1, 2)]
    one, two = (np.exp(-each.terms_logp(test).sum() / test.lengths("term").sum()) for each in fits)
    assert two == pytest.approx(one, rel=0.02)
    assert fits[1].samples.min() >= 0


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
@pytest.mark.parametrize("engine", ENGINES)
def test_every_step_lowers_for_accelerators(engine, platform):
    model = qz.Model(40, emits=[*qz.CTM(40).emits, qz.Periodic()])
    plan = Job.of(model, simulate(model, sessions=500).corpus, ENGINES[engine]).plan
    traced = jax.jit(lambda step, state: step(jax.random.key(0), state)).trace(plan.step, plan.state)
    text = traced.lower(lowering_platforms=(platform,)).as_text()
    assert "stablehlo.while" in text and "callback" not in text and "f64" not in text


def test_a_log_of_similar_size_another_seed_or_more_sweeps_compile_nothing():
    def compilations(sessions, users, sweeps):
        corpus = qz.prepare(qz.demo_log(users, sessions, seed=sessions)).arrays
        fit(qz.TUM(7), corpus, qz.Gibbs(sweeps), seed=sessions)
        return driver.compiled_loop("cpu")._cache_size()

    before = driver.compiled_loop("cpu")._cache_size()
    assert compilations(5000, 300, 2) == compilations(5500, 350, 3) == before + 1


def test_a_missing_device_is_named():
    with pytest.raises(qz.QueryzooError, match=r"no TPU.*\[tpu\]"):
        Devices.choose("tpu")
    with pytest.raises(qz.QueryzooError, match="from 1 to 2"):
        Devices.choose("cpu", 3)
