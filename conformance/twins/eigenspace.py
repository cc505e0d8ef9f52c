"""The twins of `reference.eigenspace`, on small, partly hidden windows."""

from collections.abc import Callable
from typing import Any, NamedTuple, get_args

import numpy as np
from hypothesis import strategies as st

from conformance.checks import STEP, Call, Twin, call, each, seeded, whole_run
from reference.arrays import Floats, Matrix, Vector
from reference.eigenspace import classical, energies, robust, scores, solvers
from reference.eigenspace.records import Eigenspace, Rho, Score, Solver, Tile

HEIGHT, WIDTH, COMPONENTS = 6, 9, 4
RHOS, SOLVERS, SCORES = each(rho=get_args(Rho)), each(solver=get_args(Solver)), each(score=get_args(Score))


class Problem(NamedTuple):
    """A model, a centred window y, and a point c that is not the best for it."""

    space: Eigenspace
    y: Vector
    c: Vector
    U: Matrix
    prior: Vector
    sigma: float

    @property
    def window(self) -> Floats:
        return self.space.mean + self.y.reshape(HEIGHT, WIDTH)

    @property
    def w(self) -> Vector:
        return self.y - self.U @ self.c


def _problem(rng: np.random.Generator, hidden: float) -> Problem:
    pixels = HEIGHT * WIDTH
    U = np.linalg.qr(rng.normal(size=(pixels, COMPONENTS)))[0]
    variances, spread = np.sort(rng.uniform(300, 9000, COMPONENTS))[::-1], np.float64(rng.uniform(4, 20))
    prior = (rng.random() < 0.5) / variances
    space = Eigenspace(rng.uniform(60, 200, (HEIGHT, WIDTH)), U, variances, spread**2, spread, prior)
    truth, c = rng.normal(0, np.sqrt(variances), (2, COMPONENTS))
    y = U @ truth + rng.normal(0, spread, pixels) + (rng.random(pixels) < hidden) * rng.normal(0, 90, pixels)
    return Problem(space, y, c, U, prior, spread * rng.uniform(1, 4))


def problems(build: Callable[[Problem], Call]) -> st.SearchStrategy[Call]:
    """The calls that `build` makes of random problems, under either prior and with 0 to 60 % of outliers."""
    return seeded(lambda rng, hidden: build(_problem(rng, hidden)), hidden=st.floats(0, 0.6))


def _residuals(rng: np.random.Generator) -> Call:
    """Zero, and both signs from far inside σρ to far outside."""
    return call(np.append(rng.choice([-1, 1], 20) * 10 ** rng.uniform(-3, 1.5, 20), 0))


def _masked(space: Eigenspace) -> Eigenspace:
    """As from views with masks: U is zero on every fourth pixel."""
    varying = np.flatnonzero(np.arange(len(space.basis)) % 4).astype(np.int32)
    U = np.zeros_like(space.basis)
    U[varying] = np.linalg.qr(space.basis[varying])[0]
    return space._replace(basis=U, varying=varying)


def _tile(rng: np.random.Generator, hidden: float) -> Call:
    problem = _problem(rng, hidden)
    pixels = np.pad(problem.window, ((1, 2), (3, 1)), mode="wrap").clip(0, 255).astype(np.uint8)
    tile = Tile(pixels, rng.integers(2, 5, dtype=np.int32), rng.integers(4, 6, dtype=np.int32))
    return call(tile, _masked(problem.space), 1e-5, solver="legend", steps=6)


def _stack(p: Problem) -> Call:
    return call(np.array([p.window, p.space.mean, p.window[::-1]]), _masked(p.space), 0.05, steps=6)


RESIDUALS = seeded(_residuals)
POINTS = problems(lambda p: call(p.y, p.c, p.U, p.prior, p.sigma))
RUNS = problems(lambda p: call(p.y, p.space, 0.01, steps=6))
TILES = seeded(_tile, hidden=st.floats(0, 0.6))
_WEIGHTS = seeded(lambda rng: call(np.append(rng.uniform(0.01, 1, 20), 1)))
_GM: list[dict[str, Any]] = each(rho=["GM"])

TWINS: list[Twin] = [
    Twin(classical.project, "Dahyot 1", problems(lambda p: call(p.y, p.U)), STEP),
    Twin(classical.dffs, "Dahyot 2", problems(lambda p: call(p.y, p.U)), STEP),
    Twin(classical.gaussian_log_likelihood, "Dahyot 3", problems(lambda p: call(p.y, p.space)), STEP),
    Twin(classical.residual, "Dahyot 4", problems(lambda p: call(p.y, p.c, p.U)), STEP),
    Twin(robust.penalty, "Dahyot 5", RESIDUALS, STEP, RHOS),
    Twin(energies.noise_log_density, "Dahyot 5", problems(lambda p: call(p.w, p.sigma)), STEP, _GM),
    Twin(energies.energy, "Dahyot 6, 7, 11", POINTS, STEP, RHOS),
    Twin(robust.weight, "Dahyot 8", RESIDUALS, STEP, RHOS),
    Twin(robust.psi, "Dahyot 8", _WEIGHTS, STEP, RHOS),
    Twin(
        energies.artur_energy,
        "Dahyot 8",
        problems(lambda p: call(p.w, 1 / (1 + abs(p.y)), p.sigma)),
        STEP,
        _GM,
    ),
    Twin(solvers.artur_step, "Dahyot 8", POINTS, STEP, RHOS),
    Twin(robust.xi, "Dahyot 9", RESIDUALS, STEP, RHOS),
    Twin(energies.legend_energy, "Dahyot 9", problems(lambda p: call(p.w, p.y / 30, p.sigma)), STEP, _GM),
    Twin(solvers.legend_step, "Dahyot 10", POINTS, STEP, RHOS),
    Twin(solvers.estimate, "continuation", RUNS, STEP, each(solver=["legend"])),
    Twin(solvers.continuation, "continuation", RUNS, STEP, SOLVERS),
    Twin(
        scores.window_scores,
        "detectors",
        problems(_stack),
        STEP,
        each(score=["weights"], solver=get_args(Solver)),
    ),
    # In float32 the twins may stop one step apart, so these runs stop only when steps have become tiny.
    Twin(scores.tile_scores, "detectors", TILES, whole_run(1e-4), SCORES),
    Twin(
        scores.fit_window,
        "detectors",
        problems(lambda p: call(p.window, p.space, 1e-5, solver="artur", steps=6)),
        whole_run(1e-4),
    ),
]
