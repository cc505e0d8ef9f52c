"""Where the default eigenspace is worth fitting: the peaks of a coarse map, each judged by its best part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenvote.backend import Backend
from eigenvote.eigenspace.banks import Bank
from eigenvote.mosaic import Mosaic, cells_for
from eigenvote.resampling import to_grey
from eigenvote.rows import batches, ranks
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.matching.candidates import best_parts, coarse_scores
from reference.matching.records import CELL, CoarseTile

PEAKS_PER_CANDIDATE = 6
"""The candidates are the best of this many times as many peaks, once those are judged by their parts."""
PEAKS_PER_CALL = 120


@dataclass(frozen=True, eq=False)
class Level:
    """An image, resized so that objects of one scale have the size of the window."""

    image: int
    pixels: Bytes
    ignore: Flags | None
    zoom: Floats
    """(2,): across and down."""


class Peaks(NamedTuple):
    levels: Integers
    centres: Floats
    """(n, 2): across and down, in the pixels of each peak's level."""
    filters: Integers
    """The one that fits best: angle·V + view."""


class FirstPass:
    def __init__(self, levels: Sequence[Level], bank: Bank, softness: Floats, backend: Backend) -> None:
        self._bank, self._backend, (down, across) = bank, backend, bank.halo
        shapes = [cells_for(level.pixels, CELL) for level in levels]
        self._mosaic = mosaic = Mosaic(shapes, bank.tile, (max(down, 1), max(across, 1)))
        pictures = [to_grey(level.pixels) for level in levels]
        greys = mosaic.cut(pictures, CELL, (CELL * down + 1, CELL * across + 1), 1)
        seen = mosaic.cut([_seen_cells(level) for level in levels], 1, bank.halo, 0)
        results = backend.map(coarse_scores, map(CoarseTile, greys, seen), bank.eigenspaces, softness)
        scores, features = zip(*results, strict=True)
        self._scores, self._features = mosaic.join(scores), mosaic.join(features, bank.halo)
        # Rounding in the transforms leaves tiny peaks on a blank image.
        self._levels, self._cells = mosaic.peaks(self._scores, 1e-3)
        self._images = np.array([level.image for level in levels])[self._levels]
        self._ranks = ranks(self._scores[*self._cells.T], self._images)
        self._strengths, self._taken = np.zeros(len(self._cells)), np.zeros(len(self._cells), bool)
        self._filters = np.full(len(self._cells), -1)
        """−1 until a peak has been judged."""

    def score_map(self, level: int) -> Floats:
        return self._mosaic.part(self._scores, level)

    def take(self, wanted: Floats) -> Peaks:
        """Those of the `wanted[i]` best peaks of each image i that have not been taken before."""
        pool = np.flatnonzero(self._ranks < PEAKS_PER_CANDIDATE * wanted[self._images])
        self._judge(pool[self._filters[pool] < 0])
        images = self._images[pool]
        fresh = pool[(ranks(self._strengths[pool], images) < wanted[images]) & ~self._taken[pool]]
        self._taken[fresh] = True
        levels, cells = self._levels[fresh], self._cells[fresh]
        places = cells - self._mosaic.origins[levels] + 0.5 + self._mosaic.summits(self._scores, cells)
        return Peaks(levels, CELL * places[:, ::-1], self._filters[fresh])

    def _judge(self, peaks: Integers) -> None:
        width = self._features.shape[1]
        pieces = [peaks[rows] for rows in batches(len(peaks), PEAKS_PER_CALL)]
        flat, offsets = self._features.reshape(-1, 4), self._bank.cells[0] * width + self._bank.cells[1]

        def windows(rows: Integers) -> Floats:
            places = (self._cells[rows] @ (width, 1))[:, None, None] + offsets
            return flat.take(places, axis=0).reshape(len(rows), len(offsets), -1)

        results = self._backend.map(best_parts, map(windows, pieces), self._bank.slices)
        for rows, (strengths, filters) in zip(pieces, results, strict=True):
            self._strengths[rows], self._filters[rows] = strengths, filters


def _seen_cells(level: Level) -> Flags:
    if level.ignore is None:
        return np.ones(cells_for(level.pixels, CELL), bool)
    rows, columns = (np.arange(0, side, CELL) for side in level.ignore.shape)
    return ~np.logical_or.reduceat(np.logical_or.reduceat(level.ignore, rows, axis=0), columns, axis=1)
