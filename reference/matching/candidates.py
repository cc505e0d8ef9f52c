"""The first pass: every view at every angle and place, for the price of a few correlations."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Floats, Integers
from reference.matching.edges import edge_features
from reference.matching.records import CELL, Banks, CoarseTile, Slices


def cell_features(grey: Floats, softness: Floats | float) -> Floats:
    """(CELL·H + 2, CELL·W + 2) to (4, H, W): the mean edge features of each cell."""
    features = edge_features(grey, softness)
    return features.reshape(4, -1, CELL, features.shape[2] // CELL, CELL).mean(axis=(2, 4))


def coarse_scores(tile: CoarseTile, banks: Banks, softness: Floats) -> tuple[Floats, Floats]:
    """At each place where a filter fits, the best response of any view, and the middle cell's features.

    Projecting a window on the eigenimages (Dahyot eq. 1) is a correlation. A view's response is then the
    product of the window's coordinates with its own.
    """
    features = cell_features(tile.grey.astype(float), softness) * tile.seen
    h, w = banks.eigenimages.shape[-2:]
    windows = sliding_window_view(features, (4, h, w))[0]
    best = []
    for row in windows:
        c = np.tensordot(banks.eigenimages, row, axes=((2, 3, 4), (1, 2, 3)))
        best.append((banks.coordinates @ c).max(axis=(0, 1)))
    return np.array(best), windows[..., h // 2, w // 2]


def best_parts(windows: Floats, slices: Slices) -> tuple[Floats, Integers]:
    """For each of (n, S, L) windows, the best response of any part of any filter, and that filter.

    What hides one side of an object only adds noise to the whole filter's response, and none to the other's.
    """
    by_slice = np.einsum("nsl,slf->nsf", windows, slices.filters, optimize=True)
    responses = (slices.parts @ by_slice * slices.gains).max(axis=1)
    return responses.max(axis=1), responses.argmax(axis=1)


def row_spectra(eigenimages: Floats, width: int) -> Floats:
    """The conjugate Fourier transforms of the eigenimages' rows, as one real matrix for each frequency.

    The JAX twin of `coarse_scores` correlates with these. A matrix takes (row, part, channel) to (part,
    eigenimage), where the parts are the real and the imaginary one.
    """
    z = np.fft.rfft(eigenimages, width).conj()
    matrices = np.array([[z.real, -z.imag], [z.imag, z.real]])
    return np.einsum("oiakcyf->afokyic", matrices).reshape(len(z), z.shape[-1], 2 * z.shape[1], -1)
