"""The first pass. It correlates by Fourier transform along the rows, and all in matrix products."""

from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxcore.fusion import apart
from jaxcore.matching.edges import edge_features
from jaxcore.products import einsum, matmul
from reference.matching.records import CELL, Banks, CoarseTile, Slices


def cell_features(grey: Array, softness: Array) -> Array:
    def pooled(values: Array, axis: int) -> Array:
        return reduce(jnp.add, (lax.slice_in_dim(values, start, None, CELL, axis) for start in range(CELL)))

    rows = apart(lambda: pooled(edge_features(grey, softness), 1))
    return apart(lambda: pooled(rows, 2) / CELL**2)


def _fourier(width: int) -> tuple[np.ndarray, np.ndarray]:
    """The transform of a real row and its inverse. Each frequency has a real and an imaginary entry."""
    forward = np.fft.rfft(np.eye(width)).view(float)
    return forward.T, np.fft.irfft(np.eye(forward.shape[1]).view(complex), width).T


@jax.jit
def coarse_scores(tile: CoarseTile, banks: Banks, softness: Array) -> tuple[Array, Array]:
    (H, W), (K, _, h, w) = tile.seen.shape, banks.eigenimages.shape[1:]
    rows, columns = H - h + 1, W - w + 1
    features = cell_features(jnp.asarray(tile.grey, softness.dtype), softness) * tile.seen
    forward, inverse = (matrix.astype(features.dtype) for matrix in _fourier(W))
    spectrum = einsum("fx,cyx->fcy", forward, features).reshape(-1, 8, H)
    stacked = apart(lambda: jnp.concatenate([spectrum[..., y : y + rows] for y in range(h)], axis=1))

    def try_angle(best: Array, bank: tuple[Array, Array]) -> tuple[Array, None]:
        spectra, coordinates = bank
        c = matmul(inverse[:columns], matmul(spectra, stacked).reshape(-1, K * rows))
        responses = einsum("vk,xky->vxy", coordinates, c.reshape(columns, K, rows))
        return jnp.maximum(best, responses.max(axis=0)), None

    lowest = jnp.full((columns, rows), -jnp.inf, features.dtype)
    best, _ = lax.scan(try_angle, lowest, (jnp.asarray(banks.spectra), jnp.asarray(banks.coordinates)))
    return best.T, jnp.moveaxis(features[:, h // 2 :, w // 2 :][:, :rows, :columns], 0, -1)


@jax.jit
def best_parts(windows: Array, slices: Slices) -> tuple[Array, Array]:
    by_slice = matmul(jnp.swapaxes(windows, 0, 1), slices.filters)
    by_part = einsum("ps,snf->pnf", slices.parts, by_slice)
    responses = reduce(jnp.maximum, map(jnp.multiply, by_part, slices.gains))
    best, count = responses.max(axis=1), responses.shape[1]
    # Two plain reductions are several times quicker than `argmax` on a CPU.
    numbers = jnp.where(responses == best[:, None], jnp.arange(count, dtype=best.dtype), count)
    return best, numbers.min(axis=1).astype(jnp.int32)
