"""From leaves to a Hough image, by gathering stamps: no scatter, so no vote can wrap or race."""

import math
from functools import reduce

import jax.numpy as jnp
from jax import Array, lax

from jaxcore.fusion import apart
from jaxcore.gathers import take
from jaxcore.products import matmul

_LANES = 8
_FEW_VOTERS = 4


def cast_votes(leaves: Array, present: Array, stamps: Array) -> Array:
    (h, w), (count, H, W) = present.shape, stamps.shape
    if len(leaves) > _FEW_VOTERS:
        # Summing whole stamps is quicker, and leaves each cell with one stamp of its own.
        flat, start = stamps.reshape(count, -1), jnp.zeros((h, w, H * W), jnp.int32)
        sums, _ = lax.scan(lambda total, leaf: (total + take(flat, leaf), None), start, leaves, unroll=10)
        count, stamps, leaves = h * w, sums.reshape(-1, H, W), jnp.arange(h * w).reshape(1, h, w)

    def laid_out(leaves: Array, stamps: Array) -> tuple[Array, Array]:
        """Stamps as rows of whole vectors, and each leaf's first row. An added blank stamp is for no vote."""
        voting = jnp.pad(
            jnp.where(present, leaves, count), ((0, 0), (H - 1, H - 1), (0, 0)), constant_values=count
        )
        return H * voting, jnp.pad(stamps, ((0, 1), (0, 0), (0, -W % _LANES))).reshape((count + 1) * H, -1)

    def down(starts: Array, rows: Array) -> Array:
        reaching = (voter[H - 1 - i :][: h + H - 1] + i for voter in starts for i in range(H))
        return reduce(jnp.add, (take(rows, row).astype(jnp.int32) for row in reaching))

    rows = apart(down, *apart(laid_out, leaves, stamps))
    rows = apart(lambda rows: jnp.pad(rows, ((0, 0), (W - 1, W - 1), (0, 0))), rows)
    return reduce(jnp.add, (rows[:, W - 1 - j :, j][:, : w + W - 1] for j in range(W)))


def smooth(hough: Array, *, sigma: float) -> Array:
    radius = math.ceil(3 * sigma)

    def band(length: int) -> Array:
        distance = jnp.arange(-radius, length + radius)[:, None] - jnp.arange(length)
        weights = jnp.where(jnp.abs(distance) <= radius, jnp.exp(-0.5 * (distance / sigma) ** 2), 0)
        return weights / weights.sum(axis=0)

    return matmul(matmul(band(hough.shape[0]), hough.astype(float)), band(hough.shape[1]).T)
