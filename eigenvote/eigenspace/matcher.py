"""The default eigenspace search: cheap candidates everywhere, then robust fits at those only."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenvote.backend import Backend
from eigenvote.eigenspace.views import prepare_banks, turn
from eigenvote.mosaic import Mosaic, cells_for
from eigenvote.resampling import to_grey
from eigenvote.rows import batches, select
from eigenvote.search import Range
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.matching.candidates import coarse_scores
from reference.matching.fitting import fit_candidates
from reference.matching.records import CELL, MISSING, Banks, Candidates, CoarseTile, Guess, Match, Views

BATCH = 12
TURN_STEP, GROWTH_STEP = 5.2, 3.5
"""How far, in pixels, the object's rim moves between two angles or two scales that are tried."""
DENSITY, POSE_GROWTH = 1.2, 0.55
"""Candidates for each window-sized area of the image, times the number of poses to this power."""
SURVIVORS = 0.3
"""After its first steps, this share of the candidates goes on, whatever they score."""
VISIBLE_WEIGHT = 0.45
FIRST_STEPS, LAST_STEPS = 2, 2


@dataclass(frozen=True, eq=False)
class Level:
    """An image, resized so that objects of one scale have the size of the window."""

    image: int
    pixels: Bytes
    ignore: Flags | None
    zoom: Floats
    """(2,): across and down."""


@dataclass(frozen=True, eq=False)
class Matches:
    levels: Integers
    corners: Integers
    """(n, 2): where each patch starts in its level."""
    guesses: Guess
    scores: Floats
    visible: Floats

    def __getitem__(self, rows: Any) -> "Matches":
        guesses = select(self.guesses, rows)
        return Matches(self.levels[rows], self.corners[rows], guesses, self.scores[rows], self.visible[rows])


def visible_pixels(confidence: Floats) -> Flags:
    return confidence > VISIBLE_WEIGHT


class Matcher:
    def __init__(
        self, views: Views, originals: int, whitener: Floats, components: int, backend: Backend
    ) -> None:
        """The first pass tries the first `originals` of the views.

        It is too coarse to need those in between.
        """
        self.views, self._backend, self._held = views, backend, backend.hold(views)
        self._originals = originals
        height, width = views.inside.shape[1:]
        y, x = np.nonzero(views.inside.any(axis=0))
        self._radius = max(float(np.quantile(np.hypot(x - width / 2, y - height / 2), 0.95)), 4)
        self._area = height * width
        self._side = 2 * math.ceil(0.55 * math.hypot(height, width) + 4)
        self._banks = lru_cache(2)(
            lambda angles: backend.hold(
                prepare_banks(views.edges[:originals], whitener, self.angle_steps(angles), components)
            )
        )

    def angle_steps(self, angles: Range) -> Floats:
        low, high = angles[0], min(angles[1], angles[0] + 360)
        count = max(math.ceil(math.radians(high - low) * self._radius / TURN_STEP), 1)
        return low + (high - low) * _middles(count)

    def scale_steps(self, scales: Range) -> Floats:
        count = max(math.ceil(math.log(scales[1] / scales[0]) * self._radius / GROWTH_STEP), 1)
        return scales[0] * (scales[1] / scales[0]) ** _middles(count)

    def coarse_map(self, levels: Sequence[Level], angles: Range) -> tuple[Mosaic, Floats, Integers]:
        banks: Banks = self._banks(angles)
        rows, columns = banks.eigenimages.shape[-2:]
        tile = banks.spectra.shape[-2] - rows + 1, 2 * banks.spectra.shape[-1] - 2 - columns + 1
        halo = rows // 2, columns // 2
        mosaic = Mosaic(
            [cells_for(level.pixels, CELL) for level in levels], tile, (max(halo[0], 1), max(halo[1], 1))
        )
        greys = mosaic.cut(
            [to_grey(level.pixels) for level in levels], CELL, (CELL * halo[0] + 1, CELL * halo[1] + 1), 1
        )
        seen = mosaic.cut([_seen_cells(level) for level in levels], 1, halo, 0)
        results = self._backend.map(coarse_scores, map(CoarseTile, greys, seen), banks, self._held.softness)
        scores, which = zip(*results, strict=True)
        return mosaic, mosaic.join(scores), mosaic.join(which)

    def search(self, levels: Sequence[Level], scales: Range, angles: Range, promising: float) -> Matches:
        """The fitted candidates of all the images that `levels` come from.

        A candidate that scores `promising` after its first steps is fitted to the end, and earns its image
        more candidates. So a crowded tray is searched to its last part, and an empty scene is left early.
        """
        scaled, turned = scales[0] < scales[1], angles[0] < angles[1]
        prior = self.prior(scaled, turned)
        patches = [self.patches_of(level) for level in levels]
        images = np.array([level.image for level in levels])
        candidates, strengths = self._candidates(levels, angles)
        image = images[candidates.levels]
        rank, quota = _ranks(strengths, image), self._quotas(levels, angles)
        tried = np.zeros(len(image), bool)
        while (fresh := np.flatnonzero(~tried & (rank < _whole_batches(quota)[image]))).size:
            self._refit(candidates, fresh, patches, prior, FIRST_STEPS)
            tried[fresh] = True
            quota = np.maximum(quota, 3 * np.bincount(image, candidates.scores >= promising, len(quota)))
        matches, image = candidates[tried], image[tried]
        if not (scaled or turned):
            # With only the place to correct, the first steps are enough.
            return matches
        best = _ranks(matches.scores, image) < _whole_batches(SURVIVORS * quota)[image]
        self._refit(matches, np.flatnonzero(best | (matches.scores >= promising)), patches, prior, LAST_STEPS)
        return matches

    def prior(self, scaled: bool, turned: bool) -> Floats:
        """The inverse variances of the coordinates c.

        Neighbouring pixels are not independent, hence the factor.
        """
        spreads = [2, 2, 0.08 if scaled else 0.02, 0.1 if turned else 0.02, 0.05, 0.05, 0.3, 30, 0.5, 0.5]
        return (4.0 / np.square(spreads)).astype(np.float32)

    def patches_of(self, level: Level) -> Integers:
        """A view of (H, W, C, side, side): the patch centred on each pixel's top-left corner."""
        height, width = level.pixels.shape[:2]
        half = self._side // 2
        padded = np.full((self.views.images.shape[1], height + 2 * half, width + 2 * half), MISSING, np.uint8)
        inner = padded[:, half:-half, half:-half]
        np.maximum(np.moveaxis(np.atleast_3d(level.pixels), -1, 0), MISSING + 1, out=inner)
        if level.ignore is not None:
            inner[:, level.ignore] = MISSING
        return sliding_window_view(padded, (len(padded), self._side, self._side))[0]

    def placed(
        self, level: Integers, centres: Floats, frames: Integers, linear: Floats, view: Integers
    ) -> Matches:
        """Unfitted matches. `centres` are in pixels of their levels, whose sizes are `frames`."""
        corners = np.rint(centres).clip(0, frames).astype(int)
        shifts = centres - corners + self._side // 2 - 0.5
        pose = np.concatenate([linear, shifts[..., None]], axis=-1).astype(np.float32)
        guesses = Guess(pose, view.astype(np.int32), np.zeros((len(pose), 2), np.float32))
        return Matches(level, corners, guesses, np.zeros(len(pose)), np.zeros(len(pose)))

    def centres(self, matches: Matches) -> Floats:
        return matches.corners + matches.guesses.pose[..., 2] - self._side // 2 + 0.5

    def fits(
        self, matches: Matches, patches: Sequence[Integers], prior: Floats, steps: int
    ) -> Iterator[Match]:
        """The kernel's results, a batch at a time. The last batch is filled up with repeats."""
        places = np.column_stack([matches.levels, matches.corners]).tolist()

        def batch(rows: Integers) -> Candidates:
            cut = np.array([patches[level][y, x] for level, x, y in map(places.__getitem__, rows)])
            return Candidates(cut, select(matches.guesses, rows))

        return self._backend.map(
            fit_candidates, map(batch, batches(len(places), BATCH)), self._held, prior, np.int32(steps)
        )

    def _refit(
        self, matches: Matches, rows: Integers, patches: Sequence[Integers], prior: Floats, steps: int
    ) -> None:
        for start, match in zip(
            range(0, len(rows), BATCH), self.fits(matches[rows], patches, prior, steps), strict=True
        ):
            inside = self.views.inside[match.guess.view]
            visible = (visible_pixels(match.confidence) * inside).sum(axis=(1, 2)) / inside.sum(axis=(1, 2))
            own = rows[start : start + BATCH]
            columns = *matches.guesses, matches.scores, matches.visible
            for column, values in zip(columns, (*match.guess, match.score, visible), strict=True):
                column[own] = values[: len(own)]

    def _candidates(self, levels: Sequence[Level], angles: Range) -> tuple[Matches, Floats]:
        """Every peak of the first pass, and its height."""
        mosaic, scores, which = self.coarse_map(levels, angles)
        # Rounding in the transforms leaves tiny peaks on a blank image.
        level, cells = mosaic.peaks(scores, 1e-3)
        frames = np.array([entry.pixels.shape[1::-1] for entry in levels])
        centres = CELL * (cells - mosaic.origins[level] + 0.5 + mosaic.summits(scores, cells))[:, ::-1]
        angle, view = np.divmod(which[*cells.T], self._originals)
        linear = turn(self.angle_steps(angles))[angle]
        return self.placed(level, centres, frames[level], linear, view), scores[*cells.T]

    def _quotas(self, levels: Sequence[Level], angles: Range) -> Floats:
        """How many candidates each image starts with.

        With more poses, more false peaks outrank a hidden object.
        """
        images = [level.image for level in levels]
        room = np.zeros(max(images) + 1)
        np.maximum.at(room, images, [math.prod(level.pixels.shape[:2]) / self._area for level in levels])
        return DENSITY * room * (len(self.angle_steps(angles)) * np.bincount(images)) ** POSE_GROWTH


def _middles(count: int) -> Floats:
    """Of `count` equal parts of 0 to 1."""
    return (np.arange(count) + 0.5) / count


def _whole_batches(counts: Floats) -> Floats:
    return BATCH * np.maximum(np.round(counts / BATCH), 1)


def _ranks(scores: Floats, groups: Integers) -> Integers:
    """Each score's place in its group, from 0 for the best."""
    order, counts = np.lexsort((-scores, groups)), np.bincount(groups)
    ranks = np.empty(len(scores), int)
    ranks[order] = np.arange(len(scores)) - (counts.cumsum() - counts)[groups[order]]
    return ranks


def _seen_cells(level: Level) -> Flags:
    if level.ignore is None:
        return np.ones(cells_for(level.pixels, CELL), bool)
    rows, columns = (np.arange(0, side, CELL) for side in level.ignore.shape)
    return ~np.logical_or.reduceat(np.logical_or.reduceat(level.ignore, rows, axis=0), columns, axis=1)
