"""The default objectness: a linear filter on four gradient channels, and a prior on size and place."""

from collections.abc import Sequence
from functools import cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenvote.backend import Backend
from eigenvote.boxes import overlaps
from eigenvote.data.examples import Photo
from eigenvote.detections import Detections
from eigenvote.errors import InputError
from eigenvote.model_file import StoredArrays
from eigenvote.objectness.lattice import lattice, thumbnail, window_boxes
from eigenvote.objectness.model import COVERED, Objectness
from eigenvote.progress import track
from eigenvote.svm import fit_linear, logistic
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.objectness import sharp
from reference.objectness.records import CELLS, CHANNELS, GAIN_UNIT, Lattice, Scorer, Spread

CANDIDATES = 2048
SPREAD = Spread(off_peak=4.0, free_overlap=0.2, linear=3.0, quadratic=18.0)

_NEAR_BEST = 0.85
_NEGATIVES = 90_000
_FILTER_COST, _CALIBRATION_COST = 0.3, 1.0
_PRIOR_GAIN = 3
"""Scales the prior's terms up in stage I, so that they are penalised less than the filter."""


@cache
def _axis_terms() -> tuple[Floats, Floats]:
    """Terms in a window's size and place, down and across. Those across do not tell left from right."""
    low, high = lattice().spans.T.astype(float)
    one, size, place = np.ones_like(low), 1 + np.log(high - low) / 1.5, low + high - 1
    either = [one, size, size**2, place**2, size * place**2]
    down = [*either, size**3, place, size * place, low == 0, high == 1]
    return np.column_stack(down), np.column_stack([*either, 1.0 * (low == 0) + (high == 1)])


def _negative_odds() -> Floats:
    """(n, n): the chance of drawing each window. Large windows are few, so they are drawn more often."""
    lengths = np.diff(lattice().spans)[:, 0].astype(float) ** 0.75
    return np.outer(lengths, lengths) / lengths.sum() ** 2


def _draw_windows(
    objects: Floats, ignored: Floats, quota: int, rng: np.random.Generator
) -> tuple[Integers, Flags]:
    """The windows that fit an object nearly as well as any does, and some background; which are which."""
    windows, fitting = window_boxes(), [np.empty(0, np.intp)]
    for box in rng.permutation(objects)[:quota]:
        fit = overlaps(box[None], windows)[0]
        fitting.append(np.flatnonzero(fit >= max(COVERED, _NEAR_BEST * fit.max())))
    positives = rng.permutation(np.concatenate(fitting))[:quota]
    drawn = rng.choice(len(windows), quota, p=_negative_odds().ravel())
    negatives = drawn[(overlaps(windows[drawn], np.vstack([objects, ignored])) < COVERED).all(axis=1)]
    chosen = np.concatenate([positives, negatives])
    return chosen, np.arange(len(chosen)) < len(positives)


def _symmetric(windows: Floats) -> Floats:
    """The mean of each window's gradients and its mirror image's, so that the filter is symmetric too."""
    mirrored = windows[..., ::-1].copy()
    # The coarse gradients lie between cells one way, and in cells the other way, where the eighth is spare.
    mirrored[:, 1] = np.roll(mirrored[:, 1], -1, axis=-1)
    mean = (windows + mirrored) / 2
    mean[:, 0, -1, :] = mean[:, 1, :, -1] = 0
    return mean


def _sample(
    photos: Sequence[Photo], rng: np.random.Generator, backend: Backend
) -> tuple[Floats, Integers, Integers, Flags]:
    """The gradients of the training windows, their places down and across, and which are objects."""
    quota, samples = int(np.clip(_NEGATIVES // len(photos), 8, 300)), []
    resampling, starts, _ = lattice()
    for photo in track(photos, "Sampling windows"):
        pixels = photo.load()
        frame = np.tile(pixels.shape[1::-1], 2)
        chosen, positive = _draw_windows(photo.boxes / frame, photo.ignored / frame, quota, rng)
        down, across = np.divmod(chosen, len(starts))
        channels = backend.run(sharp.gradient_channels, thumbnail(pixels), resampling)
        windows = sliding_window_view(channels, (CHANNELS, CELLS, CELLS))[0, starts[down], starts[across]]
        samples.append((_symmetric(windows).reshape(-1, CHANNELS * CELLS**2), down, across, positive))
    gradients, down, across, positive = map(np.concatenate, zip(*samples, strict=True))
    return gradients, down, across, positive


class DefaultObjectness(Objectness):
    preset = "default"

    def __init__(self, stored: StoredArrays) -> None:
        super().__init__(stored)
        down, across = _axis_terms()
        self.filter = stored.take("filter", np.float32, CHANNELS, CELLS, CELLS)
        slope = stored.take("slope", np.float32, 3)
        prior = stored.take("prior", np.float32, down.shape[1], across.shape[1])
        stored.require(
            max(np.abs(a).max() for a in (self.filter, slope, prior)) < 1e6, "a weight is too large"
        )
        slopes = slope[0] + slope[1] * down[:, 1:2] + slope[2] * across[:, 1]
        # The fit saw background in proportion to the odds of drawing it; their logarithm undoes that.
        offsets = down @ prior @ across.T + np.log(_negative_odds())
        self.scorer = Scorer(self.filter, slopes.astype(np.float32), offsets.astype(np.float32))
        self._held: dict[str, tuple[Lattice, Scorer, Spread]] = {}

    @classmethod
    def fit(cls, photos: Sequence[Photo], rng: np.random.Generator, backend: Backend) -> Self:
        gradients, rows, columns, positive = _sample(photos, rng, backend)
        if not positive.any():
            raise InputError(
                "no box fits a window: the smallest is a sixteenth of the image's width and height. "
                "Cut the images into smaller ones."
            )
        down, across = _axis_terms()[0][rows], _axis_terms()[1][columns]
        terms = (down[:, :, None] * across[:, None, :]).reshape(len(rows), -1)

        # Stage I sees the prior's terms too, so that the filter learns only what they cannot tell.
        first = fit_linear(np.hstack([gradients, _PRIOR_GAIN * terms]), positive, _FILTER_COST, logistic)
        omega = first.weights[: gradients.shape[1]]
        scores = gradients @ omega
        sized = np.column_stack([scores, scores * down[:, 1], scores * across[:, 1]])
        second = fit_linear(np.hstack([sized, terms]), positive, _CALIBRATION_COST, logistic)
        slope, prior = np.split(second.weights, [sized.shape[1]])
        prior[0] += second.bias
        arrays = {
            "filter": omega.reshape(CHANNELS, CELLS, CELLS),
            "slope": slope,
            "prior": prior.reshape(down.shape[1], -1),
        }
        return cls(StoredArrays("training", {name: a.astype(np.float32) for name, a in arrays.items()}))

    def propose(self, pixels: Bytes, count: int, backend: Backend) -> Detections:
        if backend.name not in self._held:
            self._held[backend.name] = backend.hold((lattice(), self.scorer, SPREAD))
        count, held = min(count, CANDIDATES), self._held[backend.name]
        boxes, gains = backend.run(
            sharp.propose_windows, thumbnail(pixels), *held, count, candidates=CANDIDATES
        )
        return Detections(boxes[:count] * np.tile(pixels.shape[1::-1], 2), gains[:count] / GAIN_UNIT)
