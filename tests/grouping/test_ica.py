import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import trapezoid
from sklearn.decomposition import FastICA

from queryzoo.inference import infomax
from queryzoo.inference.separation import fit_ica
from queryzoo.zoo.errors import QueryzooError
from queryzoo.zoo.ica import ICA, log_density

SAMPLES = 4000


def planted(kinds, features=6, seed=0):
    rng = np.random.default_rng(seed)
    sources = np.column_stack([getattr(rng, kind)(size=SAMPLES) for kind in kinds])
    mixing = rng.normal(size=(features, len(kinds)))
    return sources @ mixing.T + 5, mixing


def amari_distance(unmixing, mixing):
    product = np.abs(unmixing @ mixing)
    excess = sum(np.sum(product.sum(axis) / product.max(axis) - 1) for axis in (0, 1))
    return excess / (2 * len(product) * (len(product) - 1))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("tails", "kinds"),
    [("heavy", ["laplace"] * 4), ("any", ["uniform"] * 4), ("any", ["laplace", "uniform", "exponential", "normal"])],
)
def test_planted_sources_are_recovered_as_well_as_by_fastica(tails, kinds, seed):
    matrix, mixing = planted(kinds, seed=seed)
    fitted = fit_ica(ICA(4, tails), matrix)
    peer = FastICA(4, random_state=0, whiten="unit-variance").fit(matrix)
    assert fitted.converged
    assert len(fitted.trace.gradient) < 60
    assert amari_distance(fitted.unmixing, mixing) < min(0.04, amari_distance(peer.components_, mixing) + 0.01)


def test_the_sources_rebuild_the_matrix_and_new_rows_transform_alike():
    matrix, _ = planted(["exponential"] * 4)
    fitted = fit_ica(ICA(4), matrix)
    np.testing.assert_allclose(fitted.sources @ fitted.mixing.T + fitted.mean, matrix, atol=1e-8)
    np.testing.assert_allclose(fitted.transform(matrix[:5]), fitted.sources[:5], atol=1e-10)
    np.testing.assert_allclose(fitted.sources.std(axis=0), 1)
    assert np.all(np.mean(fitted.sources**3, axis=0) > 1)


def test_the_likelihood_never_falls():
    fitted = fit_ica(ICA(4, "heavy"), planted(["laplace"] * 4)[0])
    assert np.diff(fitted.trace.log_likelihood).min() > -2e-5
    assert fitted.trace.log_likelihood[-1] > fitted.trace.log_likelihood[0] + 0.1


def test_running_out_of_steps_is_reported(caplog):
    assert not fit_ica(ICA(4), planted(["laplace"] * 4)[0], steps=2).converged
    assert "did not converge" in caplog.text


@pytest.mark.parametrize(("tails", "heavy"), [("heavy", True), ("any", True), ("any", False)])
def test_densities_integrate_to_one(tails, heavy):
    grid = np.linspace(-20, 20, 4001, dtype=np.float32)
    density = np.exp(log_density(ICA(1, tails), jnp.asarray(grid[None]), jnp.array([[heavy]])))
    assert trapezoid(density[0], grid) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("tails", ["heavy", "any"])
def test_the_step_of_equation_5_is_the_natural_gradient_of_the_likelihood(tails):
    rng, model, heavy = np.random.default_rng(0), ICA(3, tails), jnp.array([[True], [False], [True]])
    signals = infomax.Signals(jnp.asarray(rng.laplace(size=(3, 50)), "float32"), jnp.int32(3), jnp.float32(50))
    unmixing = jnp.asarray(rng.normal(size=(3, 3)), "float32")
    automatic = jax.jit(jax.grad(lambda w: -infomax.log_likelihood(model, signals, w, heavy)))(unmixing)
    relative = infomax.relative_gradient(model, signals, unmixing @ signals.values, heavy)
    ours, _ = infomax.natural().update(relative, (), unmixing)
    np.testing.assert_allclose(ours, automatic @ unmixing.T @ unmixing, rtol=1e-3, atol=1e-4)


def test_padding_changes_nothing():
    rng = np.random.default_rng(1)
    whitened = np.linalg.qr(rng.laplace(size=(100, 3)) @ rng.normal(size=(3, 3)))[0].T * 10
    model = ICA(3, "heavy", centre=False)
    plain, plain_run = infomax.unmix(model, whitened)
    padded, padded_run = infomax.unmix(model, whitened, shape=(16, 128))
    np.testing.assert_allclose(padded, plain, atol=2e-3)
    assert padded_run.trace.log_likelihood[-1] == pytest.approx(plain_run.trace.log_likelihood[-1], abs=1e-4)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([1.0, 2.0], "rows and columns"),
        ([["a", "b"]], "numbers"),
        ([[1.0, np.nan], [2.0, 3.0]], "finite"),
        (np.outer(np.arange(9), [1, 2, 3]), "only 1 directions"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, cause):
    with pytest.raises(QueryzooError, match=cause):
        fit_ica(ICA(2), matrix)


@pytest.mark.parametrize("arguments", [(0,), (1.5,), (2, "light")])
def test_a_bad_declaration_is_refused(arguments):
    with pytest.raises(QueryzooError):
        ICA(*arguments)
