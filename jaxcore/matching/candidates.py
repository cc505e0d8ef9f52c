"""The first pass, with the correlations done by Fourier transform."""

from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxcore.matching.edges import edge_features
from jaxcore.products import matmul
from reference.matching.records import CELL, Banks, CoarseTile


def cell_features(grey: Array, softness: Array) -> Array:
    features = edge_features(grey, softness)
    rows = features.reshape(4, -1, CELL, features.shape[2])
    cells = reduce(jnp.add, (rows[:, :, i] for i in range(CELL))).reshape(4, rows.shape[1], -1, CELL)
    return reduce(jnp.add, (cells[..., j] for j in range(CELL))) / CELL**2


@jax.jit
def coarse_scores(tile: CoarseTile, banks: Banks, softness: Array) -> tuple[Array, Array]:
    (H, W), (h, w) = tile.seen.shape, banks.eigenimages.shape[-2:]
    shape, views = (H - h + 1, W - w + 1), banks.coordinates.shape[1]
    spectrum = jnp.fft.rfft2(cell_features(jnp.asarray(tile.grey, jnp.float32), softness) * tile.seen)

    def try_angle(state: tuple[Array, Array], bank: Any) -> tuple[tuple[Array, Array], None]:
        angle, spectra, coordinates = bank
        c = jnp.fft.irfft2(sum(spectra[:, k] * spectrum[k] for k in range(4)), (H, W))
        responses = matmul(coordinates, c[:, : shape[0], : shape[1]].reshape(len(c), -1))
        best = responses.max(axis=0)
        # Two plain reductions are several times quicker than `argmax` on a CPU.
        view = jnp.where(responses == best, jnp.arange(views, dtype=jnp.float32)[:, None], views).min(axis=0)
        which = jnp.where(best > state[0], angle * views + view.astype(jnp.int32), state[1])
        return (jnp.maximum(best, state[0]), which), None

    start = jnp.full(shape[0] * shape[1], -jnp.inf, jnp.float32), jnp.zeros(shape[0] * shape[1], jnp.int32)
    angles = jnp.arange(len(banks.spectra), dtype=jnp.int32)
    (best, which), _ = lax.scan(try_angle, start, (angles, banks.spectra, banks.coordinates))
    return best.reshape(shape), which.reshape(shape)
