"""Dahyot, Charbonnier and Heitz's detectors as published: every window of a grey image is scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from eigenvote.backend import Backend
from eigenvote.boxes import suppress
from eigenvote.calibration import best_threshold
from eigenvote.data.examples import Examples
from eigenvote.detections import Detections
from eigenvote.detector import Detector
from eigenvote.eigenspace.paper_training import cut_views, learn_eigenspace, trial_windows
from eigenvote.errors import UsageError
from eigenvote.explanations import Fit
from eigenvote.model_file import StoredArrays
from eigenvote.mosaic import Mosaic
from eigenvote.resampling import resize, resize_map, to_grey
from eigenvote.search import Range, Search, geometric_steps
from eigenvote.settings import Settings, between
from eigenvote.sizes import Sizes
from eigenvote.windows import cut, typical_size, window_for
from reference.arrays import Bytes, Flags, Floats
from reference.eigenspace.records import Eigenspace, Score, Solver, Tile
from reference.eigenspace.scores import fit_window, tile_scores, window_scores

TILE = (16, 16)
"""Rows and columns of windows that are solved as one block."""
SCALE_STEP = 1.12
OVERLAP = 0.3
OUTLIER_WEIGHT = 0.25
"""GM's weight for a residual of σρ."""


@dataclass(frozen=True)
class PaperEigenspaceSettings(Settings):
    score: Score = "weights"
    """−DFFS (eq. 2), the Gaussian log-likelihood (eq. 3), the robust one (section 5), or ‖b‖²."""
    solver: Solver = "legend"
    prior: Literal["uniform", "gaussian"] = "uniform"
    """On the coordinates c: eq. 7 or eq. 11."""
    components: int = between(10, 1, 64)
    """J, if the views span that many."""
    side: int = between(64, 8, 128)
    """Objects with more pixels than a square of this side are reduced to that many."""
    steps: int = between(8, 1, 1000)
    """The most in each stage of the continuation."""
    tolerance: float = between(0.01, 0, 1)
    """A stage ends when a step moves the reconstruction by no more than this, in units of σt, RMS."""


class PaperEigenspaceDetector(Detector[PaperEigenspaceSettings]):
    method, preset, settings_type = "eigenspace", "paper", PaperEigenspaceSettings

    def __init__(self, stored: StoredArrays, settings: PaperEigenspaceSettings, backend: Backend) -> None:
        super().__init__(stored, settings, backend)
        self._sizes = Sizes.from_stored(stored)
        self.eigenspace = _stored_eigenspace(stored, self.window)
        """The model, as the functions of `reference.eigenspace` take it."""
        self._object: Flags = stored.take("object", np.bool_, *self.window[::-1])
        self._shared = backend.hold(self.eigenspace), settings.tolerance
        self._fixed = {"score": settings.score, "solver": settings.solver, "steps": settings.steps}

    @classmethod
    def fit(
        cls, examples: Examples, settings: PaperEigenspaceSettings, rng: np.random.Generator, backend: Backend
    ) -> "PaperEigenspaceDetector":
        boxes = np.concatenate([photo.boxes for photo in examples.photos])
        window = window_for(boxes, min(typical_size(boxes).prod(), settings.side**2))
        sizes = Sizes.of_boxes(boxes, window, (1, 1) if examples.cropped else (0.9, 1.1))
        views, masks = cut_views(examples, window)
        space = learn_eigenspace(views, masks, settings.components, settings.prior == "gaussian")
        arrays = {
            name: np.asarray(value, np.float32)
            for name, value in space._asdict().items()
            if value is not None
        }
        arrays |= sizes.arrays() | {"object": masks.mean(axis=0) >= 0.5}
        detector = cls(StoredArrays("training", arrays), settings, backend)
        hits, alarms = map(detector._window_scores, trial_windows(examples, sizes, rng))
        # A photo has far more background than this sample, so the threshold also clears the sample's best
        # window, unless that would lose more than three objects in four.
        floor = float(min(alarms.max(), np.quantile(hits, 0.75)))
        detector.threshold = max(best_threshold(hits, alarms, max(0.1 * float(hits.std()), 1e-3)), floor)
        detector.training = {"components": len(space.variances), "spread": round(float(space.spread), 2)}
        return detector

    @property
    def window(self) -> tuple[int, int]:
        return self._sizes.window

    def _window_scores(self, windows: Bytes) -> Floats:
        size = TILE[0] * TILE[1]
        blocks = np.resize(windows, (-(-len(windows) // size), size, *windows.shape[1:]))
        scores = self._backend.map(window_scores, blocks, *self._shared, **self._fixed)
        return np.concatenate(list(scores), dtype=float)[: len(windows)]

    def _sweep(self, grey: Bytes) -> Floats:
        """The score of the window with its top-left corner at each place where it fits."""
        (width, height), (down, across) = self.window, TILE
        rows, columns = grey.shape[0] - height + 1, grey.shape[1] - width + 1
        padded = np.pad(grey, ((0, -rows % down), (0, -columns % across)), mode="edge")
        corners = list(product(range(0, rows, down), range(0, columns, across)))
        tiles = (
            Tile(
                padded[y : y + down + height - 1, x : x + across + width - 1],
                np.int32(min(rows - y, down)),
                np.int32(min(columns - x, across)),
            )
            for y, x in corners
        )
        scores = np.empty((rows + down, columns + across), np.float32)
        results = self._backend.map(tile_scores, tiles, *self._shared, **self._fixed)
        for (y, x), result in zip(corners, results, strict=True):
            scores[y : y + down, x : x + across] = result
        return scores[:rows, :columns]

    def _levels(self, pixels: Bytes, scales: Range) -> list[tuple[float, int, int]]:
        """Each scale at which a whole window fits, with the width and height of the image there."""
        steps, frames = self._sizes.levels(pixels.shape, geometric_steps(*scales, SCALE_STEP))
        return [
            (step, *frame) for step, frame in zip(steps, frames, strict=True) if all(frame >= self.window)
        ]

    def _search(self, images: Sequence[Bytes], search: Search) -> list[Detections]:
        if search.angles not in (None, (0, 0)) or search.ignore is not None:
            option = "angles" if search.ignore is None else "ignore"
            raise UsageError(f"the published eigenspace method has no {option}. Train with preset='default'.")
        return [self._find(to_grey(pixels), search) for pixels in images]

    def _find(self, grey: Bytes, search: Search) -> Detections:
        parts = []
        for scale, width, height in self._levels(grey, search.scales or self._sizes.scales):
            level = resize(grey, width, height)
            scores = self._sweep(level)
            whole = scores.shape[0], scores.shape[1]
            _, cells = Mosaic([whole], whole, (0, 0)).peaks(scores, search.threshold)
            corners = np.hstack([cells[:, ::-1], cells[:, ::-1] + self.window])
            # A blank window can fit a plain object well, but is evidence of nothing.
            textured = np.array([np.ptp(level[y0:y1, x0:x1]) > 0 for x0, y0, x1, y1 in corners], bool)
            boxes = corners * np.tile(np.divide(grey.shape[::-1], (width, height)), 2)
            peaks = Detections(boxes, scores[*cells.T].astype(float), scales=np.full(len(boxes), scale))
            parts.append(peaks[textured])
        found = Detections.join(parts)
        return found[suppress(found.boxes, found.scores, OVERLAP, search.limit)]

    def _score_map(self, pixels: Bytes) -> Floats:
        levels = self._levels(pixels, (1, 1))
        if not levels:
            return np.full(pixels.shape[:2], np.nextafter(self.threshold, -np.inf))
        _, width, height = levels[0]
        scores = self._sweep(resize(to_grey(pixels), width, height))
        # Near the border no whole window fits, and the paper gives no score.
        border = [(side // 2, (side - 1) // 2) for side in self.window[::-1]]
        return resize_map(np.pad(scores, border, constant_values=scores.min()), pixels.shape, (width, height))

    def _explain(self, pixels: Bytes, detection: Detections) -> Fit:
        window = cut(to_grey(pixels), detection.boxes[0], *self.window).astype(np.float32)
        reconstruction, confidence = self._backend.run(
            fit_window, window, *self._shared, solver=self.settings.solver, steps=self.settings.steps
        )
        return Fit(
            window, reconstruction.clip(0, 255), confidence, self._object & (confidence < OUTLIER_WEIGHT)
        )


def _stored_eigenspace(stored: StoredArrays, window: tuple[int, int]) -> Eigenspace:
    basis = stored.take("basis", np.float32, window[0] * window[1], None)
    count = basis.shape[1]
    space = Eigenspace(
        stored.take("mean", np.float32, *window[::-1]),
        basis,
        stored.take("variances", np.float32, count),
        stored.take("residual_variance", np.float32),
        stored.take("spread", np.float32),
        stored.take("prior", np.float32, count),
        np.flatnonzero(basis.any(axis=1)).astype(np.int32),
    )
    stored.require(len(basis) <= 2 * 128**2 and count <= 64, "the basis is too large")
    orthonormal = np.abs(basis).max() <= 1 and np.allclose(basis.T @ basis, np.eye(count), atol=1e-3)
    stored.require(orthonormal, "the basis is not orthonormal")
    scales = np.hstack([space.variances, space.residual_variance, space.spread])
    stored.require(1e-3 < scales.min() <= scales.max() < 1e12, "a variance is out of range")
    stored.require(0 <= space.prior.min() <= space.prior.max() < 1e3, "the prior is out of range")
    stored.require(0 <= space.mean.min() <= space.mean.max() <= 255, "the mean is out of range")
    return space
