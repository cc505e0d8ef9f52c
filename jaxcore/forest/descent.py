"""Sending patches down the trees: all trees and patches take one step at a time, by flat gathers."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxcore.gathers import take
from reference.forest.records import CELL_PATCH, Trees


def _walk(flat: Array, origins: Array, first: Array, second: Array, threshold: Array) -> Array:
    """The patch at `origin` has its feature p at `flat[origin + p]`."""
    count, width = first.shape
    roots = width * jnp.arange(count, dtype=jnp.int32)[:, None]

    def step(_: Array, node: Array) -> Array:
        p, q, tau = (take(table.ravel(), roots + node) for table in (first, second, threshold))
        return 2 * node + (take(flat, origins + p).astype(jnp.int32) - take(flat, origins + q) >= tau)

    start = jnp.ones((count, len(origins)), jnp.int32)
    return lax.fori_loop(0, width.bit_length() - 1, step, start) + roots - width


@jax.jit
def descend(features: Array, trees: Trees) -> Array:
    origins = features.shape[1] * jnp.arange(len(features), dtype=jnp.int32)
    return _walk(features.ravel(), origins, *map(jnp.asarray, trees))


@partial(jax.jit, static_argnames=("patch", "stride"))
def descend_image(channels: Array, trees: Trees, *, patch: int, stride: int) -> Array:
    _, height, width = channels.shape
    rows = jnp.arange(0, height - patch + 1, stride, dtype=jnp.int32)
    columns = jnp.arange(0, width - patch + 1, stride, dtype=jnp.int32)
    first, second, threshold = map(jnp.asarray, trees)

    def in_image(feature: Array) -> Array:
        channel, within = lax.div(feature, jnp.array(patch**2, feature.dtype)), feature % patch**2
        return (channel * height + within // patch) * width + within % patch

    origins = (rows[:, None] * width + columns).ravel()
    leaves = _walk(channels.ravel(), origins, in_image(first), in_image(second), threshold)
    return leaves.reshape(-1, len(rows), len(columns))


@jax.jit
def window_leaves(channels: Array, trees: Trees) -> Array:
    count, rows, columns, depth = channels.shape
    places = np.arange(0, channels.size, depth, dtype=np.int32).reshape(count, rows, columns)
    origins = places[:, : 1 - CELL_PATCH, : 1 - CELL_PATCH]
    offsets = places[0, :CELL_PATCH, :CELL_PATCH] + np.arange(depth, dtype=np.int32)[:, None, None]
    first, second = (take(offsets.ravel(), feature) for feature in trees[:2])
    leaves = _walk(
        channels.ravel(), jnp.asarray(origins.ravel()), first, second, jnp.asarray(trees.threshold)
    )
    return leaves.reshape(-1, *origins.shape).swapaxes(0, 1)
