"""From leaves to a Hough image, by gathering stamps: no scatter, so no vote can wrap or race."""

import math

import jax.numpy as jnp
from jax import Array, lax

from jaxcore.gathers import take
from jaxcore.products import matmul


def _stack_stamps(start: Array, leaves: Array, stamps: Array) -> Array:
    """`start`, (h, w, H·W), plus the stamps of each cell's leaves."""
    flat = stamps.reshape(len(stamps), -1)
    return lax.scan(lambda total, leaf: (total + take(flat, leaf), None), start, leaves, unroll=10)[0]


def _overlap_add(stacks: Array, present: Array, shape: tuple[int, ...]) -> Array:
    """(h, w, H·W) to (h + H − 1, w + W − 1), one axis at a time."""
    (h, w), (H, W) = present.shape, shape
    stacks = (stacks * present[..., None]).reshape(h, w, H, W)
    rows = sum(jnp.pad(stacks[:, :, i], ((i, H - 1 - i), (0, 0), (0, 0))) for i in range(H))
    # Padding each row and reading it back one shorter shears row j by j.
    sheared = jnp.pad(jnp.swapaxes(rows, 1, 2), ((0, 0), (0, 0), (0, W))).reshape(h + H - 1, -1)
    return sheared[:, : W * (w + W - 1)].reshape(-1, W, w + W - 1).sum(axis=1, dtype=jnp.int32)


def cast_votes(leaves: Array, present: Array, stamps: Array) -> Array:
    start = jnp.zeros((*present.shape, stamps[0].size), jnp.int32)
    return _overlap_add(_stack_stamps(start, leaves, stamps), present, stamps.shape[1:])


def smooth(hough: Array, *, sigma: float) -> Array:
    radius = math.ceil(3 * sigma)

    def band(length: int) -> Array:
        distance = jnp.arange(-radius, length + radius)[:, None] - jnp.arange(length)
        weights = jnp.where(jnp.abs(distance) <= radius, jnp.exp(-0.5 * (distance / sigma) ** 2), 0)
        return weights / weights.sum(axis=0)

    return matmul(matmul(band(hough.shape[0]), hough.astype(float)), band(hough.shape[1]).T)
