"""From leaves to a Hough image (Hu section 3.2)."""

import numpy as np

from reference.arrays import Flags, Floats, Integers


def leaf_stamp(C_L: float, D_L: Integers, shape: tuple[int, int]) -> Floats:
    """A leaf's votes, as a small image centred on the patch: C_L/|D_L| at −d, for each d in D_L."""
    stamp = np.zeros(shape)
    rows, columns = (np.array(shape) // 2 - D_L).T
    np.add.at(stamp, (rows, columns), C_L / len(D_L))
    return stamp


def cast_votes(leaves: Integers, present: Flags, stamps: Integers) -> Integers:
    """Add each leaf's stamp around the patch y that reached it, which puts its votes at y − d.

    Args:
        leaves: (V, h, w), the V leaves that vote from each cell.
        present: (h, w), the cells that vote at all.
        stamps: (L, H, W), in fixed point, so that the order of addition cannot matter.

    Returns:
        (h + H − 1, w + W − 1): the image is wider by half a stamp on each side, so no vote is lost.
    """
    (h, w), (_, H, W) = present.shape, stamps.shape
    hough = np.zeros((h + H - 1, w + W - 1), np.int32)
    for y, x in np.argwhere(present):
        hough[y : y + H, x : x + W] += stamps[leaves[:, y, x]].sum(axis=0, dtype=np.int32)
    return hough


def smooth(hough: Floats | Integers, *, sigma: float) -> Floats:
    """Gaussian filtering. The result is wider by ⌈3σ⌉ on each side, so that it keeps its mass."""
    radius = int(np.ceil(3 * sigma))
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    kernel /= kernel.sum()
    columns = np.array([np.convolve(column, kernel) for column in hough.T])
    return np.array([np.convolve(row, kernel) for row in columns.T])
