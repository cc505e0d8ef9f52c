"""The default forest from pixels to votes. It is the paper's, on coarser and contrast-free channels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Bytes, Floats, Integers
from reference.forest.descent import descend_image, window_leaves
from reference.forest.filters import box_sum, orientation_weights
from reference.forest.records import CELL, CELL_PATCH, CellImage, CellTile, Trees, Voters, Windows
from reference.forest.votes import cast_votes

_TENT = np.array([1, 2, 3, 3, 2, 1])
_FAINT = 12
"""Added to the contrast around a cell, so that noise in a flat area is not raised to edges."""


def cell_channels(image: CellImage) -> Bytes:
    """(11, H, W): six orientations and their sum, over the contrast nearby; that sum itself; the colour."""
    grey = image.grey.astype(int)
    gx, gy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    around = sliding_window_view(orientation_weights(gx, gy, bins=6) // 16, (6, 6), axis=(1, 2))
    bins = around[:, ::CELL, ::CELL] @ _TENT @ _TENT // 16  # 18 of these make a gradient of 1
    total = bins.sum(axis=0)
    inverse = 2**22 // (box_sum(total, side=3) // 9 + 18 * _FAINT)
    bins, total = bins[:, 1:-1, 1:-1], total[1:-1, 1:-1]
    orientations = np.sqrt(10 * (bins * inverse // 2**10)).astype(int)
    r, g, b = np.moveaxis(image.colour.astype(int), -1, 0)
    others = [total * inverse // 2**15, np.sqrt(10 * total).astype(int), (r + 2 * g + b) // 4]
    return (
        np.array([*orientations, *others, 128 + r - g, 128 + (r + g) // 2 - b]).clip(0, 255).astype(np.uint8)
    )


def cell_votes(tile: CellTile, trees: Trees, stamps: Integers) -> tuple[Integers, Bytes]:
    """A tile's Hough image, as from `cast_votes`, and its own cells' channels, as (h, w, 11)."""
    channels, half = cell_channels(tile.image), CELL_PATCH // 2
    leaves = descend_image(channels, trees, patch=CELL_PATCH, stride=1)
    return cast_votes(leaves, tile.present, stamps), np.moveaxis(channels[:, half:-half, half:-half], 0, -1)


def window_votes(windows: Windows, voters: Voters) -> tuple[Integers, Floats]:
    """The votes for each window's centre: (n, H, W) from each patch's leaves, and (n, 5) from its cells."""
    rows, columns = np.indices(windows.present.shape[1:])
    # A patch at offset d from the centre reaches it with its vote at −d.
    votes = voters.stamps[window_leaves(windows.channels, voters.trees), -1 - rows, -1 - columns]
    half = CELL_PATCH // 2
    levels = windows.channels[:, half:-half, half:-half].astype(float) - voters.neutral
    return votes.sum(axis=1) * windows.present, np.tensordot(
        levels * windows.present[..., None], voters.cell_weights, 3
    )
