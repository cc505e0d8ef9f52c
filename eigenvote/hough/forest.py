"""The default forest at work: votes on a shared pyramid, candidates, their boxes, and one box for each object."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenvote.backend import Backend
from eigenvote.boxes import areas, around, centres, row_overlaps, sizes, touching, winners
from eigenvote.detections import Detections
from eigenvote.hough.cells import Picture, pyramid, stamp_shape, tiled
from eigenvote.hough.growing import stored_trees
from eigenvote.model_file import StoredArrays
from eigenvote.mosaic import Mosaic
from eigenvote.search import geometric_steps
from eigenvote.sizes import Sizes
from reference.arrays import Bytes, Floats, Integers
from reference.forest.cells import cell_votes
from reference.forest.records import CELL, CELL_CHANNELS, CELL_PATCH, LARGEST_CELL_WEIGHT, CellTile, Voters

SCALE_STEP = 1.19
STRONG = -0.6
LEAST_CANDIDATES, CELLS_PER_CANDIDATE = 120, 500
"""Every peak that scores STRONG is a candidate, and so are the best of the others, in step with the pyramid's size."""
RIVAL, SAME = 0.3, 0.5
"""Boxes that overlap by more than RIVAL are one object. Those above SAME also pool their boxes and scores."""
POOLING, POOLED_GAIN = 0.2, 0.1
BOXES_AT_ONCE = 1024


class Job(NamedTuple):
    pixels: Bytes
    sizes: Sizes
    proposals: Floats | None = None
    """If given, the Hough images are read at these boxes, and not at their own peaks."""


class Candidates(NamedTuple):
    windows: Floats
    """Boxes of the window's shape."""
    boxes: Floats
    """The same, after the cells' votes on the box."""
    scores: Floats


class Forest:
    def __init__(self, stored: StoredArrays, window: tuple[int, int], backend: Backend) -> None:
        self.window, self.shape, self._backend = window, stamp_shape(window), backend
        trees = stored_trees(stored, CELL_CHANNELS * CELL_PATCH**2)
        self.voters = Voters(
            trees,
            stored.take("stamps", np.int16, trees.first.size, *self.shape),
            stored.take("cell_stamps", np.int16, CELL_CHANNELS, *self.shape),
            stored.take("neutral", np.uint8, CELL_CHANNELS),
        )
        self.unit, self.bias = (float(stored.take(name, np.float64)) for name in ("unit", "bias"))
        self._box_weights = stored.take("box_weights", np.float32, self.voters.cell_stamps.size, 4)
        self._box_bias = stored.take("box_bias", np.float64, 4)
        largest = np.abs(self.voters.cell_stamps.astype(int)).max()
        stored.require(
            largest <= LARGEST_CELL_WEIGHT and np.abs(self._box_weights).max() < 1e3, "a vote is out of range"
        )
        stored.require(1 <= self.unit < 1e9 and abs(self.bias) < 1e6, "the votes' scale is out of range")
        self._held = backend.hold(self.voters)

    def vote(self, pictures: Sequence[Picture]) -> tuple[Mosaic, Integers, Bytes]:
        """The Hough images of `pictures`, in fixed point, and their channels."""
        mosaic, images = tiled(pictures, (self.shape[0] // 2, self.shape[1] // 2))
        tiles = map(CellTile, images, mosaic.presence())
        votes, channels = zip(*self._backend.map(cell_votes, tiles, self._held), strict=True)
        return mosaic, mosaic.join(votes), mosaic.join(channels)

    def candidates(self, jobs: Sequence[Job]) -> list[Candidates]:
        """Features and votes are computed once for each level, whatever reads them."""
        shapes = [level_shapes(job.pixels, job.sizes) for job in jobs]
        pictures = [
            p for job, own in zip(jobs, shapes, strict=True) for p in pyramid(job.pixels, own.tolist())
        ]
        nothing = Candidates(np.empty((0, 4)), np.empty((0, 4)), np.empty(0))
        if not pictures:
            return [nothing] * len(jobs)
        mosaic, hough, channels = self.vote(pictures)
        peak_levels, peaks = mosaic.peaks(hough, -np.inf)
        results, first = [], 0
        for job, own in zip(jobs, shapes, strict=True):
            cell_sizes = job.pixels.shape[1::-1] / own
            if not len(own):
                cells = peaks[:0]
            elif job.proposals is None:
                cells = peaks[(peak_levels >= first) & (peak_levels < first + len(own))]
            else:
                cells = self._under(job.proposals, cell_sizes, mosaic, hough, first)
            scores = hough[*cells.T] / self.unit + self.bias
            count = max(
                np.count_nonzero(scores >= STRONG),
                LEAST_CANDIDATES,
                own.prod(axis=1).sum() // CELLS_PER_CANDIDATE,
            )
            best = np.argsort(-scores, kind="stable")[:count]
            cells, level = cells[best], mosaic.owner[*cells[best].T]
            middles = (cells - mosaic.origins[level] + 0.5)[:, ::-1] * cell_sizes[level - first]
            size = cell_sizes[level - first] * self.window / CELL
            change = self._box_votes(mosaic, channels, cells)
            boxes = around(middles + change[:, :2] * size, size * np.exp(change[:, 2:]))
            results.append(
                Candidates(around(middles, size), boxes.clip(0, job.pixels.shape[1::-1] * 2), scores[best])
            )
            first += len(own)
        return results

    def _box_votes(self, mosaic: Mosaic, channels: Bytes, cells: Integers) -> Floats:
        """The shift of each candidate's centre, in windows, and the logarithms of its stretch."""
        radius, neutral, change = (
            (self.shape[0] // 2, self.shape[1] // 2),
            self.voters.neutral,
            np.empty((len(cells), 4)),
        )
        bias = self._box_bias - np.tile(neutral, len(self._box_weights) // len(neutral)) @ self._box_weights
        for start in range(0, len(cells), BOXES_AT_ONCE):
            levels = mosaic.around(channels, cells[start : start + BOXES_AT_ONCE], radius, neutral)
            change[start : start + len(levels)] = (
                levels.reshape(len(levels), -1).astype(np.float32) @ self._box_weights
            )
        return (change + bias).clip((-0.3, -0.3, -0.8, -0.8), (0.3, 0.3, 0.8, 0.8))

    def _under(
        self, proposals: Floats, cell_sizes: Floats, mosaic: Mosaic, hough: Integers, first: int
    ) -> Integers:
        """For each proposal of a searched size, the best cell near its centre, at the level of its size."""
        misfit = np.abs(np.log(areas(proposals)[:, None] / (cell_sizes * self.window / CELL).prod(axis=1)))
        fitting = misfit.min(axis=1) <= 2 * np.log(SCALE_STEP)
        level = misfit.argmin(axis=1)[fitting]
        places = (centres(proposals[fitting]) / cell_sizes[level]).astype(int)[:, ::-1]
        cells = mosaic.origins[first + level] + places.clip(0, mosaic.shapes[first + level] - 1)
        near = mosaic.around(hough, cells, (1, 1), np.iinfo(np.int32).min).reshape(-1, 9)
        return np.unique(cells + np.column_stack(np.divmod(near.argmax(axis=1), 3)) - 1, axis=0)


def level_shapes(pixels: Bytes, searched: Sizes) -> Integers:
    """The (columns, rows) of cells at each level of an image's pyramid."""
    frames = searched.levels(pixels.shape, geometric_steps(*searched.scales, SCALE_STEP))[1]
    return np.maximum(np.rint(frames / CELL), 1).astype(int)


def merge(candidates: Candidates, typical: Floats) -> Detections:
    """One detection for each object. Weaker candidates on it refine its box and add to its score."""
    windows, boxes, scores = (field[areas(candidates.boxes) > 0] for field in candidates)
    first, second = touching(boxes)
    overlap = row_overlaps(boxes[first], boxes[second])
    kept = winners(scores, first[overlap > RIVAL], second[overlap > RIVAL])
    # Candidates come best first, so the earlier of a pair is the better.
    better, weaker = np.sort([first[overlap > SAME], second[overlap > SAME]], axis=0)
    weights = np.exp((scores[weaker] - scores[better]) / POOLING)
    total, pooled = 1 + np.bincount(better, weights, len(scores)), boxes.copy()
    np.add.at(pooled, better, weights[:, None] * boxes[weaker])
    scales = np.sqrt(sizes(windows).prod(axis=1) / typical.prod())
    found = Detections(pooled / total[:, None], scores + POOLED_GAIN * np.log(total), scales=scales)[kept]
    return found[np.argsort(-found.scores, kind="stable")]
