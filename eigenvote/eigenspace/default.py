"""The default eigenspace detector: one known object, from a few views, even when most of it is hidden."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenvote.backend import Backend
from eigenvote.boxes import around, centres, row_overlaps, sizes, touching, winners
from eigenvote.data.examples import Examples, Photo
from eigenvote.detections import Detections
from eigenvote.detector import Detector
from eigenvote.eigenspace.first_pass import Level
from eigenvote.eigenspace.matcher import LAST_STEPS, Matcher, Matches, visible_pixels
from eigenvote.eigenspace.training import draw_backgrounds, learn_views, learn_whiteners
from eigenvote.eigenspace.views import INSIDE, luma, prepare_views, turn
from eigenvote.eigenspace.whitening import RADIUS
from eigenvote.errors import UsageError
from eigenvote.explanations import Fit
from eigenvote.model_file import StoredArrays
from eigenvote.progress import track
from eigenvote.resampling import has_colour, resize_map
from eigenvote.rows import select
from eigenvote.search import Range, Search
from eigenvote.settings import Settings, between
from eigenvote.sizes import Sizes
from reference.arrays import Bytes, Floats
from reference.matching.records import CELL

OVERLAP = 0.35
UPRIGHT = (0.0, 0.0)
PROMISING = 0.8
"""Of the calibrated threshold: see `Matcher.search`."""
POSE_DISCOUNT = 0.08
"""Background scores higher the more poses are tried.

Discounting for that lets one threshold serve any search.
"""
THRESHOLDS = 0.11, 0.5
CLUTTER_MARGIN, PHOTO_MARGIN = 1.9, 1.15
MOST_NEGATIVES = 40


@dataclass(frozen=True)
class EigenspaceSettings(Settings):
    side: int = between(48, 16, 128)
    """Larger objects are reduced to the area of a square of this side. Raise it if fine print matters."""
    components: int = between(24, 1, 128)
    """The most eigenimages that the first pass correlates with."""
    views: int = between(100, 1, 500)
    """The most training views to keep. Of more, the most different stay."""


class EigenspaceDetector(Detector[EigenspaceSettings]):
    method, preset, settings_type = "eigenspace", "default", EigenspaceSettings

    def __init__(self, stored: StoredArrays, settings: EigenspaceSettings, backend: Backend) -> None:
        super().__init__(stored, settings, backend)
        self._sizes = Sizes.from_stored(stored)
        self._images = stored.take("images", np.uint8, None, None, *self.window[::-1])
        count, channels = self._images.shape[:2]
        stored.require(channels in (1, 3) and self._images.size < 1 << 26, "the views have a wrong size")
        self._masks = stored.take("masks", np.uint8, count, *self.window[::-1]) / 255
        stored.require((self._masks > INSIDE).any(axis=(1, 2)).all(), "a view is empty")
        self._outlines = stored.take("outlines", np.bool_, count)
        self._frames = stored.take("frames", np.float64, count, 4)
        stored.require(
            sizes(self._frames).min() > 0 and np.abs(self._frames).max() < 1e6, "a frame is out of range"
        )
        self._numbers = stored.take("numbers", np.int32, count)
        self._contrasts = [float(stored.take(name, np.float64)) for name in ("sigma", "softness")]
        stored.require(
            0.1 <= min(self._contrasts) <= max(self._contrasts) <= 255, "σρ or the softness is out of range"
        )
        shape = 4, 4, 2 * RADIUS + 1, 2 * RADIUS + 1
        self._whiteners = [stored.take(f"{name}_whitener", np.float32, *shape) for name in ("fine", "coarse")]
        stored.require(np.abs(self._whiteners).max() < 1e3, "a whitener is out of range")
        self._calibrated = self.threshold = float(stored.take("calibrated", np.float64))
        stored.require(0 < self._calibrated <= 1, "the calibrated threshold is out of range")
        self._matchers: dict[int, Matcher] = {}

    @classmethod
    def fit(
        cls, examples: Examples, settings: EigenspaceSettings, rng: np.random.Generator, backend: Backend
    ) -> "EigenspaceDetector":
        arrays = learn_views(examples, settings.side, settings.views, rng)
        clutter = draw_backgrounds(rng)
        arrays |= learn_whiteners(clutter, float(arrays["softness"]), len(arrays["images"]))
        trial = cls(
            StoredArrays("training", arrays | {"calibrated": np.array(THRESHOLDS[1])}), settings, backend
        )
        arrays["calibrated"] = np.array(
            trial._calibrate(clutter, [p for p in examples.photos if not len(p.boxes)], rng)
        )
        detector = cls(StoredArrays("training", arrays), settings, backend)
        detector._matchers = trial._matchers
        detector.training = {"views": len(set(arrays["numbers"])), "colour": arrays["images"].shape[1] == 3}
        return detector

    @property
    def window(self) -> tuple[int, int]:
        return self._sizes.window

    def _calibrate(
        self, clutter: Sequence[Bytes], negatives: Sequence[Photo], rng: np.random.Generator
    ) -> float:
        """A threshold above what background scores: generated clutter, and the user's own if there is any."""

        def best_scores(images: Iterable[Bytes], scales: Range | None) -> Floats:
            results = [self._search([pixels], Search(0, scales=scales))[0] for pixels in images]
            return np.sort(np.concatenate([np.zeros(5), *(found.scores for found in results)]))[::-1]

        # At this scale the clutter is searched as it was drawn, whatever the size of the object.
        own = float(self._sizes.zoom(1.0)[0])
        usual = best_scores(track(clutter, "Calibrating"), (own, own))[:5].mean()
        # Plain correlation finds more in photos than in clutter, so its share raises the floor.
        floor = THRESHOLDS[0] + float(self._matcher(clutter[0]).views.kinship) / 3
        threshold = np.clip(CLUTTER_MARGIN * usual, floor, THRESHOLDS[1])
        if negatives:
            chosen = [negatives[index] for index in rng.permutation(len(negatives))[:MOST_NEGATIVES]]
            alarms = best_scores((photo.load() for photo in track(chosen, "Trying negatives")), None)
            threshold = max(threshold, PHOTO_MARGIN * alarms[len(chosen) // 20])
        return min(float(threshold), 0.9)

    def _matcher(self, pixels: Bytes) -> Matcher:
        """Colour is used when both the model and the image have it."""
        channels = 3 if self._images.shape[1] == 3 and has_colour(pixels) else 1
        if channels not in self._matchers:
            images = self._images.astype(float)
            images = images if channels == 3 else luma(images)[:, None]
            views = prepare_views(
                images, self._masks, self._outlines[:, None, None], self._whiteners[0], *self._contrasts
            )
            self._matchers[channels] = Matcher(
                views, len(set(self._numbers)), self._whiteners[1], self.settings.components, self._backend
            )
        return self._matchers[channels]

    def _search(self, images: Sequence[Bytes], search: Search) -> list[Detections]:
        scales, angles = search.scales or self._sizes.scales, search.angles or UPRIGHT
        pyramids: dict[Matcher, list[Level]] = {}
        for number, pixels in enumerate(images):
            matcher = self._matcher(pixels)
            _, frames = self._sizes.levels(pixels.shape, matcher.scale_steps(scales))
            if levels := matcher.levels(number, pixels, frames, search.ignore):
                pyramids.setdefault(matcher, []).extend(levels)
        results = [_NOTHING] * len(images)
        for matcher, levels in pyramids.items():
            matches = matcher.search(levels, scales, angles, PROMISING * self._calibrated)
            numbers = np.array([level.image for level in levels])[matches.levels]
            zooms = np.array([level.zoom for level in levels])[matches.levels]
            for number in np.unique(numbers):
                own = numbers == number
                results[number] = self._detections(matcher, select(matches, own), zooms[own], scales, angles)
        return results

    def _detections(
        self, matcher: Matcher, matches: Matches, zooms: Floats, scales: Range, angles: Range
    ) -> Detections:
        pose, view, _ = matches.guesses
        (a, b, _), (c, d, _) = pose.transpose(1, 2, 0).astype(float)
        similarity = (a + d + 1j * (b - c)) / 2
        unit = self._sizes.zoom(1.0)[0]
        scale = (np.abs(similarity) * unit / np.sqrt(zooms.prod(axis=1))).clip(*scales)
        middle = sum(angles) / 2
        angle = (middle + (np.angle(similarity, deg=True) - middle + 180) % 360 - 180).clip(*angles)
        linear = turn(angle) * (scale / unit)[:, None, None]
        origin, frames = matcher.centres(matches) / zooms, self._frames[view]
        boxes = around(origin + np.matvec(linear, centres(frames)), np.matvec(np.abs(linear), sizes(frames)))
        poses = len(matcher.scale_steps(scales)) * len(matcher.angle_steps(angles))
        scores = matches.scores / (1 + POSE_DISCOUNT * np.log(poses))
        found = Detections(boxes, scores, "", scale, angle, self._numbers[view], matches.visible)

        # Rivals are judged by the objects' own extents, turned upright: slanted neighbours' boxes overlap.
        extents = self._extents[view] * (scale / unit)[:, None]
        first, second = touching(boxes)
        apart = np.vecmat(origin[second] - origin[first], turn(angle[first]))
        rival = row_overlaps(extents[first], extents[second] + np.tile(apart, 2)) > OVERLAP
        return found[winners(found.scores, first[rival], second[rival])]

    @cached_property
    def _extents(self) -> Floats:
        """The tight box of each view's object, from the window's centre."""
        columns, rows = ((self._masks > 0.5).any(axis=axis) for axis in (1, 2))
        half = np.array(self.window) / 2
        low = np.column_stack([columns.argmax(axis=1), rows.argmax(axis=1)]) - half
        return np.hstack(
            [low, half - np.column_stack([columns[:, ::-1].argmax(axis=1), rows[:, ::-1].argmax(axis=1)])]
        )

    def _score_map(self, pixels: Bytes) -> Floats:
        """The first pass's map, since the robust fit runs at its peaks only."""
        matcher, (_, frames) = self._matcher(pixels), self._sizes.levels(pixels.shape, np.ones(1))
        if not len(frames):
            return np.zeros(pixels.shape[:2])
        scores = matcher.first_pass(matcher.levels(0, pixels, frames), UPRIGHT).score_map(0)
        width, height = frames[0].tolist()
        dense = resize_map(scores, pixels.shape, (width / CELL, height / CELL))
        across, down = np.rint(centres(self._frames[0]) / self._sizes.zoom(1.0)).astype(int)
        rows, columns = (
            np.clip(np.arange(n) - k, 0, n - 1) for n, k in zip(dense.shape, (down, across), strict=True)
        )
        return dense[rows[:, None], columns]

    def _explain(self, pixels: Bytes, detection: Detections) -> Fit:
        if detection.views is None or detection.scales is None or detection.angles is None:
            raise UsageError("explain needs a detection that this model made.")
        matcher, view = self._matcher(pixels), np.argmax(self._numbers == detection.views[:, None], axis=1)
        zoom = self._sizes.zoom(detection.scales[0])
        # Only the detection's surroundings are resized, however large the photo.
        middle, reach = centres(detection.boxes)[0], sizes(detection.boxes).max() + max(self.window) / zoom
        x0, y0 = corner = np.clip(middle - reach, 0, np.array(pixels.shape[1::-1]) - 1).astype(int)
        x1, y1 = np.maximum(middle + reach, corner + 1).astype(int)
        pixels = pixels[y0:y1, x0:x1]
        frame = np.maximum(pixels.shape[1::-1] * zoom, 1).round().astype(int)
        (level,) = matcher.levels(0, pixels, frame[None])
        linear = turn(detection.angles)
        origin = (middle - corner) * level.zoom - np.matvec(linear, centres(self._frames[view]))
        start = matcher.placed(np.zeros(1, int), origin, frame, linear, view)
        match = next(
            matcher.fits(start, [matcher.patches_of(level)], matcher.prior(False, False), LAST_STEPS)
        )
        inside = matcher.views.inside[match.guess.view[0]] > 0
        window, reconstruction = (
            np.moveaxis(a[0], 0, -1).clip(0, 255) for a in (match.window, match.reconstruction * inside)
        )
        if window.shape[-1] == 1:
            window, reconstruction = window[..., 0], reconstruction[..., 0]
        confidence = match.confidence[0].clip(0, 1) * inside
        return Fit(window, reconstruction, confidence, inside & ~visible_pixels(confidence))


_NOTHING = Detections(
    np.empty((0, 4)), np.empty(0), "", np.empty(0), np.empty(0), np.empty(0, np.int32), np.empty(0)
)
