"""Small image filters."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxcore.squares import over_squares
from reference.forest.records import DIRECTION_UNIT


def box_sum(image: Array, *, side: int) -> Array:
    return over_squares(jnp.add, image, side)


def orientation_weights(gx: Array, gy: Array, *, bins: int) -> Array:
    gx, gy = gx.astype(jnp.int16), gy.astype(jnp.int16)
    angles = np.pi * np.arange(-1, bins + 1)[:, None, None] / bins
    x, y = (np.rint(DIRECTION_UNIT * part(angles)).astype(np.int16) for part in (np.cos, np.sin))
    p, q = x[:-2] * gy - y[:-2] * gx, y[2:] * gx - x[2:] * gy
    # The smaller in size when their signs agree, and 0 when they do not.
    return jnp.maximum(jnp.maximum(jnp.minimum(p, q), -jnp.maximum(p, q)), 0)
