"""The default eigenspace search: cheap candidates everywhere, then robust fits at those only."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenvote.backend import Backend
from eigenvote.eigenspace.banks import Bank, prepare_bank
from eigenvote.eigenspace.first_pass import FirstPass, Level, Peaks
from eigenvote.eigenspace.views import turn
from eigenvote.resampling import resize, to_grey
from eigenvote.rows import batches, joined, ranks, select
from eigenvote.search import Range
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.matching.fitting import fit_candidates
from reference.matching.records import MISSING, Candidates, Guess, Match, Views

BATCH = 10
TURN_STEP, GROWTH_STEP = 5.6, 3.5
"""How far, in pixels, the object's rim moves between two angles or two scales that are tried."""
DENSITY, POSE_GROWTH = 0.6, 0.62
"""Candidates for each window-sized area of the image, times the number of poses to this power."""
SPARE = 6
"""More for each image, since the objects themselves and their look-alikes take the first places."""
SURVIVORS = 0.3
"""After its first steps, this share of the candidates goes on, whatever they score."""
CANDIDATES_PER_FIND = 3
VISIBLE_WEIGHT = 0.45
FIRST_STEPS, LAST_STEPS = 2, 2
ONLY_STEPS = 3
"""At one scale and angle, candidates are few and are fitted at one go. The third step settles a new view."""


class Matches(NamedTuple):
    levels: Integers
    corners: Integers
    """(n, 2): where each patch starts in its level."""
    poses: Floats
    views: Integers
    lights: Floats
    scores: Floats
    visible: Floats

    @property
    def guesses(self) -> Guess:
        return Guess(self.poses, self.views, self.lights)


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
        self._originals, self._inside = originals, views.inside > 0
        self._areas = self._inside.sum(axis=(1, 2))
        height, width = views.inside.shape[1:]
        y, x = np.nonzero(views.inside.any(axis=0))
        self._radius = max(float(np.quantile(np.hypot(x - width / 2, y - height / 2), 0.95)), 4)
        self._window_area = height * width
        self._side = 2 * math.ceil(0.55 * math.hypot(height, width) + 4)

        @lru_cache(2)
        def bank(angles: Range) -> Bank:
            return prepare_bank(
                views.edges[:originals], whitener, self.angle_steps(angles), components, backend
            )

        self._bank = bank

    def angle_steps(self, angles: Range) -> Floats:
        low, high = angles[0], min(angles[1], angles[0] + 360)
        count = max(math.ceil(math.radians(high - low) * self._radius / TURN_STEP), 1)
        return low + (high - low) * _middles(count)

    def scale_steps(self, scales: Range) -> Floats:
        count = max(math.ceil(math.log(scales[1] / scales[0]) * self._radius / GROWTH_STEP), 1)
        return scales[0] * (scales[1] / scales[0]) ** _middles(count)

    def levels(self, image: int, pixels: Bytes, frames: Integers, ignore: Flags | None = None) -> list[Level]:
        """The image of this number at each (width, height) in `frames`."""
        if self.views.images.shape[1] == 1:
            pixels = to_grey(pixels)
        levels = []
        for frame in frames:
            hidden = None if ignore is None else resize(ignore * np.uint8(255), *frame) > 0
            levels.append(Level(image, resize(pixels, *frame), hidden, frame / pixels.shape[1::-1]))
        return levels

    def first_pass(self, levels: Sequence[Level], angles: Range) -> FirstPass:
        return FirstPass(levels, self._bank(angles), self._held.softness, self._backend)

    def search(self, levels: Sequence[Level], scales: Range, angles: Range, promising: float) -> Matches:
        """The fitted candidates of all the images that `levels` come from.

        A candidate that scores `promising` after its first steps is fitted to the end, and earns its image
        more candidates. So a crowded tray is searched to its last part, and an empty scene is left early.
        """
        scaled, turned = scales[0] < scales[1], angles[0] < angles[1]
        patches = [self.patches_of(level) for level in levels]
        refit = partial(self._refit, patches=patches, prior=self.prior(scaled, turned))
        images, quotas = np.array([level.image for level in levels]), self._quotas(levels, angles)
        steps = FIRST_STEPS if scaled or turned or self._originals == 1 else ONLY_STEPS
        peaks, rounds = self.first_pass(levels, angles), []
        while True:
            wanted = _whole_batches(quotas)
            starts = self._started(peaks.take(wanted), levels, angles)
            rounds.append(refit(starts, steps))
            matches = joined(rounds)
            finds = np.bincount(images[matches.levels], matches.scores >= promising, len(quotas))
            quotas = np.maximum(quotas, CANDIDATES_PER_FIND * finds)
            if (_whole_batches(quotas) == wanted).all():
                break
        if not (scaled or turned):
            return matches
        image = images[matches.levels]
        best = ranks(matches.scores, image) < _whole_batches(SURVIVORS * quotas)[image]
        best |= matches.scores >= promising
        return joined([select(matches, ~best), refit(select(matches, best), LAST_STEPS)])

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
        light = np.zeros((len(pose), 2), np.float32)
        return Matches(level, corners, pose, view.astype(np.int32), light, *np.zeros((2, len(pose))))

    def centres(self, matches: Matches) -> Floats:
        return matches.corners + matches.poses[..., 2] - self._side // 2 + 0.5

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

    def _started(self, peaks: Peaks, levels: Sequence[Level], angles: Range) -> Matches:
        frames = np.array([level.pixels.shape[1::-1] for level in levels])[peaks.levels]
        angle, view = np.divmod(peaks.filters, self._originals)
        return self.placed(peaks.levels, peaks.centres, frames, turn(self.angle_steps(angles)[angle]), view)

    def _refit(self, matches: Matches, steps: int, patches: Sequence[Integers], prior: Floats) -> Matches:
        def summary(match: Match) -> tuple[np.ndarray, ...]:
            inside = self._inside[match.guess.view]
            visible = list(map(np.count_nonzero, visible_pixels(match.confidence) & inside))
            return *match.guess, match.score, visible / self._areas[match.guess.view]

        if not (count := len(matches.scores)):
            return matches
        columns = zip(*map(summary, self.fits(matches, patches, prior, steps)), strict=True)
        return Matches(matches.levels, matches.corners, *(np.concatenate(parts)[:count] for parts in columns))

    def _quotas(self, levels: Sequence[Level], angles: Range) -> Floats:
        """How many candidates each image starts with.

        With more poses, more false peaks outrank a hidden object.
        """
        images = [level.image for level in levels]
        room = np.zeros(max(images) + 1)
        np.maximum.at(
            room, images, [math.prod(level.pixels.shape[:2]) / self._window_area for level in levels]
        )
        # A template's fellows score too low to earn their image more candidates, so it starts with more.
        density = DENSITY * (1 + 5 * float(self.views.kinship))
        return SPARE + density * room * (len(self.angle_steps(angles)) * np.bincount(images)) ** POSE_GROWTH


def _middles(count: int) -> Floats:
    """Of `count` equal parts of 0 to 1."""
    return (np.arange(count) + 0.5) / count


def _whole_batches(counts: Floats) -> Floats:
    return BATCH * np.maximum(np.round(counts / BATCH), 1)
