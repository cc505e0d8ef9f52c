"""BING: Hu et al., section 2, with the details of Cheng et al. (CVPR 2014) that they leave out.

A location l = (i, x, y) (Hu eq. 2) is entry [y, x] of the map of size i. It names the window's top-left
cell, where the paper names its centre.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Bytes, Flags, Floats, Integers
from reference.objectness.records import CELLS, KEPT_BITS, BinaryFilter


def normed_gradients(pixels: Bytes) -> Bytes:
    """min(|gx| + |gy|, 255), each the largest over the colours: (H, W, C) to (H − 2, W − 2)."""
    image = pixels.astype(np.int16)
    gx = np.abs(image[1:-1, 2:] - image[1:-1, :-2]).max(axis=2)
    gy = np.abs(image[2:, 1:-1] - image[:-2, 1:-1]).max(axis=2)
    return np.minimum(gx + gy, 255).astype(np.uint8)


def window_scores(g: Floats, omega: Floats) -> Floats:
    """S = ⟨ω, g⟩ for every window that lies inside the map of gradients (Hu eq. 1)."""
    return np.einsum("yxij,ij->yx", sliding_window_view(g, omega.shape), omega)


def suppress_neighbours(S: Floats, radius: int, limit: int) -> Integers:
    """Rows of (x, y), best first: the windows of one size with no better kept one within `radius` cells."""
    taken = np.zeros(S.shape, bool)
    kept: list[tuple[int, int]] = []
    ys, xs = np.unravel_index(np.argsort(-S, axis=None, kind="stable"), S.shape)
    for x, y in zip(xs, ys, strict=True):
        if len(kept) == limit:
            break
        if not taken[y, x]:
            kept.append((x, y))
            taken[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1] = True
    return np.array(kept, np.intp).reshape(-1, 2)


def calibrate(S: Floats, v: Floats, t: Floats) -> Floats:
    """O = v·S + t, with the v and t of each window's size (Hu eq. 3)."""
    return v * S + t


def binarise_filter(omega: Floats, bases: int) -> BinaryFilter:
    """Approximate ω greedily: each basis is the sign of what is left (Cheng's algorithm 1)."""
    positive, weights, residual = [], [], omega
    for _ in range(bases):
        a = np.where(residual >= 0, 1, -1)
        beta = np.sum(a * residual) / a.size
        residual = residual - beta * a
        positive.append(a > 0)
        weights.append(beta)
    return BinaryFilter(np.array(positive), np.array(weights, omega.dtype))


def _words(bits: Flags) -> Integers:
    """Each 8 × 8 window of a plane of bits as one 64-bit word."""
    rows = np.packbits(sliding_window_view(bits, CELLS, axis=1), axis=2)[..., 0]
    return sliding_window_view(rows, CELLS, axis=0).copy().view(np.uint64)[..., 0]


def binary_scores(g: Bytes, binary: BinaryFilter) -> Floats:
    """Hu eq. 1 by AND and population count, on the top bits of g: ⟨a, b⟩ = 2⟨a⁺, b⟩ − |b|."""
    planes = {bit: _words((g >> bit) & 1 == 1) for bit in range(8 - KEPT_BITS, 8)}
    terms = []
    for positive, beta in zip(binary.positive, binary.weights, strict=True):
        a = _words(positive)
        product = sum(
            2**bit * (2 * np.bitwise_count(a & b).astype(np.int32) - np.bitwise_count(b))
            for bit, b in planes.items()
        )
        terms.append(beta * np.asarray(product, beta.dtype))
    return np.sum(terms, axis=0)


def score_tile(pixels: Bytes, binary: BinaryFilter) -> Floats:
    """The binarised score of every window in a piece of a resized image: (H, W, C) to (H − 9, W − 9)."""
    return binary_scores(normed_gradients(pixels), binary)
