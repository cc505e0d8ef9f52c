"""Which detections of one image are right, by the rule of PASCAL VOC."""

from typing import NamedTuple

import numpy as np

from eigenvote.boxes import areas, intersections, overlaps
from reference.arrays import Flags, Floats, Integers

_PAIRS_AT_ONCE = 1 << 20


class Matches(NamedTuple):
    claimed: Integers
    """(n,): the true box that each detection found, or -1."""
    counted: Flags
    """(n,): false for a detection on an ignored box, which is neither right nor wrong."""


def match(boxes: Floats, truth: Floats, ignored: Flags, iou: float = 0.5, crowds: bool = False) -> Matches:
    """Give each of `boxes`, best first, to the true box that it overlaps most. Only the first one hits.

    With `crowds`, an ignored box may hold many objects: it also excuses a detection that is not a hit
    and has the share `iou` of its area inside it.
    """
    claimed = np.full(len(boxes), -1, np.intp)
    if not len(truth):
        return Matches(claimed, np.ones(len(boxes), bool))
    nearest, in_crowd = claimed.copy(), np.zeros(len(boxes), bool)
    step = max(_PAIRS_AT_ONCE // len(truth), 1)
    for start in range(0, len(boxes), step):
        rows = slice(start, start + step)
        overlap = overlaps(boxes[rows], truth)
        nearest[rows] = np.where(overlap.max(axis=1) >= iou, overlap.argmax(axis=1), -1)
        if crowds:
            inside = intersections(boxes[rows], truth[ignored]).max(axis=1, initial=0)
            in_crowd[rows] = (inside > 0) & (inside >= iou * areas(boxes[rows]))

    on_ignored = (nearest >= 0) & ignored[nearest]
    objects, first = np.unique(np.where(on_ignored, -1, nearest), return_index=True)
    claimed[first] = objects
    return Matches(claimed, (claimed >= 0) | ~(on_ignored | in_crowd))
