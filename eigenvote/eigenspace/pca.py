"""Principal components of a few long vectors."""

import numpy as np

from reference.arrays import Flags, Floats, Matrix, Vector


def centre(views: Floats, masks: Flags) -> tuple[Floats, Floats]:
    """The mean of `views` over object pixels only, and the views less that mean, zero off the object.

    `masks` has the shape of `views`. Where no view shows the object, the mean is zero.
    """
    mean = np.sum(views, axis=0, where=masks, dtype=float) / np.maximum(masks.sum(axis=0), 1)
    return mean, np.where(masks, views - mean, 0.0)


def principal_components(samples: Matrix, most: int) -> tuple[Matrix, Vector]:
    """The (N, J) leading eigenvectors of `samplesᵀ·samples / K`, and their eigenvalues, descending.

    `samples` is (K, N) and is taken as it is: centre it first. J is `most`, or the rank if that is less.
    """
    samples = np.asarray(samples, float)
    wide = len(samples) < samples.shape[1]
    # The two Gram matrices share their eigenvalues, so decompose the smaller.
    values, vectors = np.linalg.eigh(samples @ samples.T if wide else samples.T @ samples)
    kept = np.flatnonzero(values > 1e-10 * max(values[-1], 1e-6))[::-1][:most]
    basis = samples.T @ vectors[:, kept] / np.sqrt(values[kept]) if wide else vectors[:, kept]
    # LAPACK builds differ in the signs that they return.
    signs = np.sign(basis[np.abs(basis).argmax(axis=0), np.arange(len(kept))])
    return basis * signs, values[kept] / len(samples)
