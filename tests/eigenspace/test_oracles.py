"""Dahyot's equations against libraries that owe nothing to either twin."""

import jax
import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import least_squares
from sklearn.decomposition import PCA

from conformance.running import BACKENDS
from eigenvote.eigenspace.paper_training import learn_eigenspace
from eigenvote.eigenspace.pca import centre, principal_components
from reference.eigenspace.classical import dffs, gaussian_log_likelihood
from reference.eigenspace.energies import energy
from reference.eigenspace.solvers import artur_step, continuation, legend_step

SIGMA, UNIFORM = 12.0, np.zeros(4)
either_step = pytest.mark.parametrize("step", [artur_step, legend_step])


@pytest.fixture(params=BACKENDS)
def run(request):
    with jax.enable_x64():
        yield BACKENDS[request.param]


@pytest.fixture
def regression():
    """A window with a fifth of its pixels far off, and a basis."""
    rng = np.random.default_rng(0)
    U = np.linalg.qr(rng.normal(size=(54, 4)))[0]
    return U @ [90, -60, 40, 20] + rng.normal(0, 5, 54) + 80 * (np.arange(54) < 11), U


@pytest.fixture
def views():
    rng = np.random.default_rng(1)
    shapes = rng.normal(size=(80, 6)) * [9, 7, 5, 4, 2, 1] @ rng.normal(size=(6, 54))
    return (120 + shapes + rng.normal(0, 5, (80, 54))).reshape(80, 6, 9)


def iterate(run, step, y, c, U, rho, sigma=SIGMA):
    for _ in range(300):
        c = run(step, y, c, U, UNIFORM, sigma, rho=rho)
    return c


def scipy_fit(y, start, U, loss, sigma=SIGMA):
    return least_squares(lambda c: (y - U @ c) / sigma, start, loss=loss, xtol=1e-14, ftol=1e-14, gtol=1e-14)


class GemanMcClure(sm.robust.norms.RobustNorm):
    def rho(self, z):
        return z**2 / (2 + 2 * z**2)

    def psi(self, z):
        return self.rho(z + 1e-20j).imag / 1e-20

    def psi_deriv(self, z):
        return (self.psi(z + 1e-6) - self.psi(z - 1e-6)) / 2e-6

    def weights(self, z):
        return self.psi(z) / z


@either_step
@pytest.mark.parametrize(("rho", "loss"), [("HS", "soft_l1"), ("HL", "cauchy")])
def test_the_minimum_is_that_of_scipys_robust_least_squares(run, regression, step, rho, loss):
    y, U = regression
    theirs = scipy_fit(y, U.T @ y, U, loss)
    ours = iterate(run, step, y, U.T @ y, U, rho)
    assert ours == pytest.approx(theirs.x, abs=1e-4)
    assert run(energy, y, ours, U, UNIFORM, SIGMA, rho=rho) == pytest.approx(2 * theirs.cost, rel=1e-10)


@either_step
def test_the_gm_minimum_is_that_of_statsmodels_robust_regression(run, regression, step):
    y, U = regression
    theirs = sm.RLM(y, U, GemanMcClure()).fit(maxiter=500, tol=1e-12, conv="coefs")
    assert iterate(run, step, y, theirs.params + 3, U, "GM", theirs.scale * 1.0) == pytest.approx(
        theirs.params, abs=1e-5
    )


def test_continuation_passes_through_scipys_minima_from_least_squares(run, views):
    space = learn_eigenspace(views, np.ones(views.shape, bool), 4)
    y, U = (views[0] - space.mean).ravel() + 90 * (np.arange(54) < 15), space.basis
    solution = run(continuation, y, space, 1e-9, solver="artur", steps=100)
    first = scipy_fit(y, U.T @ y, U, "soft_l1", 2 * space.spread)
    second = scipy_fit(y, first.x, U, "cauchy", 2 * space.spread)
    start = np.linalg.lstsq(U, y)[0]
    assert solution.energies[0, 0] == pytest.approx(
        np.sum(2 * np.hypot(1, (y - U @ start) / 2 / space.spread) - 2)
    )
    assert solution.energies[:2, -1] == pytest.approx([2 * first.cost, 2 * second.cost])
    squares = (y - U @ second.x) ** 2 / (12 * space.spread**2)
    assert solution.energies[2, 0] == pytest.approx(np.sum(squares / (1 + squares)))
    assert solution.converged.all() and (solution.steps < 100).all()


@pytest.mark.parametrize("count", [20, 80], ids=["fewer views than pixels", "more views than pixels"])
def test_the_eigenspace_is_scikit_learns_pca(run, views, count):
    samples = views[:count].reshape(count, -1)
    theirs = PCA(4, svd_solver="full").fit(samples)
    space = learn_eigenspace(views[:count], np.ones((count, 6, 9), bool), 4)
    assert space.mean.ravel() == pytest.approx(theirs.mean_)
    assert pytest.approx(theirs.components_) == space.basis.T
    assert space.variances == pytest.approx(theirs.explained_variance_ * (count - 1) / count)
    errors = np.square(samples - theirs.inverse_transform(theirs.transform(samples)))
    assert space.spread == pytest.approx(np.sqrt(errors.mean(axis=1)).max())
    assert run(dffs, samples[3] - theirs.mean_, space.basis) == pytest.approx(errors[3].sum())


def test_equation_3_is_scikit_learns_probabilistic_pca(run, views):
    space = learn_eigenspace(views, np.ones(views.shape, bool), 4)
    samples = (views - space.mean).reshape(80, -1)
    # scikit-learn divides by K − 1 where we divide by K.
    theirs = PCA(4, svd_solver="full").fit(samples * np.sqrt(79 / 80))
    assert space.residual_variance == pytest.approx(theirs.noise_variance_)
    ours = [run(gaussian_log_likelihood, y, space) for y in 1.5 * samples[:5]]
    assert ours == pytest.approx(theirs.score_samples(1.5 * samples[:5]))


def test_the_mean_is_over_object_pixels_only():
    views = np.array([[10.0, 20, 99], [30, 77, 55]])
    mean, centred = centre(views, np.array([[True, True, False], [True, False, False]]))
    assert mean.tolist() == [20, 20, 0]
    assert centred.tolist() == [[-10, 0, 0], [10, 0, 0]]


def test_no_more_components_are_kept_than_the_views_span(views):
    samples = views[:3].reshape(3, -1)
    basis, variances = principal_components(samples - samples.mean(axis=0), 10)
    assert basis.shape == (54, 2) and variances[0] > variances[1] > 1
