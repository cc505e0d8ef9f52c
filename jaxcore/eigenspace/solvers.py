"""ARTUR, LEGEND and the continuation, for one window or a block in columns."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from jaxcore.eigenspace.classical import project, residual
from jaxcore.eigenspace.energies import energy
from jaxcore.eigenspace.robust import weight
from jaxcore.products import einsum
from jaxcore.systems import solve_positive
from reference.eigenspace.records import STAGES, Eigenspace, Rho, Solution, Solver


def artur_step(y: Array, c: Array, U: Array, prior: Array, sigma: Array, *, rho: Rho) -> Array:
    """Dahyot eq. 8."""
    w = residual(y, c, U)
    b = weight(w * (1 / sigma), rho=rho)
    ridge = 0.5 * sigma * sigma * prior
    # With the outer products of U's rows, one matrix product gives UᵀBU for the whole block.
    normal = einsum("njk,n...->jk...", U[:, :, None] * U[:, None, :], b)
    # Solving for the increment keeps float32 accurate near the minimum.
    return c + solve_positive((normal.T + jnp.diag(ridge)).T, project(b * w, U) - (ridge * c.T).T)


def legend_step(y: Array, c: Array, U: Array, prior: Array, sigma: Array, *, rho: Rho) -> Array:
    """Dahyot eq. 10."""
    w = residual(y, c, U)
    # UᵀU = I turns the projection into an increment, so b is never stored.
    moved = c + project(w * weight(w * (1 / sigma), rho=rho), U)
    return (moved.T / (0.5 * sigma * sigma * prior + 1)).T


def _descend(
    y: Array, space: Eigenspace, tolerance: Array, solver: Solver, steps: int, observe: Callable[..., Array]
) -> Solution:
    """The continuation, recording `observe`, which has the signature of `energy`, at each step."""
    step = {"artur": artur_step, "legend": legend_step}[solver]
    least_square_move = jnp.square(tolerance * space.spread) * space.mean.size

    def stage(c: Array, rho: Rho, sigma: Array) -> Solution:
        def advance(state: Solution) -> Solution:
            moved = step(y, state.coordinates, space.basis, space.prior, sigma, rho=rho)
            # A window that has stopped waits for the others, so its block cannot change its score.
            c = jnp.where(state.converged, state.coordinates, moved)
            taken = state.steps + ~state.converged
            stopped = jnp.square(c - state.coordinates).sum(0) <= least_square_move
            seen = observe(y, c, space.basis, space.prior, sigma, rho=rho)
            record = jnp.where(jnp.arange(steps + 1) >= taken.max(), seen[..., None], state.energies)
            return Solution(c, taken, stopped, record)

        first = observe(y, c, space.basis, space.prior, sigma, rho=rho)
        none = jnp.zeros(y.shape[1:], jnp.int32)
        start = Solution(c, none, none > 0, jnp.repeat(first[..., None], steps + 1, -1))
        return lax.while_loop(
            lambda state: ~state.converged.all() & (state.steps.max() < steps), advance, start
        )

    c, stages = project(y, space.basis), []
    for rho, multiple in STAGES:
        c, *record = stage(c, rho, multiple * space.spread)
        stages.append(record)
    return Solution(c, *map(jnp.stack, zip(*stages, strict=True)))


def estimate(y: Array, space: Eigenspace, tolerance: Array, *, solver: Solver, steps: int) -> Array:
    """ĉ by continuation (Dahyot section 5)."""
    return _descend(y, space, tolerance, solver, steps, lambda *_, rho: jnp.zeros(0)).coordinates


def continuation(y: Array, space: Eigenspace, tolerance: Array, *, solver: Solver, steps: int) -> Solution:
    """`estimate`, with a record of the way."""
    return _descend(y, space, tolerance, solver, steps, energy)
