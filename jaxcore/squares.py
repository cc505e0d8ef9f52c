"""Filters over small squares, as shifted slices: XLA's CPU convolutions are many times slower."""

from collections.abc import Callable
from functools import reduce

from jax import Array

from jaxcore.fusion import apart


def over_squares(combine: Callable[[Array, Array], Array], image: Array, side: int) -> Array:
    """Each `side` × `side` square of the last two axes, reduced by `combine`."""
    height, width = image.shape[-2] - side + 1, image.shape[-1] - side + 1
    rows = apart(lambda image: reduce(combine, (image[..., i : i + height, :] for i in range(side))), image)
    return reduce(combine, (rows[..., j : j + width] for j in range(side)))
