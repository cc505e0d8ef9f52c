"""Small image filters. Each keeps only the pixels whose whole neighbourhood is in the image."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Integers
from reference.forest.records import DIRECTION_UNIT


def box_sum(image: Integers, *, side: int) -> Integers:
    """The sum of each `side` × `side` square of the last two axes."""
    rows = sliding_window_view(image, side, axis=-2).sum(axis=-1)
    return sliding_window_view(rows, side, axis=-1).sum(axis=-1)


def orientation_weights(gx: Integers, gy: Integers, *, bins: int) -> Integers:
    """Share each gradient between the two nearest of `bins` unsigned orientations: (bins, H, W).

    The shares are the gradient's coordinates along those two directions. That is linear interpolation of
    the magnitude to within a few percent, and needs only integers. The unit is 64·sin(π/bins).
    """
    weights = []
    for k in range(bins):
        before, after = np.pi * (k - 1) / bins, np.pi * (k + 1) / bins
        past_before = _cross(before, gx, gy)
        short_of_after = -_cross(after, gx, gy)
        between = np.sign(past_before) == np.sign(short_of_after)
        weights.append(between * np.minimum(abs(past_before), abs(short_of_after)))
    return np.array(weights)


def _cross(angle: float, gx: Integers, gy: Integers) -> Integers:
    x, y = round(DIRECTION_UNIT * np.cos(angle)), round(DIRECTION_UNIT * np.sin(angle))
    return x * gy.astype(int) - y * gx.astype(int)
