"""The maxima of a Hough image, between its cells (Hu section 3.2)."""

import numpy as np

from reference.arrays import Floats
from reference.forest.records import MEAN_SHIFT_STEPS


def mean_shift(neighbourhoods: Floats, *, bandwidth: float) -> Floats:
    """(n, 2): the (row, column) of the mode that is reached from the middle of each (side, side) square."""
    side = neighbourhoods.shape[1]
    cells = np.indices((side, side)).reshape(2, -1).T - side // 2
    modes = np.zeros((len(neighbourhoods), 2))
    for x, votes in zip(modes, neighbourhoods, strict=True):
        for _ in range(MEAN_SHIFT_STEPS):
            weights = votes.ravel() * np.exp(-((cells - x) ** 2).sum(axis=1) / (2 * bandwidth**2))
            if weights.sum() > 0:
                x[:] = weights @ cells / weights.sum()
    return modes
