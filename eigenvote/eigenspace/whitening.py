"""Discounting what any background has: long straight edges and smooth shading.

With Σ the covariance of clutter's edge features, Σ⁻¹·t is the filter that best tells the pattern t from
clutter. Σ is the same everywhere in an image, so its inverse is a small convolution, found by Fourier
transform.
"""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reference.arrays import Floats

RADIUS = 5
BLOCK = 32


def learn_whitener(backgrounds: Iterable[Floats], damping: float) -> Floats:
    """(4, 4, side, side), from (4, H, W) features. `damping` is added to the spectrum, whose mean is 1."""
    blocks = [
        sliding_window_view(features, (4, BLOCK, BLOCK))[0, ::BLOCK, ::BLOCK] for features in backgrounds
    ]
    spectra = np.fft.rfft2(np.concatenate([block.reshape(-1, 4, BLOCK, BLOCK) for block in blocks]))
    power = np.einsum("niyx,njyx->yxij", spectra, spectra.conj())
    power /= np.trace(power, axis1=2, axis2=3).real.mean() / 4
    inverse = np.linalg.inv(power + damping * np.eye(4)).transpose(2, 3, 0, 1)
    kernel = np.roll(np.fft.irfft2(inverse, (BLOCK, BLOCK)), RADIUS, axis=(2, 3))
    return kernel[..., : 2 * RADIUS + 1, : 2 * RADIUS + 1].astype(np.float32)


def whiten(patterns: Floats, whitener: Floats) -> Floats:
    """(V, 4, h, w) patterns, convolved with the whitener."""
    height, width = patterns.shape[2:]
    padded = tuple(8 * -(-(side + RADIUS + 1) // 8) for side in (max(height, RADIUS), max(width, RADIUS)))
    product = np.einsum("ijyx,vjyx->viyx", np.fft.rfft2(whitener, padded), np.fft.rfft2(patterns, padded))
    return np.fft.irfft2(product, padded)[..., RADIUS : RADIUS + height, RADIUS : RADIUS + width]
