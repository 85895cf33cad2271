"""The kernel's building blocks against NumPy and SciPy."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

import queryzoo as qz
from queryzoo.inference import elementary
from queryzoo.inference.draw import draw, random_bits
from queryzoo.inference.sums import NOWHERE, add_in_fixed_point


def test_log_and_exp_are_accurate_over_their_range():
    positive = np.geomspace(1e-37, 1e38, 20_001).astype(np.float32)
    np.testing.assert_allclose(jax.jit(elementary.log)(positive), np.log(positive.astype(float)), rtol=2e-7, atol=1e-6)
    negative = -np.linspace(0, 80, 20_001, dtype=np.float32)
    np.testing.assert_allclose(jax.jit(elementary.exp)(negative), np.exp(negative.astype(float)), rtol=1e-5)
    assert not elementary.exp(jnp.array([-89.0, -1e30])).any()


@pytest.mark.parametrize("width", [1, 5, 16, 37, 300])
def test_draws_follow_the_tempered_softmax(width):
    logits, draws = np.random.default_rng(width).normal(size=width).astype(np.float32), 30_000
    logits[1::4] = -1e30

    @jax.jit
    def drawn():
        return draw(jnp.tile(logits, (draws, 1)), 0.5, *random_bits(jax.random.key(0), jnp.arange(draws), 1))

    index, logit = drawn()
    seen, possible = np.bincount(index, minlength=width), logits > -1e30
    np.testing.assert_array_equal(logit, logits[index])
    assert len(seen) == width and not seen[~possible].any()
    assert (
        width == 1
        or stats.chisquare(seen[possible], draws * special.softmax(logits[possible].astype(float) / 2)).pvalue > 1e-3
    )


def test_random_bits_are_independent_across_slots_streams_and_keys():
    first, second = (np.asarray(random_bits(jax.random.key(seed), jnp.arange(100_000), 2)) for seed in (0, 1))
    for one, other in [
        (first[0], first[1]),
        (first[0], second[0]),
        (first[0, 1:], first[0, :-1]),
        (first[0], first[0] << 28),
    ]:
        assert stats.chisquare(np.bincount((one >> 28) * 16 + (other >> 28))).pvalue > 1e-3


def test_fixed_point_sums_are_accurate_and_ignore_order():
    rng = np.random.default_rng(0)
    index, rows = rng.choice([0, 1, 2, NOWHERE], 2000).astype(np.int32), rng.normal(size=(2000, 3)).astype(np.float32)
    summed, order = add_in_fixed_point(jnp.ones((3, 3)), index, rows), rng.permutation(2000)
    np.testing.assert_allclose(summed, [1 + rows[index == n].sum(axis=0, dtype=float) for n in range(3)], atol=1e-4)
    np.testing.assert_array_equal(summed, add_in_fixed_point(jnp.ones((3, 3)), index[order], rows[order]))
    slope = jax.grad(lambda rows: add_in_fixed_point(jnp.ones((3, 3)), index, rows)[1, 0])(rows)
    np.testing.assert_array_equal(slope[:, 0], index == 1)


def fitted_density(family, values, span, at):
    parameters = family.update(family.statistics(values, span).sum(axis=0, keepdims=True))
    return family.statistics(at, span) @ np.asarray(family.coefficients(parameters))[0]


def test_beta_by_moments_recovers_an_early_curve():
    values, at = np.random.default_rng(0).beta(2, 6, 200_000), np.linspace(0.05, 0.8, 9)
    np.testing.assert_allclose(fitted_density(qz.Beta(), values, (0, 1), at), stats.beta.logpdf(at, 2, 6), atol=0.1)


@pytest.mark.parametrize(("period", "seconds"), [("day", 86_400), ("week", 604_800)])
def test_periodic_recovers_a_peak_across_midnight(period, seconds):
    angles, at = np.random.default_rng(0).vonmises(0.2, 1.0, 200_000), np.linspace(0, 6, 9)
    scale = seconds / 2 / np.pi
    density = fitted_density(qz.Periodic(period=period), (angles + 20 * np.pi) * scale, (0, 1e9), at * scale)
    np.testing.assert_allclose(density, stats.vonmises.logpdf(at, 1.0, 0.2), atol=0.06)


@pytest.mark.parametrize("values", [[], [0.0], [1.0] * 10**6, [0.5] * 10**6], ids=["none", "first", "last", "alike"])
@pytest.mark.parametrize("family", [qz.Beta(), qz.Periodic()], ids=str)
def test_degenerate_times_give_finite_densities(family, values):
    assert np.isfinite(fitted_density(family, np.array(values), (0, 1), np.array([-5, 0, 0.5, 1, 7.0]))).all()
