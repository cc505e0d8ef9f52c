"""Why a detector found something: what `Detector.explain` returns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenvote.boxes import around
from reference.arrays import Flags, Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """An eigenspace model fitted to one window. All arrays are upright and of the model's window size."""

    window: Floats
    """(h, w) or (h, w, 3): what the image shows, in levels from 0 to 255."""
    reconstruction: Floats
    """The same shape: what the model makes of it."""
    confidence: Floats
    """(h, w): the robust weight of each pixel, from 0 for an outlier to 1."""
    occlusion: Flags
    """(h, w): the pixels of the object that are hidden."""


@dataclass(frozen=True, eq=False)
class Support:
    """The patches that voted for one Hough detection."""

    box: Floats
    """(4,): the detection."""
    patches: Floats
    """(n, 4): their boxes in the image's pixels, strongest first."""
    weights: Floats
    """(n,): what each added to the score."""

    @classmethod
    def of(cls, box: Floats, middles: Floats, side: float, weights: Floats) -> Self:
        """From a grid of square patches, those with a vote in favour."""
        order = np.argsort(-weights, axis=None, kind="stable")[: np.count_nonzero(weights > 0)]
        return cls(box, around(middles.reshape(-1, 2)[order], np.full(2, side)), weights.ravel()[order])
