"""The default forest from pixels to votes."""

from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxcore.forest.descent import descend_image, window_leaves
from jaxcore.forest.filters import box_sum, orientation_weights
from jaxcore.forest.votes import cast_votes
from jaxcore.fusion import apart
from jaxcore.gathers import take
from jaxcore.products import matmul
from reference.forest.records import CELL, CELL_PATCH, CellImage, CellTile, Trees, Voters, Windows

_INNER = slice(CELL_PATCH // 2, -(CELL_PATCH // 2))


def _pool(image: Array, axis: int) -> Array:
    span = image.shape[axis] - 5
    taps = enumerate((1, 2, 3, 3, 2, 1))
    return reduce(jnp.add, (weight * lax.slice_in_dim(image, k, k + span, CELL, axis) for k, weight in taps))


def _root(values: Array) -> Array:
    """⌊√(10·x)⌋, checked in integers, since not every device rounds `sqrt` exactly."""
    nearest = (jnp.sqrt((10 * values).astype(jnp.float32)) + 0.5).astype(jnp.int32)
    return nearest - (nearest * nearest > 10 * values)


def _byte(values: Array) -> Array:
    return jnp.clip(values, 0, 255).astype(jnp.uint8)


@jax.jit
def cell_channels(image: CellImage) -> Array:
    grey = jnp.asarray(image.grey, jnp.int16)
    gx, gy = apart(lambda: (grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]))
    weights = orientation_weights(gx, gy, bins=6) >> 4
    rows = apart(lambda: _pool(weights, 1))
    bins = apart(lambda: _pool(rows.astype(jnp.int32), 2) >> 4)
    total = reduce(jnp.add, bins)
    inverse = apart(lambda: lax.div(jnp.int32(1 << 22), lax.div(box_sum(total, side=3), jnp.int32(9)) + 216))
    bins, total = bins[:, 1:-1, 1:-1], total[1:-1, 1:-1]

    def planes() -> list[Array]:
        r, g, b = jnp.moveaxis(image.colour, -1, 0).astype(jnp.int32)
        plain = [
            total * inverse >> 15,
            _root(total),
            (r + 2 * g + b) >> 2,
            128 + r - g,
            128 + ((r + g) >> 1) - b,
        ]
        return [_byte(_root(bins * inverse >> 10)), *(_byte(plane)[None] for plane in plain)]

    return jnp.concatenate(apart(planes))


@jax.jit
def cell_votes(tile: CellTile, trees: Trees, stamps: Array) -> tuple[Array, Array]:
    channels = cell_channels(tile.image)
    leaves = descend_image(channels, trees, patch=CELL_PATCH, stride=1)
    return cast_votes(leaves, jnp.asarray(tile.present), stamps), jnp.moveaxis(
        channels[:, _INNER, _INNER], 0, -1
    )


@jax.jit
def window_votes(windows: Windows, voters: Voters) -> tuple[Array, Array]:
    area = voters.stamps[0].size
    opposite = np.arange(area, dtype=np.int32)[::-1].reshape(voters.stamps.shape[1:])
    leaves = window_leaves(windows.channels, voters.trees).swapaxes(0, 1)
    votes = take(voters.stamps.ravel(), leaves * area + opposite).sum(axis=0, dtype=jnp.int32)
    levels = windows.channels[:, _INNER, _INNER].astype(jnp.float32) - voters.neutral
    levels = (levels * windows.present[..., None]).reshape(len(levels), -1)
    return votes * windows.present, matmul(levels, voters.cell_weights.reshape(levels.shape[1], -1))
