"""Dahyot section 2. In this package `y` is one window, (N,), or a block of them in columns, (N, B).

Columns, because J is too short an axis to fill a vector register and B is not.
"""

import jax.numpy as jnp
from jax import Array

from jaxcore.fusion import apart
from jaxcore.products import matmul
from reference.eigenspace.records import Eigenspace


def project(y: Array, U: Array) -> Array:
    """Dahyot eq. 1."""
    # With Uᵀ stored as such, XLA picks its quicker CPU product.
    return matmul(apart(jnp.transpose, U), y)


def residual(y: Array, c: Array, U: Array) -> Array:
    """Dahyot eq. 4."""
    return y - matmul(U, c)


def dffs(y: Array, U: Array) -> Array:
    """Dahyot eq. 2."""
    # ‖y‖² − ‖c‖² would save a product, but cancels in float32 just where the fit is good.
    return jnp.square(residual(y, project(y, U), U)).sum(0)


def gaussian_log_likelihood(y: Array, space: Eigenspace) -> Array:
    """Dahyot eq. 3."""
    pixels, components = space.basis.shape
    distance = matmul(1 / space.variances, jnp.square(project(y, space.basis)))
    distance += dffs(y, space.basis) / space.residual_variance
    log_determinant = jnp.log(space.variances).sum() + (pixels - components) * jnp.log(
        space.residual_variance
    )
    return -0.5 * (distance + log_determinant + pixels * jnp.log(2 * jnp.pi))
