"""The robust likelihood and its energies (Dahyot sections 3 and 4), without their constant terms.

`prior` is the diagonal of Λ⁻¹. With zeros it is the uniform prior, and eq. 11 is eq. 7.
"""

import numpy as np

from reference.arrays import Matrix, Vector
from reference.eigenspace.classical import residual
from reference.eigenspace.records import Rho
from reference.eigenspace.robust import penalty, psi, xi


def noise_log_density(w: Vector, sigma: float, *, rho: Rho) -> float:
    """log P(w | B) (Dahyot eq. 5)."""
    return -penalty(w / sigma, rho=rho).sum()


def energy(y: Vector, c: Vector, U: Matrix, prior: Vector, sigma: float, *, rho: Rho) -> float:
    """J(c) = −log P(w | B) − log P(c | B) (Dahyot eq. 6, 7 and 11)."""
    return -noise_log_density(residual(y, c, U), sigma, rho=rho) + np.sum(prior * c**2) / 2


def artur_energy(w: Vector, b: Vector, sigma: float, *, rho: Rho) -> float:
    """The energy augmented by weights b (Dahyot section 4.1)."""
    return np.sum(b * (w / sigma) ** 2 + psi(b, rho=rho))


def legend_energy(w: Vector, b: Vector, sigma: float, *, rho: Rho) -> float:
    """The energy augmented by shifts b, in units of σρ (Dahyot eq. 9)."""
    return np.sum((w / sigma - b) ** 2 + xi(b, rho=rho))
