"""The default forest at work: votes on a shared pyramid, candidates, and one box for each object."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eigenvote.backend import Backend
from eigenvote.boxes import areas, around, centres, row_overlaps, sizes, touching, winners
from eigenvote.detections import Detections
from eigenvote.hough.cells import WINDOWS_PER_CALL, Picture, pyramid, stamp_shape, tiled, windows_at
from eigenvote.hough.growing import stored_trees
from eigenvote.model_file import StoredArrays
from eigenvote.mosaic import Mosaic
from eigenvote.rows import batches, select
from eigenvote.search import geometric_steps
from eigenvote.sizes import Sizes
from reference.arrays import Bytes, Floats, Integers
from reference.forest.cells import cell_votes, window_votes
from reference.forest.records import CELL, CELL_CHANNELS, CELL_PATCH, CellTile, Trees, Voters, Windows

SCALE_STEP = 1.19
STRONG = -0.3
LEAST_CANDIDATES, CELLS_PER_CANDIDATE = 64, 1200
"""The scouts' peaks that score STRONG are candidates, and so are the best others, by the pyramid's size."""
RIVAL, SAME = 0.3, 0.5
"""Boxes that overlap by more than RIVAL are one object. Those above SAME also pool their boxes and scores."""
POOLING, POOLED_GAIN = 0.2, 0.1
SIZE_PRIOR = 0.35
"""Added for each e-fold of size: small windows far outnumber large ones, and small objects do not."""
LARGEST_CHANGE = np.array([0.3, 0.3, 0.8, 0.8])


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
    """The first trees, the scouts, vote everywhere.

    All the trees then vote on the places that these single out.
    """

    def __init__(self, stored: StoredArrays, trained: Sizes, backend: Backend) -> None:
        self._trained_scales = trained.scales
        self.window, self.shape, self._backend = trained.window, stamp_shape(trained.window), backend
        trees = stored_trees(stored, CELL_CHANNELS * CELL_PATCH**2)
        self.voters = Voters(
            trees,
            stored.take("stamps", np.int16, trees.first.size, *self.shape),
            stored.take("cell_weights", np.float32, *self.shape, CELL_CHANNELS, 5),
            stored.take("neutral", np.uint8, CELL_CHANNELS),
        )
        scout_stamps = stored.take("scout_stamps", np.int16, None, *self.shape)
        scouts, rest = divmod(len(scout_stamps), trees.first.shape[1])
        stored.require(not rest and scouts <= len(trees.first), "the scouts are not trees of the forest")
        self.unit, self._scout_unit, self._scout_bias = (
            float(stored.take(name, np.float64)) for name in ("unit", "scout_unit", "scout_bias")
        )
        self._biases = stored.take("biases", np.float64, 5)
        largest = max(
            np.abs(self.voters.cell_weights).max(), np.abs(self._biases).max(), abs(self._scout_bias)
        )
        stored.require(largest < 1e6 and min(self.unit, self._scout_unit) >= 1, "a vote is out of range")
        self._held, self._scouts = backend.hold(
            (self.voters, (Trees(*(table[:scouts] for table in trees)), scout_stamps))
        )

    def scout(self, pictures: Sequence[Picture]) -> tuple[Mosaic, Floats, Bytes]:
        """The scouts' Hough images of `pictures`, and the channels."""
        mosaic, images = tiled(pictures, (self.shape[0] // 2, self.shape[1] // 2))
        tiles = map(CellTile, images, mosaic.presence())
        votes, channels = zip(*self._backend.map(cell_votes, tiles, *self._scouts), strict=True)
        hough = mosaic.join(votes).astype(np.float32) / self._scout_unit + self._scout_bias
        return mosaic, hough, mosaic.join(channels)

    def vote(self, windows: Iterator[Windows]) -> Iterator[tuple[Integers, Floats]]:
        return self._backend.map(window_votes, windows, self._held)

    def candidates(self, jobs: Sequence[Job], least: int = LEAST_CANDIDATES) -> list[Candidates]:
        """Features and the scouts' votes are computed once for each level, whatever reads them."""
        shapes = [level_shapes(job.pixels, job.sizes) for job in jobs]
        pictures = [
            p for job, own in zip(jobs, shapes, strict=True) for p in pyramid(job.pixels, own.tolist())
        ]
        if not pictures:
            return [Candidates(np.empty((0, 4)), np.empty((0, 4)), np.empty(0))] * len(jobs)
        mosaic, hough, channels = self.scout(pictures)
        # For each level: its job, the size of a cell in the image, and the prior on objects of its size.
        job_of = np.repeat(np.arange(len(jobs)), [len(own) for own in shapes])
        cell_sizes = np.array([job.pixels.shape[1::-1] for job in jobs])[job_of] / np.concatenate(shapes)
        stretch = cell_sizes * self.window / CELL / np.array([job.sizes.typical for job in jobs])[job_of]
        priors = SIZE_PRIOR * np.log(np.sqrt(stretch.prod(axis=1)).clip(*self._trained_scales))

        peak_levels, peaks = mosaic.peaks(hough, -np.inf)
        chosen = []
        for number, job in enumerate(jobs):
            cells = peaks[job_of[peak_levels] == number]
            if job.proposals is not None and len(cells):
                cells = self._under(
                    job.proposals, np.flatnonzero(job_of == number), cell_sizes, mosaic, hough
                )
            heights = hough[*cells.T] + priors[mosaic.owner[*cells.T]]
            due = WINDOWS_PER_CALL * round(
                shapes[number].prod(axis=1).sum() / CELLS_PER_CANDIDATE / WINDOWS_PER_CALL
            )
            chosen.append(cells[np.argsort(-heights)[: max(np.count_nonzero(heights >= STRONG), least, due)]])

        cells = np.concatenate(chosen)
        level = mosaic.owner[*cells.T]
        found = self._judge(mosaic, channels, cells, cell_sizes[level])
        found.scores[:] += priors[level]
        rows = np.split(
            np.lexsort((-found.scores, job_of[level])), np.cumsum([len(own) for own in chosen])[:-1]
        )
        results = [select(found, own) for own in rows]
        return [
            r._replace(boxes=r.boxes.clip(0, job.pixels.shape[1::-1] * 2))
            for job, r in zip(jobs, results, strict=True)
        ]

    def _judge(self, mosaic: Mosaic, channels: Bytes, cells: Integers, cell_sizes: Floats) -> Candidates:
        """The whole forest's votes on the score and the box of an object at each of `cells`."""
        level = mosaic.owner[*cells.T]
        low, high = mosaic.origins[level], (mosaic.origins + mosaic.shapes)[level]
        pieces = list(batches(len(cells), WINDOWS_PER_CALL))
        windows = (windows_at(channels, cells[rows], low[rows], high[rows], self.shape) for rows in pieces)
        votes = np.empty((len(cells), 5))
        for rows, (by_leaves, by_cells) in zip(pieces, self.vote(windows), strict=True):
            votes[rows] = (
                self._biases + by_cells + np.outer(by_leaves.sum(axis=(1, 2)) / self.unit, (1, 0, 0, 0, 0))
            )
        shift, growth = np.hsplit(votes[:, 1:].clip(-LARGEST_CHANGE, LARGEST_CHANGE), 2)
        middles, size = (cells - low + 0.5)[:, ::-1] * cell_sizes, cell_sizes * self.window / CELL
        return Candidates(
            around(middles, size), around(middles + shift * size, size * np.exp(growth)), votes[:, 0]
        )

    def _under(
        self, proposals: Floats, levels: Integers, cell_sizes: Floats, mosaic: Mosaic, hough: Floats
    ) -> Integers:
        """For each proposal of a searched size, the best cell near its centre, at the level of its size."""
        misfit = np.abs(
            np.log(areas(proposals)[:, None] / (cell_sizes[levels] * self.window / CELL).prod(axis=1))
        )
        fitting = misfit.min(axis=1) <= 2 * np.log(SCALE_STEP)
        level = levels[misfit.argmin(axis=1)[fitting]]
        places = (centres(proposals[fitting]) / cell_sizes[level]).astype(int)[:, ::-1]
        cells = mosaic.origins[level] + places.clip(0, mosaic.shapes[level] - 1)
        near = mosaic.around(hough, cells, (1, 1), -np.inf).reshape(-1, 9)
        return np.unique(cells + np.column_stack(np.divmod(near.argmax(axis=1), 3)) - 1, axis=0)


def level_shapes(pixels: Bytes, searched: Sizes) -> Integers:
    """The (columns, rows) of cells at each level of an image's pyramid."""
    frames = searched.levels(pixels.shape, geometric_steps(*searched.scales, SCALE_STEP))[1]
    return np.maximum(np.rint(frames / CELL), 1).astype(int)


def merge(candidates: Candidates, typical: Floats) -> Detections:
    """One detection for each object. Weaker candidates on it refine its box and add to its score."""
    windows, boxes, scores = select(candidates, areas(candidates.boxes) > 0)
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
