"""Small image filters, as shifted slices: XLA's CPU convolutions are many times slower."""

import math
from collections.abc import Callable
from functools import reduce

import jax.numpy as jnp
from jax import Array

from reference.forest.records import DIRECTION_UNIT


def _over_squares(combine: Callable[[Array, Array], Array], image: Array, side: int) -> Array:
    height, width = image.shape[-2] - side + 1, image.shape[-1] - side + 1
    rows = reduce(combine, (image[..., i : i + height, :] for i in range(side)))
    return reduce(combine, (rows[..., j : j + width] for j in range(side)))


def box_sum(image: Array, *, side: int) -> Array:
    return _over_squares(jnp.add, image, side)


def orientation_weights(gx: Array, gy: Array, *, bins: int) -> Array:
    gx, gy = gx.astype(jnp.int16), gy.astype(jnp.int16)
    angles = [math.pi * k / bins for k in range(-1, bins + 1)]
    cross = [
        round(DIRECTION_UNIT * math.cos(a)) * gy - round(DIRECTION_UNIT * math.sin(a)) * gx for a in angles
    ]
    # The median of p, q and 0 is the smaller in size when their signs agree, and 0 when they do not.
    pairs = ((cross[k], -cross[k + 2]) for k in range(bins))
    return jnp.stack([jnp.maximum(jnp.maximum(jnp.minimum(p, q), -jnp.maximum(p, q)), 0) for p, q in pairs])
