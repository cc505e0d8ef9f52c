"""Edge features that barely change with gain and offset."""

import numpy as np

from reference.arrays import Floats


def edge_features(grey: Floats, softness: Floats | float) -> Floats:
    """(H, W) to (4, H − 2, W − 2): g/√(|g|² + softness²), then that vector with its angle doubled.

    Doubling the angle drops the sign, which on an object's outline depends on what lies behind it.
    A pixel next to a missing (negative) one has no edge.
    """
    gx, gy = (grey[1:-1, 2:] - grey[1:-1, :-2]) / 2, (grey[2:, 1:-1] - grey[:-2, 1:-1]) / 2
    g = (gx + 1j * gy) * (gx**2 + gy**2 + softness**2) ** -0.5
    g *= (np.array([grey[1:-1, 2:], grey[1:-1, :-2], grey[2:, 1:-1], grey[:-2, 1:-1]]) >= 0).all(axis=0)
    return np.array([g.real, g.imag, (g**2).real, (g**2).imag])


def blur(image: Floats, *, sigma: float) -> Floats:
    """A Gaussian filter over the last two axes, with zeros beyond the border."""
    for _ in range(2):
        place = np.arange(image.shape[-1])
        kernel = np.exp(-0.5 * ((place[:, None] - place) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
        image = np.swapaxes(image @ kernel, -1, -2)
    return image
