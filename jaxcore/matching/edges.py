"""Edge features that barely change with gain and offset."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxcore.products import matmul


def edge_features(grey: Array, softness: Array) -> Array:
    right, left, below, above = grey[1:-1, 2:], grey[1:-1, :-2], grey[2:, 1:-1], grey[:-2, 1:-1]
    gx, gy = right - left, below - above
    seen = jnp.minimum(jnp.minimum(right, left), jnp.minimum(below, above)) >= 0
    scale = jnp.where(seen, lax.rsqrt(gx * gx + gy * gy + 4 * softness**2), 0)
    x, y = gx * scale, gy * scale
    return jnp.stack([x, y, x * x - y * y, 2 * x * y])


def blur(image: Array, *, sigma: float) -> Array:
    def band(length: int) -> np.ndarray:
        distance = np.subtract.outer(range(length), range(length))
        weights = np.exp(-(distance**2) / (2 * sigma**2)) / np.sqrt(2 * np.pi * sigma**2)
        # Subnormal numbers would slow the product down.
        return np.where(weights > 1e-15, weights, 0).astype(image.dtype)

    across = matmul(image, band(image.shape[-1]))
    return jnp.swapaxes(matmul(jnp.swapaxes(across, -1, -2), band(image.shape[-2])), -1, -2)
