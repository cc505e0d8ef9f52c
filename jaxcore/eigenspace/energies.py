"""The energies of Dahyot sections 3 and 4, for one window or a block in columns."""

import jax.numpy as jnp
from jax import Array

from jaxcore.eigenspace.classical import residual
from jaxcore.eigenspace.robust import penalty, psi, xi
from jaxcore.products import matmul
from reference.eigenspace.records import Rho


def noise_log_density(w: Array, sigma: Array, *, rho: Rho) -> Array:
    """Dahyot eq. 5."""
    return -penalty(w / sigma, rho=rho).sum(0)


def energy(y: Array, c: Array, U: Array, prior: Array, sigma: Array, *, rho: Rho) -> Array:
    """Dahyot eq. 6, 7 and 11."""
    return 0.5 * matmul(prior, c * c) - noise_log_density(residual(y, c, U), sigma, rho=rho)


def artur_energy(w: Array, b: Array, sigma: Array, *, rho: Rho) -> Array:
    """Dahyot section 4.1."""
    return (b * w * w).sum(0) / (sigma * sigma) + psi(b, rho=rho).sum(0)


def legend_energy(w: Array, b: Array, sigma: Array, *, rho: Rho) -> Array:
    """Dahyot eq. 9."""
    return jnp.square(w - sigma * b).sum(0) / (sigma * sigma) + xi(b, rho=rho).sum(0)
