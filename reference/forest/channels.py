"""The paper's 32 feature channels, which Hu et al. take from Gall and Lempitsky.

All arithmetic is on integers, so a patch takes the same route through a tree on every device.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Bytes, Integers
from reference.forest.filters import box_sum, orientation_weights

# Linear sRGB to XYZ relative to the D65 white, in 1024ths.
_TO_XYZ = np.array([[444, 385, 195], [218, 732, 74], [18, 112, 894]])


def lab(rgb: Bytes) -> Integers:
    """CIE Lab in bytes, (3, H, W): L scaled to 0..255, and 128 added to a and b."""
    level = rgb / 255
    linear = np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92)
    xyz = np.round(4095 * linear).astype(int) @ _TO_XYZ.T // 1024 / 4095
    root = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    fx, fy, fz = np.moveaxis(np.round(4096 * root).astype(int), -1, 0)
    scaled = [296 * fy - 41 * 4096, 500 * (fx - fy) + 128 * 4096, 200 * (fy - fz) + 128 * 4096]
    return ((np.array(scaled) + 2048) // 4096).clip(0, 255)


def paper_channels(rgb: Bytes) -> Bytes:
    """(H, W, 3) to (32, H − 10, W − 10): the 5×5 maxima, then the minima, of 16 channels.

    These are Lab; |Ix|, |Iy|, |Ixx| and |Iyy|; and nine orientation bins pooled over 5×5.
    """
    grey = rgb.astype(int) @ [77, 150, 29] // 256
    smooth, first, second = [1, 2, 1], [-1, 0, 1], [1, -2, 1]
    squares = sliding_window_view(grey, (3, 3))
    ix, iy, ixx, iyy = (
        np.einsum("yxij,i,j->yx", squares, down, across) // 4
        for down, across in ((smooth, first), (first, smooth), (smooth, second), (second, smooth))
    )
    bins = box_sum(orientation_weights(ix, iy, bins=9) // 16, side=5) // 8
    derivatives = abs(np.array([ix, iy, ixx, iyy]))
    plain = np.concatenate([lab(rgb)[:, 3:-3, 3:-3], derivatives[:, 2:-2, 2:-2], bins]).clip(0, 255)
    around = sliding_window_view(plain.astype(np.uint8), (5, 5), axis=(1, 2))
    return np.concatenate([around.max(axis=(3, 4)), around.min(axis=(3, 4))])
