"""The first pass: every view at every angle and place, for the price of a few correlations."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Floats, Integers
from reference.matching.edges import edge_features
from reference.matching.records import CELL, Banks, CoarseTile


def cell_features(grey: Floats, softness: Floats | float) -> Floats:
    """(CELL·H + 2, CELL·W + 2) to (4, H, W): the mean edge features of each cell."""
    features = edge_features(grey, softness)
    return features.reshape(4, -1, CELL, features.shape[2] // CELL, CELL).mean(axis=(2, 4))


def coarse_scores(tile: CoarseTile, banks: Banks, softness: Floats) -> tuple[Floats, Integers]:
    """At each place where a filter fits, the best response, and its number: angle·V + view.

    Projecting a window on the eigenimages (Dahyot eq. 1) is a correlation. A view's response is then the
    product of the window's coordinates with its own.
    """
    features = cell_features(tile.grey.astype(float), softness) * tile.seen
    windows = sliding_window_view(features, banks.eigenimages.shape[2:])[0]
    rows = []
    for row in windows:
        c = np.tensordot(banks.eigenimages, row, axes=((2, 3, 4), (1, 2, 3)))
        responses = (banks.coordinates @ c).reshape(-1, len(row))
        rows.append((responses.max(axis=0), responses.argmax(axis=0)))
    best, which = zip(*rows, strict=True)
    return np.array(best), np.array(which)
