"""Edge features that barely change with gain and offset."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxcore.fusion import apart
from jaxcore.products import matmul


def _directions(grey: Array, softness: Array) -> tuple[Array, Array]:
    right, left, below, above = grey[1:-1, 2:], grey[1:-1, :-2], grey[2:, 1:-1], grey[:-2, 1:-1]
    gx, gy = right - left, below - above
    seen = jnp.minimum(jnp.minimum(right, left), jnp.minimum(below, above)) >= 0
    scale = jnp.where(seen, lax.rsqrt(gx * gx + gy * gy + 4 * softness**2), 0)
    return gx * scale, gy * scale


def edge_features(grey: Array, softness: Array) -> Array:
    x, y = apart(_directions, grey, softness)
    # x, y, (x + y)(x − y) and 2x·y, as one product: XLA does not vectorise what it fuses into a `stack`.
    a, b, c, d, e = np.array(
        [[1, 0, 1, 2], [0, 1, 1, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, -1, 1]], x.dtype
    )[..., None, None]
    return (a * x + b * y) * (c + d * x + e * y)


def blur(image: Array, *, sigma: float) -> Array:
    def band(length: int) -> np.ndarray:
        distance = np.subtract.outer(range(length), range(length))
        weights = np.exp(-(distance**2) / (2 * sigma**2)) / np.sqrt(2 * np.pi * sigma**2)
        # Subnormal numbers would slow the product down.
        return np.where(weights > 1e-15, weights, 0).astype(image.dtype)

    across = matmul(image, band(image.shape[-1]))
    return jnp.swapaxes(matmul(jnp.swapaxes(across, -1, -2), band(image.shape[-2])), -1, -2)
