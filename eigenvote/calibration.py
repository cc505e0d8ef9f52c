"""Choosing a forest's threshold from scenes that its trees did not learn from."""

from collections.abc import Sequence

import numpy as np

from eigenvote.boxes import areas, intersections, overlaps
from eigenvote.data.scenes import Scene
from eigenvote.detections import Detections
from reference.arrays import Floats


def hits_and_alarms(scenes: Sequence[Scene], results: Sequence[Detections]) -> tuple[Floats, Floats]:
    """The best score on each object (−inf if it was missed), and the scores of the false alarms."""
    hits, alarms = [], []
    for scene, found in zip(scenes, results, strict=True):
        on_object = overlaps(scene.boxes, found.boxes) >= 0.5
        hits.append(np.where(on_object, found.scores, -np.inf).max(axis=1, initial=-np.inf))
        excused = (intersections(scene.ignored, found.boxes) >= 0.5 * areas(found.boxes)).any(axis=0)
        alarms.append(found.scores[~on_object.any(axis=0) & ~excused])
    return np.concatenate(hits), np.concatenate(alarms)


def halfway_threshold(hits: Floats, alarms: Floats, background: float) -> float:
    """Halfway from the mean of the worst false alarms, three to an object, to the median object.

    Missing alarms count as `background`, and an object that scores under the alarms counts as one of them.
    """
    count = 3 * len(hits)
    level = np.append(np.sort(alarms)[::-1], np.full(count, background))[:count].mean()
    return float(level + np.median(np.maximum(hits, level))) / 2


def best_threshold(hits: Floats, alarms: Floats, blur: float) -> float:
    """The threshold with the best F1, once each score is blurred by `blur` so that no single one decides."""
    scores = np.concatenate([hits[np.isfinite(hits)], np.sort(alarms)[::-1][: 10 * len(hits) + 100]])
    if not len(scores):
        return 0.0
    thresholds = np.linspace(scores.min() - blur, scores.max(), 200)
    passed = (1 + np.tanh((scores - thresholds[:, None]) / blur)) / 2
    f1 = 2 * passed[:, : np.isfinite(hits).sum()].sum(axis=1) / (passed.sum(axis=1) + len(hits))
    # Where objects and background lie far apart, F1 is flat between them: take the middle.
    return float(thresholds[f1 >= 0.99 * f1.max()].mean())
