"""Sending patches down the trees (Hu section 3.2)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Bytes, Integers
from reference.forest.records import CELL_PATCH, Trees


def descend(features: Bytes, trees: Trees) -> Integers:
    """(T, N): the leaf that each of the (N, F) patches reaches in each tree."""
    count, width = trees.first.shape
    patch = np.arange(len(features))
    leaves = np.empty((count, len(features)), np.int32)
    for t, (p, q, tau) in enumerate(zip(*trees, strict=True)):
        node = np.ones(len(features), int)
        for _ in range(width.bit_length() - 1):
            goes_right = features[patch, p[node]].astype(int) - features[patch, q[node]] >= tau[node]
            node = 2 * node + goes_right
        leaves[t] = t * width + node - width
    return leaves


def descend_image(channels: Bytes, trees: Trees, *, patch: int, stride: int) -> Integers:
    """(T, h, w): the leaves of the patches of a (C, H, W) image, taken every `stride` pixels."""
    patches = sliding_window_view(channels, (len(channels), patch, patch))[0, ::stride, ::stride]
    height, width = patches.shape[:2]
    return descend(patches.reshape(height * width, -1), trees).reshape(-1, height, width)


def window_leaves(channels: Bytes, trees: Trees) -> Integers:
    """(n, T, H, W): the leaves that the patches of each of the default forest's windows reach."""
    return np.array(
        [descend_image(np.moveaxis(w, -1, 0), trees, patch=CELL_PATCH, stride=1) for w in channels]
    )
