"""What Dahyot's equations imply. A misreading that both twins share breaks one of these."""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from conformance.checks import STEP, Law, Run, Tolerance, call, difference, each, excess, whole_run
from conformance.twins.eigenspace import POINTS, RESIDUALS, RHOS, RUNS, SCORES, SOLVERS, TILES, problems
from reference.arrays import Floats, Matrix, Vector
from reference.eigenspace.classical import dffs, gaussian_log_likelihood
from reference.eigenspace.energies import artur_energy, energy, legend_energy
from reference.eigenspace.records import Eigenspace, Rho, Solver, Tile
from reference.eigenspace.robust import penalty, weight
from reference.eigenspace.scores import fit_window, tile_scores, window_scores
from reference.eigenspace.solvers import artur_step, continuation, legend_step

# Table 1 as printed. Derivatives come from automatic differentiation of these, and from neither twin.
_TABLE_1 = {
    "HS": lambda x: 2 * jnp.sqrt(1 + x**2) - 2,
    "HL": lambda x: jnp.log(1 + x**2),
    "GM": lambda x: x**2 / (1 + x**2),
}
_STEPS = {"artur": artur_step, "legend": legend_step}


@cache
def _rho_and_slope(rho: Rho) -> Any:
    return jax.jit(jax.vmap(jax.value_and_grad(_TABLE_1[rho])))


@cache
def _gradient_of_equation_11(rho: Rho) -> Any:
    def equation_11(c: Any, y: Any, U: Any, prior: Any, sigma: Any) -> Any:
        return _TABLE_1[rho]((y - (U * c).sum(1)) / sigma).sum() + (c**2 * prior / 2).sum()

    return jax.jit(jax.grad(equation_11))


def weights_are_the_slope_of_rho_over_2x(run: Run, x: Floats, *, rho: Rho) -> float:
    value, slope = _rho_and_slope(rho)(x)
    return difference((run(penalty, x, rho=rho), 2 * x * run(weight, x, rho=rho)), (value, slope))


def augmented_energies_have_the_energy_as_their_minimum(
    run: Run, y: Vector, c: Vector, U: Matrix, prior: Vector, sigma: float, *, rho: Rho
) -> float:
    w, plain = y - U @ c, run(energy, y, c, U, 0 * prior, sigma, rho=rho)
    weights = run(weight, w / sigma, rho=rho)
    errors = []
    for augmented, b in ((artur_energy, weights), (legend_energy, w / sigma * (1 - weights))):
        errors.append(difference(run(augmented, w, b, sigma, rho=rho), plain))
        others = (0.5 * b, 0.99 * b, 1.01 * b, b[::-1])
        errors += [excess(plain, run(augmented, w, other, sigma, rho=rho)) for other in others]
    return max(errors)


def energy_never_rises_within_a_stage(run: Run, *problem: Any, **settings: Any) -> float:
    energies = run(continuation, *problem, **settings).energies
    return excess(energies[:, 1:], energies[:, :-1])


def artur_guarantees_at_least_the_descent_of_legend(
    run: Run, y: Vector, c: Vector, U: Matrix, prior: Vector, sigma: float, *, rho: Rho
) -> float:
    """Each step minimises a bound on the energy, and ARTUR's bound is the lower of the two."""
    w = y - U @ c
    b = run(weight, w / sigma, rho=rho)
    bounds = []
    for step, augmented, held in (
        (artur_step, artur_energy, b),
        (legend_step, legend_energy, w / sigma * (1 - b)),
    ):
        moved = run(step, y, c, U, prior, sigma, rho=rho)
        bounds.append(run(augmented, y - U @ moved, held, sigma, rho=rho) + prior @ moved**2 / 2)
    return excess(*bounds)


def artur_descends_as_far_as_legend_on_ordinary_windows(run: Run, *point: Any, rho: Rho) -> float:
    """The paper's claim about the energy itself. Contrived windows break it, by a little: see the errata."""
    y, _, *model = point
    return excess(*(run(energy, y, run(step, *point, rho=rho), *model, rho=rho) for step in _STEPS.values()))


def steps_stand_still_where_equation_11_is_stationary(
    run: Run, y: Vector, c: Vector, U: Matrix, prior: Vector, sigma: float, *, rho: Rho, solver: Solver
) -> float:
    """At any c, a step is the gradient times a positive definite matrix, so both vanish together."""
    move = run(_STEPS[solver], y, c, U, prior, sigma, rho=rho) - c
    b = run(weight, (y - U @ c) / sigma, rho=rho) if solver == "artur" else 1
    curvature = 2 * (U.T * b) @ U / sigma**2 + np.diag(prior)
    return difference(-curvature @ move, _gradient_of_equation_11(rho)(c, y, U, prior, sigma))


def artur_and_legend_meet_on_the_convex_rho(
    run: Run, y: Vector, c: Vector, U: Matrix, prior: Vector, sigma: float
) -> float:
    ends = []
    for step in _STEPS.values():
        point, previous = c, c + 1
        for _ in range(5000):
            point, previous = run(step, y, point, U, prior, sigma, rho="HS"), point
            if np.abs(point - previous).max() < 1e-7:
                break
        ends.append(point)
    return difference(*ends)


def a_quadratic_rho_gives_dffs(
    run: Run, y: Vector, c: Vector, U: Matrix, prior: Vector, sigma: float, *, rho: Rho, solver: Solver
) -> float:
    """Every ρ is x² near zero, so a σρ far above the residuals makes it quadratic. One step then suffices."""
    uniform, wide = 0 * prior, 3000 * np.abs(y).max()
    best = run(_STEPS[solver], y, c, U, uniform, wide, rho=rho)
    return difference(wide**2 * run(energy, y, best, U, uniform, wide, rho=rho), run(dffs, y, U))


def equation_3_is_one_normal_density(run: Run, y: Vector, space: Eigenspace) -> float:
    U, sigma = space.basis, space.residual_variance
    covariance = (U * (space.variances - sigma)) @ U.T + sigma * np.eye(len(y))
    expected = -(y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2
    return difference(run(gaussian_log_likelihood, y, space), expected)


def the_weight_score_is_the_squared_norm_of_the_confidence(
    run: Run, window: Floats, space: Eigenspace, *, solver: Solver
) -> float:
    reconstruction, b = run(fit_window, window, space, 0.01, solver=solver, steps=6)
    score = run(window_scores, window[None], space, 0.01, score="weights", solver=solver, steps=6)
    # σρ² is 12·σt² for GM.
    expected = (1 + (window - reconstruction) ** 2 / (12 * space.spread**2)) ** -2
    return difference((b, score[0]), (expected, (expected**2).sum()))


def a_shifted_image_gives_a_shifted_map(run: Run, tile: Tile, *model: Any, **settings: Any) -> float:
    shifted = tile._replace(pixels=np.roll(tile.pixels, (1, 2), (0, 1)))
    before, after = (run(tile_scores, piece, *model, **settings) for piece in (tile, shifted))
    return difference(after[1 : tile.rows, 2 : tile.columns], before[: tile.rows - 1, : tile.columns - 2])


_EVERY_STEP = [rho | solver for rho in RHOS for solver in SOLVERS]

LAWS: list[Law] = [
    Law(a_quadratic_rho_gives_dffs, "Dahyot 2, 7", POINTS, Tolerance(1e-6, np.float64), _EVERY_STEP),
    Law(equation_3_is_one_normal_density, "Dahyot 3", problems(lambda p: call(p.y, p.space)), STEP),
    Law(weights_are_the_slope_of_rho_over_2x, "Dahyot 5, 8", RESIDUALS, STEP, RHOS),
    Law(augmented_energies_have_the_energy_as_their_minimum, "Dahyot 7, 8, 9", POINTS, STEP, RHOS),
    Law(artur_guarantees_at_least_the_descent_of_legend, "Dahyot 8, 10", POINTS, STEP, RHOS),
    Law(artur_descends_as_far_as_legend_on_ordinary_windows, "Dahyot 8, 10", POINTS, STEP, RHOS),
    Law(artur_and_legend_meet_on_the_convex_rho, "Dahyot 8, 10", POINTS, Tolerance(1e-6, np.float64)),
    Law(steps_stand_still_where_equation_11_is_stationary, "Dahyot 11", POINTS, STEP, _EVERY_STEP),
    Law(energy_never_rises_within_a_stage, "continuation", RUNS, STEP, SOLVERS),
    Law(
        the_weight_score_is_the_squared_norm_of_the_confidence,
        "detectors",
        problems(lambda p: call(p.window, p.space)),
        STEP,
        each(solver=["legend"]),
    ),
    Law(a_shifted_image_gives_a_shifted_map, "detectors", TILES, whole_run(1e-4), SCORES),
]
