"""Geometry of half-open boxes, held as rows of (x0, y0, x1, y1)."""

import numpy as np

from reference.arrays import Floats, Integers


def sizes(boxes: Floats) -> Floats:
    """Rows of (width, height)."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Floats) -> Floats:
    """Rows of (x, y)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def around(centre: Floats, size: Floats) -> Floats:
    """The boxes with these centres and sizes."""
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def intersections(first: Floats, second: Floats) -> Floats:
    """The area that each of `first` shares with each of `second`, as a matrix."""
    a, b = first.T[:, :, None], second.T[:, None, :]
    width = np.minimum(a[2], b[2]) - np.maximum(a[0], b[0])
    height = np.minimum(a[3], b[3]) - np.maximum(a[1], b[1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each of `first` with each of `second`, as a matrix."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-12)


def suppress(boxes: Floats, scores: Floats, overlap: float, limit: int | None = None) -> Integers:
    """Indices, best first, of the boxes that no better kept box overlaps by more than `overlap`."""
    order = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(order) and len(kept) != limit:
        kept.append(order[0])
        order = order[1:][overlaps(boxes[order[:1]], boxes[order[1:]])[0] <= overlap]
    return np.array(kept, dtype=np.intp)
