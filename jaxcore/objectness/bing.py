"""BING's sweeps, as shifted slices that XLA fuses."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from reference.objectness.records import CELLS, KEPT_BITS, BinaryFilter

_ROWS_IN_A_WORD = 4


@jax.jit
def normed_gradients(pixels: Array) -> Array:
    """min(|gx| + |gy|, 255), each the largest over the colours."""
    planes = jnp.moveaxis(pixels, 2, 0).astype(jnp.int16)
    gx = jnp.abs(planes[:, 1:-1, 2:] - planes[:, 1:-1, :-2])
    gy = jnp.abs(planes[:, 2:, 1:-1] - planes[:, :-2, 1:-1])
    return jnp.minimum(gx.max(axis=0) + gy.max(axis=0), 255).astype(jnp.uint8)


@jax.jit
def window_scores(g: Array, omega: Array) -> Array:
    """Hu eq. 1, as one shifted copy of the map for each weight."""
    rows, columns = omega.shape
    height, width = g.shape[0] - rows + 1, g.shape[1] - columns + 1
    # A sum for each row keeps the additions from waiting on each other.
    sums = (sum(omega[i, j] * g[i : i + height, j : j + width] for j in range(columns)) for i in range(rows))
    return jnp.asarray(sum(sums))


def calibrate(S: Array, v: ArrayLike, t: ArrayLike) -> Array:
    """Hu eq. 3."""
    return jnp.multiply(v, S) + t


def _half_words(bits: Array) -> tuple[Array, Array]:
    """The upper and lower halves of each 8 × 8 window of bits: JAX has no 64-bit integers by default."""
    bits = bits.astype(jnp.uint32)
    height, width = bits.shape[-2] - _ROWS_IN_A_WORD + 1, bits.shape[-1] - CELLS + 1
    rows = jnp.asarray(sum(bits[..., j : j + width] << j for j in range(CELLS)))
    words = jnp.asarray(sum(rows[..., i : i + height, :] << CELLS * i for i in range(_ROWS_IN_A_WORD)))
    return words[..., :-_ROWS_IN_A_WORD, :], words[..., _ROWS_IN_A_WORD:, :]


@jax.jit
def binary_scores(g: Array, binary: BinaryFilter) -> Array:
    """Hu eq. 1 by AND and population count, on the top bits of g."""
    bits = jnp.arange(8 - KEPT_BITS, 8, dtype=jnp.int32)[:, None, None]
    features, bases = _half_words((g >> bits) & 1), _half_words(jnp.asarray(binary.positive))
    counts = sum(
        2 * lax.population_count(a[:, None] & b).astype(jnp.int32) - lax.population_count(b).astype(jnp.int32)
        for a, b in zip(bases, features, strict=True)
    )
    products = (counts << bits).sum(axis=1).astype(binary.weights.dtype)
    return (products * binary.weights[:, None, None]).sum(axis=0)


@jax.jit
def score_tile(pixels: Array, binary: BinaryFilter) -> Array:
    """The binarised score of every window in a piece of a resized image."""
    return binary_scores(normed_gradients(pixels), binary)
