"""The maxima of a Hough image, between its cells."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

from reference.forest.records import MEAN_SHIFT_STEPS


@partial(jax.jit, static_argnames="bandwidth")
def mean_shift(neighbourhoods: Array, *, bandwidth: float) -> Array:
    side = neighbourhoods.shape[1]
    axis = jnp.arange(side, dtype=neighbourhoods.dtype) - side // 2

    def climb(votes: Array) -> Array:
        def step(_: Array, x: Array) -> Array:
            down, across = jnp.exp(-0.5 * ((axis - x[:, None]) / bandwidth) ** 2)
            weights = votes * down[:, None] * across
            moments = jnp.stack([weights.sum(axis=1), weights.sum(axis=0)]) * axis
            return jnp.where(weights.sum() > 0, moments.sum(axis=1) / weights.sum(), x)

        return lax.fori_loop(0, MEAN_SHIFT_STEPS, step, jnp.zeros(2, votes.dtype))

    return jax.vmap(climb)(neighbourhoods)
