"""Geometry of half-open boxes, held as rows of (x0, y0, x1, y1)."""

import numpy as np

from reference.arrays import Floats, Integers

_SWEEP = 128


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
    return shared_areas(first[:, None], second)


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each of `first` with each of `second`, as a matrix."""
    return row_overlaps(first[:, None], second)


def touching(boxes: Floats) -> tuple[Integers, Integers]:
    """Each pair of boxes that share some area, once. Sweeping from left to right skips most others."""
    order = np.argsort(boxes[:, 0])
    x0, y0, x1, y1 = boxes[order].T
    pairs = [np.empty((2, 0), np.intp)]
    for start in range(0, len(boxes), _SWEEP):
        own = slice(start, start + _SWEEP)
        rest = slice(start, np.searchsorted(x0, x1[own].max()))
        near = (x0[rest] < x1[own, None]) & (y0[rest] < y1[own, None]) & (y1[rest] > y0[own, None])
        pairs.append(start + np.array(np.nonzero(np.triu(near, 1))))
    first, second = order[np.hstack(pairs)]
    return first, second


def shared_areas(first: Floats, second: Floats) -> Floats:
    """The area that the boxes share, row by row."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def row_overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union, row by row."""
    shared = shared_areas(first, second)
    return shared / np.maximum(areas(first) + areas(second) - shared, 1e-12)


def winners(scores: Floats, first: Integers, second: Integers) -> Integers:
    """Indices, best first, of the items that are not the rival of a better winner. Rivals come in pairs."""
    ends = np.concatenate([first, second])
    rivals = np.concatenate([second, first])[np.argsort(ends)]
    stops = [0, *np.bincount(ends, minlength=len(scores)).cumsum().tolist()]
    beaten, kept = np.zeros(len(scores), bool), []
    for index in np.argsort(-scores, kind="stable").tolist():
        if not beaten[index]:
            kept.append(index)
            beaten[rivals[stops[index] : stops[index + 1]]] = True
    return np.array(kept, np.intp)


def suppress(boxes: Floats, scores: Floats, overlap: float, limit: int | None = None) -> Integers:
    """Indices, best first, of the boxes that no better kept box overlaps by more than `overlap`."""
    first, second = touching(boxes)
    rival = row_overlaps(boxes[first], boxes[second]) > overlap
    return winners(scores, first[rival], second[rival])[:limit]
