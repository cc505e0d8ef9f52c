"""The default's windows. Their sizes are fractions of the image, so every image has the same ones."""

from functools import cache

import numpy as np

from eigenvote.resampling import resize, to_rgb
from reference.arrays import Bytes, Floats
from reference.objectness.records import CELLS, Lattice

THUMBNAIL = 96
LEVELS = (5, 6, 7, 9, 12, 16, 22, 30, 42, 58, 80)
"""How many cells span the image, for each window size."""
_MARGIN = 2
_INSIDE = CELLS + 1 - 2 * _MARGIN
"""The cells in a window. The filter's eight gradients lie between these and the margin's."""


def thumbnail(pixels: Bytes) -> Bytes:
    if len(pixels) >= 3 * THUMBNAIL:
        # Every other row is plenty for so small a picture, and halves the work.
        pixels = np.ascontiguousarray(pixels[::2])
    return to_rgb(resize(pixels, THUMBNAIL, THUMBNAIL))


def _averaging(cells: int) -> Floats:
    """Each cell's share of each pixel. Cells in the margin repeat the nearest one in the image."""
    first = np.clip(np.arange(-_MARGIN, cells + _MARGIN), 0, cells - 1)[:, None]
    edges = np.linspace(0, cells, THUMBNAIL + 1)
    return np.diff(np.clip(edges - first, 0, 1))


@cache
def lattice() -> Lattice:
    starts, spans, start = [], [], 0
    for cells in LEVELS:
        places = np.arange(cells - _INSIDE + 1)
        starts.append(start + places)
        spans.append(np.column_stack([places, places + _INSIDE]) / cells)
        start += cells + 2 * _MARGIN
    return Lattice(
        np.concatenate([_averaging(cells) for cells in LEVELS], dtype=np.float32),
        np.concatenate(starts, dtype=np.int32),
        np.concatenate(spans, dtype=np.float32),
    )


def window_boxes() -> Floats:
    """Every window as a box in the unit square, by flat index."""
    spans = lattice().spans
    return np.stack(np.broadcast_arrays(spans[None], spans[:, None]), axis=3).reshape(-1, 4)
