"""The default Hough detector: a class of objects, from about fifty boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from eigenvote.backend import Backend
from eigenvote.boxes import around, centres
from eigenvote.data.examples import Examples
from eigenvote.data.scenes import load_scenes
from eigenvote.detections import Detections
from eigenvote.detector import Detector
from eigenvote.explanations import Support
from eigenvote.hough.cells import Placement, cut_windows, pyramid
from eigenvote.hough.forest import Forest, Job, merge
from eigenvote.hough.growing import Growth
from eigenvote.model_file import StoredArrays
from eigenvote.resampling import is_blank, resize_map, to_grey
from eigenvote.search import Search
from eigenvote.settings import Settings, between
from eigenvote.sizes import Sizes
from eigenvote.windows import typical_size, window_for
from reference.arrays import Bytes, Floats
from reference.forest.records import CELL, CELL_PATCH

SMALLEST_SIDE = 32
SCALE_MARGIN = 0.85, 1.35


@dataclass(frozen=True)
class HoughSettings(Settings):
    mirror: bool = True
    """Learn from mirror images too. Turn it off for objects such as text."""
    search: Literal["pyramid", "proposals"] = "pyramid"
    """Read the Hough images at their own peaks, or only under the 1,000 best objectness proposals."""
    side: int = between(56, SMALLEST_SIDE, 128)
    """Larger objects are reduced to the area of a square of this side."""
    trees: int = between(8, 1, 32)
    depth: int = between(9, 1, 12)
    rounds: int = between(2, 1, 10)
    """Of retraining on false alarms."""


class HoughDetector(Detector[HoughSettings]):
    method, preset, settings_type = "hough", "default", HoughSettings

    def __init__(self, stored: StoredArrays, settings: HoughSettings, backend: Backend) -> None:
        super().__init__(stored, settings, backend)
        self._sizes = Sizes.from_stored(stored)
        self._forest = Forest(stored, self._sizes, backend)
        self._colour = bool(stored.take("colour", np.bool_))

    @classmethod
    def fit(
        cls, examples: Examples, settings: HoughSettings, rng: np.random.Generator, backend: Backend
    ) -> "HoughDetector":
        from eigenvote.hough.training import Trainer  # It loads SciPy, which detection does without.

        boxes = np.concatenate([photo.boxes for photo in examples.photos])
        window = window_for(
            boxes, np.clip(typical_size(boxes).prod(), SMALLEST_SIDE**2, settings.side**2), 3 * CELL
        )
        searched = Sizes.of_boxes(boxes, window, SCALE_MARGIN)
        scenes = load_scenes(examples, searched, rng)
        growth = Growth(
            settings.trees,
            settings.depth,
            patches=16_000,
            tests=96,
            thresholds=1,
            patch=CELL_PATCH,
        )
        arrays, threshold = Trainer(scenes, growth, settings.mirror, rng, backend).train(settings.rounds)
        arrays |= searched.arrays() | {"colour": np.array(scenes[0].pixels.ndim == 3)}
        detector = cls(StoredArrays("training", arrays), settings, backend)
        detector.threshold = threshold
        return detector

    @property
    def window(self) -> tuple[int, int]:
        return self._sizes.window

    def _as_trained(self, pixels: Bytes) -> Bytes:
        return pixels if self._colour else to_grey(pixels)

    def _search(self, images: Sequence[Bytes], search: Search) -> list[Detections]:
        searched = replace(self._sizes, scales=search.scales or self._sizes.scales)
        jobs = [Job(self._as_trained(pixels), searched, self._proposals(pixels)) for pixels in images]
        results = [merge(candidates, searched.typical) for candidates in self._forest.candidates(jobs)]
        return [
            found[:0] if is_blank(pixels) else found for found, pixels in zip(results, images, strict=True)
        ]

    def _proposals(self, pixels: Bytes) -> Floats | None:
        if self.settings.search == "pyramid":
            return None
        from eigenvote.objectness.api import propose

        return propose(pixels, backend=self._backend.name).boxes

    def _score_map(self, pixels: Bytes) -> Floats:
        """The scouts' Hough image, since the whole forest votes at its peaks only."""
        columns, rows = (
            np.maximum(np.rint(pixels.shape[1::-1] * self._sizes.zoom(1.0) / CELL), 1).astype(int).tolist()
        )
        mosaic, hough, _ = self._forest.scout(pyramid(self._as_trained(pixels), [(columns, rows)]))
        return resize_map(mosaic.part(hough, 0), pixels.shape, (columns, rows))

    def _explain(self, pixels: Bytes, detection: Detections) -> Support:
        box = detection.boxes[0]
        size = self._sizes.typical * (1 if detection.scales is None else detection.scales[0])
        middle = centres(box).clip(0, pixels.shape[1::-1])
        window = cut_windows(
            [(self._as_trained(pixels), [Placement(around(middle, size))])], self.window, self._backend
        )
        votes = next(self._forest.vote(iter([window])))[0][0] / self._forest.unit
        cell = CELL * size / self.window
        offsets = np.moveaxis(np.indices(votes.shape), 0, -1) - np.array(votes.shape) // 2
        return Support.of(box, middle + offsets[..., ::-1] * cell, CELL_PATCH * cell.mean(), votes)
