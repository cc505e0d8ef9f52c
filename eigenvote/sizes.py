"""Which sizes a forest looks for, and the resized images in which each has the size of its window."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenvote.boxes import areas
from eigenvote.errors import InputError
from eigenvote.limits import MAX_PIXELS
from eigenvote.model_file import StoredArrays
from eigenvote.search import SCALE_LIMITS, Range
from eigenvote.windows import typical_size
from reference.arrays import Floats, Integers

LEAST_COVER = 0.6
"""An image that spans less of the window than this, either way, cannot hold the object."""
MOST_ZOOM = 2.0
"""The scales taken from the data stop where an image would have to be enlarged by more."""


@dataclass(frozen=True, eq=False)
class Sizes:
    typical: Floats
    """The (width, height) of an object of scale 1, in the image."""
    window: tuple[int, int]
    """Its (width, height) as the forest sees it."""
    scales: Range

    @classmethod
    def of_boxes(cls, boxes: Floats, window: tuple[int, int], margin: Range) -> Self:
        """The sizes of all but the most unusual `boxes`, widened by the factors in `margin`."""
        typical = typical_size(boxes)
        low, high = np.percentile(np.sqrt(areas(boxes) / typical.prod()), (5, 100)) * margin
        low = max(low, min(np.sqrt((window / typical).prod()) / MOST_ZOOM, 0.8), SCALE_LIMITS[0])
        return cls(typical, window, (float(low), float(np.clip(high, low, SCALE_LIMITS[1]))))

    @classmethod
    def from_stored(cls, stored: StoredArrays) -> Self:
        typical, window = stored.take("typical", np.float64, 2), stored.take("window", np.int32, 2)
        low, high = stored.take("scales", np.float64, 2).tolist()
        stored.require(
            typical.min() > 0.01 and 4 <= window.min() <= window.max() <= 2048, "a size is out of range"
        )
        stored.require(SCALE_LIMITS[0] <= low <= high <= SCALE_LIMITS[1], "the scales are out of range")
        return cls(typical, (int(window[0]), int(window[1])), (low, high))

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "typical": self.typical,
            "window": np.array(self.window, np.int32),
            "scales": np.array(self.scales),
        }

    def zoom(self, scale: float | Floats) -> Floats:
        """The factors, across and down, that bring an object of this scale to the window's size."""
        return self.window / (np.asarray(scale)[..., None] * self.typical)

    def levels(self, shape: tuple[int, ...], scales: Floats) -> tuple[Floats, Integers]:
        """The `scales` at which the object fits an image of `shape`, and its (width, height) at each."""
        frames = (shape[1::-1] * self.zoom(scales)).round()
        if frames.prod(axis=1).max() > 2 * MAX_PIXELS:
            raise InputError(
                f"an image of {shape[1]}×{shape[0]} would have to be enlarged past {2 * MAX_PIXELS:,} pixels "
                f"to find objects of scale {scales.min():.3g}. Raise the lowest scale, or search a region."
            )
        fits = (frames >= LEAST_COVER * np.array(self.window)).all(axis=1)
        return scales[fits], frames[fits].astype(int)
