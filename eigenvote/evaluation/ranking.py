"""The figures that follow from a list of detections, each right or wrong."""

from typing import NamedTuple

import numpy as np

from reference.arrays import Flags, Floats


class OperatingPoint(NamedTuple):
    """What a user gets at one threshold."""

    threshold: float
    hits: int
    false_alarms: int
    misses: int
    precision: float
    """0 when nothing is detected."""
    recall: float
    f1: float


class Ranking:
    """The counted detections of one label over `images` images that hold `objects` objects."""

    def __init__(self, scores: Floats, hits: Flags, objects: int, images: int) -> None:
        # Among equal scores the false alarms go first, so the order of the images cannot matter.
        order = np.lexsort((hits, -scores))
        self.scores, self.hits, self.objects, self.images = scores[order], hits[order], objects, images
        self._found = self.hits.cumsum()
        self._taken = np.arange(1, len(order) + 1)

    @property
    def precision(self) -> Floats:
        """After each detection, best first; likewise `recall` and `false_alarms_per_image`."""
        return self._found / self._taken

    @property
    def recall(self) -> Floats:
        return self._found / self.objects

    @property
    def false_alarms_per_image(self) -> Floats:
        return (self._taken - self._found) / self.images

    @property
    def ap(self) -> float:
        """All-point average precision, as in VOC from 2010 on."""
        return float(self._best_precision_from_here()[self.hits].sum() / self.objects)

    @property
    def ap_11_point(self) -> float:
        """The mean precision at the recalls 0, 0.1, ..., 1, as in VOC 2007."""
        # In whole numbers, since 3 objects of 10 fall short of the float 3 * 0.1.
        reached = np.searchsorted(10 * self._found, np.arange(11) * self.objects)
        return float(np.append(self._best_precision_from_here(), 0)[reached].mean())

    @property
    def recall_at_equal_error(self) -> float:
        """With as many detections as objects, false alarms equal misses and precision equals recall."""
        return float(self.hits[: self.objects].sum() / self.objects)

    def at(self, threshold: float) -> OperatingPoint:
        taken = int((self.scores >= threshold).sum())
        hits = int(self.hits[:taken].sum())
        rates = hits / max(taken, 1), hits / self.objects, 2 * hits / (taken + self.objects)
        return OperatingPoint(threshold, hits, taken - hits, self.objects - hits, *rates)

    def best(self) -> OperatingPoint:
        """The threshold with the highest F1."""
        if not self.hits.any():
            return self.at(np.inf)
        return self.at(float(self.scores[np.argmax(self._found / (self._taken + self.objects))]))

    def _best_precision_from_here(self) -> Floats:
        return np.maximum.accumulate(self.precision[::-1])[::-1]
