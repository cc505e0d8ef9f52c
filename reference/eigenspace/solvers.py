"""ARTUR, LEGEND and the continuation that drives them (Dahyot sections 4 and 5).

`prior` is the diagonal of Λ⁻¹: with it the steps are those of section 4.3, with zeros eq. 8 and 10.
"""

import numpy as np

from reference.arrays import Matrix, Vector
from reference.eigenspace.classical import project
from reference.eigenspace.energies import energy
from reference.eigenspace.records import STAGES, Eigenspace, Rho, Solution, Solver
from reference.eigenspace.robust import weight


def artur_step(y: Vector, c: Vector, U: Matrix, prior: Vector, sigma: float, *, rho: Rho) -> Vector:
    """Least squares in which each pixel counts by its weight (Dahyot eq. 8)."""
    w = y - U @ c
    b = weight(w / sigma, rho=rho)
    return np.linalg.solve((U.T * b) @ U + sigma**2 / 2 * np.diag(prior), U.T @ (b * y))


def legend_step(y: Vector, c: Vector, U: Matrix, prior: Vector, sigma: float, *, rho: Rho) -> Vector:
    """Project the observation after taking its outlying part away (Dahyot eq. 10)."""
    w = y - U @ c
    b = w * (1 - weight(w / sigma, rho=rho))
    return U.T @ (y - b) / (1 + sigma**2 / 2 * prior)


def _stage(
    y: Vector, c: Vector, space: Eigenspace, sigma: float, still: float, rho: Rho, solver: Solver, steps: int
) -> tuple[list[Vector], bool]:
    """Every c from the given one on, and whether a step moved it by no more than `still`."""
    step = artur_step if solver == "artur" else legend_step
    path = [c]
    for _ in range(steps):
        path.append(step(y, path[-1], space.basis, space.prior, sigma, rho=rho))
        if np.linalg.norm(path[-1] - path[-2]) <= still:
            return path, True
    return path, False


def estimate(y: Vector, space: Eigenspace, tolerance: float, *, solver: Solver, steps: int) -> Vector:
    """ĉ by continuation: least squares, then HS, HL and GM, each from the last (Dahyot section 5).

    A stage ends after `steps` steps, or when one moves the reconstruction by at most `tolerance`·σt, RMS.
    """
    c = project(y, space.basis)
    still = tolerance * space.spread * len(y) ** 0.5
    for rho, multiple in STAGES:
        path, _ = _stage(y, c, space, multiple * space.spread, still, rho, solver, steps)
        c = path[-1]
    return c


def continuation(y: Vector, space: Eigenspace, tolerance: float, *, solver: Solver, steps: int) -> Solution:
    """`estimate`, with a record of the way."""
    c = project(y, space.basis)
    still = tolerance * space.spread * len(y) ** 0.5
    taken, converged, energies = [], [], []
    for rho, multiple in STAGES:
        sigma = multiple * space.spread
        path, stood_still = _stage(y, c, space, sigma, still, rho, solver, steps)
        c = path[-1]
        taken.append(len(path) - 1)
        converged.append(stood_still)
        record = [energy(y, point, space.basis, space.prior, sigma, rho=rho) for point in path]
        energies.append(np.pad(record, (0, steps + 1 - len(path)), mode="edge"))
    return Solution(c, np.array(taken), np.array(converged), np.array(energies))
