"""The eigenspace and the two classical detectors (Dahyot section 2). `y` is a centred window, (N,)."""

import numpy as np

from reference.arrays import Matrix, Vector
from reference.eigenspace.records import Eigenspace


def project(y: Vector, U: Matrix) -> Vector:
    """The coordinates c that leave the smallest residual (Dahyot eq. 1)."""
    return U.T @ y


def residual(y: Vector, c: Vector, U: Matrix) -> Vector:
    """w: the error of reconstruction plus whatever hides the object (Dahyot eq. 4)."""
    return y - U @ c


def dffs(y: Vector, U: Matrix) -> float:
    """The squared distance from the feature space (Dahyot eq. 2)."""
    return np.sum((y - U @ (U.T @ y)) ** 2)


def gaussian_log_likelihood(y: Vector, space: Eigenspace) -> float:
    """Moghaddam and Pentland's density (Dahyot eq. 3, with its second normaliser corrected)."""
    U, variances, sigma = space.basis, space.variances, space.residual_variance
    N, J = U.shape
    c = project(y, U)
    inside = np.sum(-np.log(2 * np.pi * variances) / 2 - c**2 / (2 * variances))
    outside = -(N - J) / 2 * np.log(2 * np.pi * sigma) - dffs(y, U) / (2 * sigma)
    return inside + outside
