"""The four detectors. A stack of windows, or all those of a tile, is solved as one block."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxcore.eigenspace.classical import dffs, gaussian_log_likelihood, residual
from jaxcore.eigenspace.energies import energy
from jaxcore.eigenspace.robust import weight
from jaxcore.eigenspace.solvers import estimate
from jaxcore.gathers import take
from reference.eigenspace.records import STAGES, Eigenspace, Score, Solver, Tile

_LAST_RHO, _LAST_MULTIPLE = STAGES[-1]


def _block_scores(
    block: Array, space: Eigenspace, tolerance: Array, score: Score, solver: Solver, steps: int
) -> Array:
    y = block - space.mean.reshape(-1, 1)
    if score in ("dffs", "gaussian"):
        return -dffs(y, space.basis) if score == "dffs" else gaussian_log_likelihood(y, space)
    seen, U = (
        (y, space.basis) if space.varying is None else (take(a, space.varying) for a in (y, space.basis))
    )
    c = estimate(seen, space._replace(basis=U), tolerance, solver=solver, steps=steps)
    sigma = _LAST_MULTIPLE * space.spread
    if score == "weights":
        return jnp.square(weight(residual(y, c, space.basis) / sigma, rho=_LAST_RHO)).sum(0)
    return -energy(y, c, space.basis, space.prior, sigma, rho=_LAST_RHO)


@partial(jax.jit, static_argnames=("score", "solver", "steps"))
def window_scores(
    windows: Array, space: Eigenspace, tolerance: Array, *, score: Score, solver: Solver, steps: int
) -> Array:
    """The score of each of (n, h, w) windows."""
    return _block_scores(windows.reshape(len(windows), -1).T, space, tolerance, score, solver, steps)


@partial(jax.jit, static_argnames=("score", "solver", "steps"))
def tile_scores(
    tile: Tile, space: Eigenspace, tolerance: Array, *, score: Score, solver: Solver, steps: int
) -> Array:
    """The dense map of one tile."""
    height, width = space.mean.shape
    rows, columns = tile.pixels.shape[0] - height + 1, tile.pixels.shape[1] - width + 1
    # Pixel (i, j) of every window is the tile shifted by (i, j): one row of the block.
    shifted = jax.vmap(lambda n: lax.dynamic_slice(tile.pixels, jnp.divmod(n, width), (rows, columns)))
    block = shifted(jnp.arange(height * width)).reshape(height * width, -1)
    scores = _block_scores(block, space, tolerance, score, solver, steps).reshape(rows, columns)
    return jnp.where(
        (jnp.arange(rows)[:, None] < tile.rows) & (jnp.arange(columns) < tile.columns), scores, 0
    )


@partial(jax.jit, static_argnames=("solver", "steps"))
def fit_window(
    window: Array, space: Eigenspace, tolerance: Array, *, solver: Solver, steps: int
) -> tuple[Array, Array]:
    """The robust reconstruction of a window, and its confidence image."""
    y = (window - space.mean).ravel()
    w = residual(y, estimate(y, space, tolerance, solver=solver, steps=steps), space.basis).reshape(
        window.shape
    )
    return window - w, weight(w / (_LAST_MULTIPLE * space.spread), rho=_LAST_RHO)
