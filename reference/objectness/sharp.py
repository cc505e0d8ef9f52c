"""The default objectness: Hu eq. 1 and 3 on finer windows and richer gradients, listed for coverage."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Bytes, Floats, Integers
from reference.objectness.bing import calibrate, window_scores
from reference.objectness.records import (
    COARSE_KNEE,
    FINE_KNEE,
    GAIN_LIMIT,
    GAIN_UNIT,
    Choice,
    Lattice,
    Scorer,
    Spread,
)


def gradient_channels(thumbnail: Bytes, R: Floats) -> Floats:
    """Four saturated gradients for every window size at once: (T, T, C) to (4, cells − 1, cells − 1)."""
    image = np.moveaxis(thumbnail, 2, 0).astype(R.dtype)

    # Resize, then differentiate: outlines at the scale of the window.
    mosaic = R @ image @ R.T
    gx = np.abs(mosaic[:, 1:, 1:] - mosaic[:, 1:, :-1]).max(axis=0)
    gy = np.abs(mosaic[:, 1:, 1:] - mosaic[:, :-1, 1:]).max(axis=0)
    coarse = [g / (g + COARSE_KNEE) for g in (gx, gy)]

    # Differentiate, then resize: thin edges and texture, which the resizing averages away.
    padded = np.pad(image, ((0, 0), (1, 1), (1, 1)), mode="edge")
    gx = np.abs(padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]).max(axis=0)
    gy = np.abs(padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]).max(axis=0)
    between = (R[1:] + R[:-1]) / 2
    fine = [between @ (g / (gx + gy + FINE_KNEE)) @ between.T for g in (gx, gy)]
    return np.array(coarse + fine)


def score_windows(thumbnail: Bytes, lattice: Lattice, scorer: Scorer) -> Floats:
    """O for each window of the lattice, as [down, across] (Hu eq. 1 and 3)."""
    channels = gradient_channels(thumbnail, lattice.resampling)
    S = np.sum([window_scores(g, omega) for g, omega in zip(channels, scorer.filter, strict=True)], axis=0)
    return calibrate(S[np.ix_(lattice.starts, lattice.starts)], scorer.slopes, scorer.offsets)


def shortlist(scores: Floats, spread: Spread, *, candidates: int) -> Integers:
    """The flat indices of the best windows, with local peaks favoured."""
    best_nearby = sliding_window_view(np.pad(scores, 1, mode="edge"), (3, 3)).max(axis=(2, 3))
    favoured = np.where(scores < best_nearby, scores - spread.off_peak, scores)
    return np.argsort(-favoured, axis=None, kind="stable")[:candidates]


def choose_covering(boxes: Floats, scores: Floats, spread: Spread, count: int) -> Choice:
    """Take `count` boxes one by one, each the best once it has paid for its overlap with those before."""
    worth = np.round(np.clip(scores, -GAIN_LIMIT, GAIN_LIMIT) * GAIN_UNIT)
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    gains = worth.copy()
    choice = Choice(np.zeros_like(boxes), np.zeros(len(boxes), np.int32))
    for rank in range(min(count, len(boxes))):
        best = np.argmax(gains)
        choice.boxes[rank], choice.gains[rank] = boxes[best], gains[best]
        sides = np.minimum(boxes[:, 2:], boxes[best, 2:]) - np.maximum(boxes[:, :2], boxes[best, :2])
        shared = np.prod(np.maximum(sides, 0), axis=1)
        r = np.maximum(shared / (areas + areas[best] - shared) - spread.free_overlap, 0)
        gains = np.minimum(gains, worth - np.floor((spread.linear + spread.quadratic * r) * r * GAIN_UNIT))
        gains[best] = -np.inf
    return choice


def propose_windows(
    thumbnail: Bytes, lattice: Lattice, scorer: Scorer, spread: Spread, count: int, *, candidates: int
) -> Choice:
    """From a thumbnail to its proposals, as fractions of the image."""
    scores = score_windows(thumbnail, lattice, scorer)
    down, across = np.unravel_index(shortlist(scores, spread, candidates=candidates), scores.shape)
    (x0, x1), (y0, y1) = lattice.spans[across].T, lattice.spans[down].T
    return choose_covering(np.column_stack([x0, y0, x1, y1]), scores[down, across], spread, count)
