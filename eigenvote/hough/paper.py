"""Hu, Wei and Zhang's detector as published, and the scale pyramid that they compare it with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenvote.backend import Backend
from eigenvote.boxes import areas, around, centres, sizes, suppress
from eigenvote.calibration import best_threshold, hits_and_alarms
from eigenvote.data.examples import Examples
from eigenvote.data.scenes import cut_with_margin, load_scenes
from eigenvote.detections import Detections
from eigenvote.detector import Detector
from eigenvote.explanations import Support
from eigenvote.hough.growing import Growth, grow_forest, stored_trees
from eigenvote.hough.paper_training import fill_leaves, sample_patches
from eigenvote.model_file import StoredArrays
from eigenvote.mosaic import Mosaic, cells_for
from eigenvote.progress import track
from eigenvote.resampling import is_blank, resize, resize_map, to_rgb
from eigenvote.rows import batches
from eigenvote.search import Range, Search
from eigenvote.settings import Settings, between
from eigenvote.sizes import Sizes
from eigenvote.windows import cut, typical_size
from reference.arrays import Bytes, Floats
from reference.forest.modes import mean_shift
from reference.forest.records import PAPER_CHANNELS, PAPER_HALO, PATCH, PaperTile
from reference.forest.sweep import paper_hough, paper_leaves
from reference.forest.votes import leaf_stamp

THRESHOLD = 80.0
VOTE_UNIT = 2**14
STAMP_CELLS = 320
TILE_PIXELS = 192
MODES_PER_CALL = 256
OVERLAP = 0.3


@dataclass(frozen=True)
class PaperHoughSettings(Settings):
    search: Literal["proposals", "pyramid"] = "proposals"
    """Hu's pipeline, or the pyramid that it is compared with."""
    width: int = between(70, 16, 256)
    """Objects are brought to this width."""
    depth: int = between(10, 1, 15)
    trees: int = between(10, 1, 50)
    tests: int = between(2000, 1, 10_000)
    """Tried at each node, with ten thresholds each."""
    patches: int = between(100, 1, 5000)
    """Drawn from each object."""
    proposals: int = between(1000, 1, 10_000)
    shape_tolerance: float = between(2.0, 1, 100)
    """A proposal's aspect ratio may differ from the median box's by this factor."""
    levels: int = between(5, 1, 50)
    """Of the pyramid, spread over the range of scales."""
    stride: int = between(2, 1, 8)
    """Pixels between patches."""
    sigma: float = between(4.0, 0.5, 16)
    """Of the Gaussian filter, in pixels."""
    vote_scale: float | None = between(None, 1e-6, 1e9)
    """Scores are votes per pixel times this.

    None calibrates it, so that the paper's threshold of 80 is right.
    """


class PaperHoughDetector(Detector[PaperHoughSettings]):
    method, preset, settings_type = "hough", "paper", PaperHoughSettings

    def __init__(self, stored: StoredArrays, settings: PaperHoughSettings, backend: Backend) -> None:
        super().__init__(stored, settings, backend)
        self._sizes = Sizes.from_stored(stored)
        trees = stored_trees(stored, PAPER_CHANNELS * PATCH**2)
        stored.require(
            trees.first.shape == (settings.trees, 2**settings.depth), "the trees belie the settings"
        )
        # Votes gather in cells of whole strides, large enough to keep a leaf's stamp small.
        self._cell = settings.stride * math.ceil(
            math.sqrt(math.prod(self.window) / STAMP_CELLS) / settings.stride
        )
        self._stamps = self._leaf_stamps(stored, trees.first.size)
        self._forest = backend.hold((trees, self._stamps))
        per_pixel = settings.stride**2 / (self._cell**2 * settings.trees * VOTE_UNIT)
        self._gain = float(stored.take("vote_scale", np.float64)) * per_pixel
        stored.require(0 < self._gain < 1e12, "the vote scale is out of range")
        self.threshold = THRESHOLD

    @classmethod
    def fit(
        cls, examples: Examples, settings: PaperHoughSettings, rng: np.random.Generator, backend: Backend
    ) -> "PaperHoughDetector":
        boxes = np.concatenate([photo.boxes for photo in examples.photos])
        width, height = typical_size(boxes)
        window = settings.width, int(np.clip(round(settings.width * height / width), 8, 1024))
        searched = Sizes.of_boxes(boxes, window, (0.8, 1.25))
        scenes = load_scenes(examples, searched, rng)
        # Scenes with objects come first, so every fifth scene holds out a share of both kinds.
        holding = settings.vote_scale is None and sum(len(scene.boxes) > 0 for scene in scenes) >= 5
        held = scenes[4::5] if holding else scenes
        pool = sample_patches(
            [s for s in scenes if not holding or s not in held], window, settings.patches, rng, backend
        )
        growth = Growth(settings.trees, settings.depth, len(pool.features) // 2, settings.tests, 10, PATCH)
        trees = grow_forest(pool, growth, rng, backend)

        def detector(vote_scale: float) -> "PaperHoughDetector":
            arrays = trees._asdict() | searched.arrays() | fill_leaves(pool, trees, backend)
            return cls(
                StoredArrays("training", arrays | {"vote_scale": np.array(vote_scale)}), settings, backend
            )

        if settings.vote_scale is not None:
            return detector(settings.vote_scale)
        trial = detector(1.0)
        results = [
            trial._find(to_rgb(s.pixels), s.sizes, s.sizes.scales, 0, 100) for s in track(held, "Calibrating")
        ]
        hits, alarms = hits_and_alarms(held, results)
        top = max(hits.max(initial=0), alarms.max(initial=0), 1e-6)
        threshold = max(best_threshold(hits, alarms, 0.05 * top), 0.05 * top)
        if holding:
            pool = sample_patches(scenes, window, settings.patches, rng, backend)
        return detector(THRESHOLD / threshold)

    @property
    def window(self) -> tuple[int, int]:
        return self._sizes.window

    def _leaf_stamps(self, stored: StoredArrays, leaves: int) -> np.ndarray:
        shares, votes = (
            stored.take("object_share", np.float64, leaves),
            stored.take("offsets", np.int32, None, 3),
        )
        reach = np.array(self.window[::-1]) // 2 + 1
        stored.require(((shares >= 0) & (shares <= 1)).all(), "a leaf's share is out of range")
        stored.require(
            ((votes >= (0, *-reach)) & (votes <= (leaves - 1, *reach))).all(), "a vote is out of range"
        )
        rows, columns = 2 * np.rint(reach / self._cell).astype(int) + 1
        stamps = np.zeros((leaves, rows, columns), np.int16)
        votes = votes[np.argsort(votes[:, 0], kind="stable")]
        voting, starts = np.unique(votes[:, 0], return_index=True)
        offsets = np.split(np.rint(votes[:, 1:] / self._cell).astype(int), starts[1:])
        for leaf, D_L in zip(voting, offsets, strict=True):
            stamps[leaf] = np.rint(VOTE_UNIT * leaf_stamp(shares[leaf], D_L, (rows, columns)))
        return stamps

    def _hough(self, pictures: Sequence[Bytes]) -> tuple[Mosaic, Floats]:
        """The smoothed Hough images of pictures that are at the training scale (section 3.2)."""
        cell, sigma = self._cell, self.settings.sigma / self._cell
        rows, columns = (
            max(side // 2 + math.ceil(3 * sigma), -(-2 * PAPER_HALO // cell))
            for side in self._stamps.shape[1:]
        )
        side = TILE_PIXELS // cell
        mosaic = Mosaic([cells_for(picture, cell) for picture in pictures], (side, side), (rows, columns))
        tiles = map(PaperTile, mosaic.cut(pictures, cell, PAPER_HALO), mosaic.presence())
        votes = self._backend.map(paper_hough, tiles, *self._forest, stride=self.settings.stride, sigma=sigma)
        return mosaic, mosaic.join(votes).astype(float) * self._gain

    def _search(self, images: Sequence[Bytes], search: Search) -> list[Detections]:
        scales = search.scales or self._sizes.scales
        return [
            self._find(to_rgb(pixels), self._sizes, scales, search.threshold, search.limit)
            for pixels in images
        ]

    def _find(
        self, pixels: Bytes, searched: Sizes, scales: Range, floor: float, limit: int | None
    ) -> Detections:
        wanted = np.unique(np.geomspace(*scales, self.settings.levels).round(9))
        steps, frames = searched.levels(pixels.shape, wanted)
        if not len(steps) or is_blank(pixels):
            return Detections.none()
        if self.settings.search == "pyramid":
            boxes, scores = self._in_pyramid(pixels, searched, steps, frames, floor)
        else:
            boxes, scores = self._in_proposals(pixels, searched, scales)
        found = Detections(boxes, scores, scales=np.sqrt(areas(boxes) / searched.typical.prod()))
        found = found[scores >= floor]
        return found[suppress(found.boxes, found.scores, OVERLAP, limit)]

    def _in_pyramid(
        self, pixels: Bytes, searched: Sizes, scales: Floats, frames: np.ndarray, floor: float
    ) -> tuple[Floats, Floats]:
        mosaic, hough = self._hough([resize(pixels, *frame) for frame in frames])
        level, cells = mosaic.peaks(hough, max(floor, 1e-9))
        squares = mosaic.around(hough, cells, (3, 3), 0).astype(np.float32)
        pieces = (squares[rows] for rows in batches(len(cells), MODES_PER_CALL))
        shifts = np.concatenate([np.empty((0, 2)), *self._backend.map(mean_shift, pieces, bandwidth=1.0)])
        modes = cells - mosaic.origins[level] + 0.5 + shifts[: len(cells)]
        middles = modes[:, ::-1] * self._cell * pixels.shape[1::-1] / frames[level]
        return around(middles, scales[level, None] * searched.typical), hough[*cells.T]

    def _in_proposals(self, pixels: Bytes, searched: Sizes, scales: Range) -> tuple[Floats, Floats]:
        """Section 3.3: each proposal of a likely shape is rescaled, and scores its Hough image's maximum."""
        from eigenvote.objectness.api import propose

        boxes = propose(pixels, self.settings.proposals, "paper", backend=self._backend.name).boxes
        across, down = (sizes(boxes) / searched.typical).T
        # BING's widths are an octave apart, so half an octave either way keeps at least one of them.
        fitting = (across >= scales[0] / math.sqrt(2)) & (across <= scales[1] * math.sqrt(2))
        fitting &= np.abs(np.log(down / across)) <= math.log(self.settings.shape_tolerance)
        boxes, heights = boxes[fitting], np.maximum(self.window[1] * down / across, 1)[fitting].round()
        if not len(boxes):
            return boxes, np.empty(0)
        regions = [
            cut(pixels, box, self.window[0], int(height)) for box, height in zip(boxes, heights, strict=True)
        ]
        mosaic, hough = self._hough(regions)
        return boxes, np.array([mosaic.part(hough, index).max() for index in range(len(boxes))])

    def _score_map(self, pixels: Bytes) -> Floats:
        width, height = np.maximum(pixels.shape[1::-1] * self._sizes.zoom(1.0), 1).round().astype(int)
        mosaic, hough = self._hough([resize(to_rgb(pixels), width, height)])
        return resize_map(mosaic.part(hough, 0), pixels.shape, (width / self._cell, height / self._cell))

    def _explain(self, pixels: Bytes, detection: Detections) -> Support:
        box, cell, stride = detection.boxes[0], self._cell, self.settings.stride
        shape = np.array(self._stamps.shape[:0:-1])
        step = sizes(box)[0] / self.window[0]
        seen = around(centres(box), shape * cell * step)
        crop = cut_with_margin(to_rgb(pixels), seen, tuple(shape * cell), PAPER_HALO)
        leaves = self._backend.run(paper_leaves, crop, self._forest[0], stride=stride)
        rows, columns = np.indices(leaves.shape[1:]) * stride
        weights = self._stamps[leaves, -1 - rows // cell, -1 - columns // cell].sum(axis=0) * self._gain
        middles = seen[:2] + (np.stack([columns, rows], axis=-1) + stride / 2) * step
        return Support.of(box, middles, PATCH * step, weights)
