"""The default forest from pixels to votes."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxcore.forest.descent import descend_image
from jaxcore.forest.filters import box_sum, orientation_weights
from jaxcore.forest.votes import _overlap_add, _stack_stamps
from jaxcore.gathers import take
from jaxcore.products import matmul
from reference.forest.records import CELL, CELL_PATCH, CellImage, CellTile, Voters


def _pool(image: Array) -> Array:
    """Weights 1, 2, 3, 3, 2, 1 down the rows, every CELL rows."""
    own, later = (
        part.reshape(len(image), -1, CELL, image.shape[2]) for part in (image[:, :-2], image[:, 2:])
    )
    return (
        own[:, :, 0]
        + later[:, :, 3]
        + 2 * (own[:, :, 1] + later[:, :, 2])
        + 3 * (own[:, :, 2] + own[:, :, 3])
    )


def _root(values: Array) -> Array:
    """min(⌊√(10·x)⌋, 255), from a table, since not every device rounds `sqrt` exactly."""
    table = np.sqrt(10 * np.arange(6504)).astype(np.uint8)
    return take(table, jnp.minimum(values, len(table) - 1))


@jax.jit
def cell_channels(image: CellImage) -> Array:
    grey = jnp.asarray(image.grey, jnp.int16)
    gx, gy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    rows = _pool(lax.optimization_barrier(orientation_weights(gx, gy, bins=6) >> 4))
    columns = lax.optimization_barrier(rows.swapaxes(1, 2))
    bins = lax.optimization_barrier(_pool(columns.astype(jnp.int32)).swapaxes(1, 2) >> 4)
    total = sum(bins[k] for k in range(6))
    inverse = lax.div(jnp.int32(1 << 22), lax.div(box_sum(total, side=3), jnp.int32(9)) + 216)
    bins, total = bins[:, 1:-1, 1:-1], total[1:-1, 1:-1]
    r, g, b = jnp.moveaxis(image.colour, -1, 0).astype(jnp.int32)
    plain = [total * inverse >> 15, _root(total), (r + 2 * g + b) >> 2, 128 + r - g, 128 + ((r + g) >> 1) - b]
    others = jnp.stack([jnp.clip(channel, 0, 255).astype(jnp.uint8) for channel in plain])
    return jnp.concatenate([_root(bins * inverse >> 10), others])


@jax.jit
def cell_votes(tile: CellTile, voters: Voters) -> tuple[Array, Array]:
    channels, half = cell_channels(tile.image), CELL_PATCH // 2
    leaves = descend_image(channels, voters.trees, patch=CELL_PATCH, stride=1)
    cells = jnp.moveaxis(channels[:, half:-half, half:-half], 0, -1)
    weights = voters.cell_stamps.reshape(len(channels), -1).astype(np.float32)
    own = matmul(cells.astype(jnp.float32) - voters.neutral.astype(np.float32), weights).astype(jnp.int32)
    stacks = _stack_stamps(own, leaves, jnp.asarray(voters.stamps))
    return _overlap_add(stacks, jnp.asarray(tile.present), voters.stamps.shape[1:]), cells
