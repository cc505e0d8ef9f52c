"""The paper's forest from pixels to a Hough image, for one tile (Hu section 3.2)."""

import numpy as np

from reference.arrays import Bytes, Floats, Integers
from reference.forest.channels import paper_channels
from reference.forest.descent import descend_image
from reference.forest.records import PATCH, PaperTile, Trees
from reference.forest.votes import cast_votes, smooth


def paper_leaves(pixels: Bytes, trees: Trees, *, stride: int) -> Integers:
    """(T, h, w): the leaves of the patches centred on each `stride` × `stride` square inside the halo."""
    channels = paper_channels(pixels)[:, stride // 2 : -1, stride // 2 : -1]
    return descend_image(channels, trees, patch=PATCH, stride=stride)


def paper_hough(tile: PaperTile, trees: Trees, stamps: Integers, *, stride: int, sigma: float) -> Floats:
    """The smoothed votes of a tile. All the patches centred in one cell vote from that cell."""
    leaves = paper_leaves(tile.pixels, trees, stride=stride)
    k = leaves.shape[1] // len(tile.present)
    voters = np.concatenate([leaves[:, i::k, j::k] for i in range(k) for j in range(k)])
    return smooth(cast_votes(voters, tile.present, stamps), sigma=sigma)
