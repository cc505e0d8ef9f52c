"""BING as published: Hu et al., section 2."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenvote.backend import Backend
from eigenvote.boxes import centres, overlaps
from eigenvote.data.examples import Photo
from eigenvote.detections import Detections
from eigenvote.errors import InputError
from eigenvote.model_file import StoredArrays
from eigenvote.objectness.model import COVERED, Objectness
from eigenvote.progress import track
from eigenvote.resampling import resize, to_rgb
from eigenvote.svm import fit_linear
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.objectness import bing
from reference.objectness.records import CELLS, BinaryFilter

SIDES = (16, 32, 64, 128, 256, 512)
LONGEST_SIDE = 640
"""Larger images are shrunk to this, or no window would be large enough for their main objects."""

_BASES = 2
_RADIUS = 2
_WINDOWS_A_SIZE = 130
_NEGATIVES_AN_IMAGE = 100
_LEAST_POSITIVES = 50
_FILTER_COST, _CALIBRATION_COST = 10.0, 100.0
_TILE = 128
_HALO = CELLS + 1


class _Level(NamedTuple):
    """One window size along one axis."""

    side: int
    """The index of the size in SIDES."""
    start: int
    """Where its first window lies in the mosaic's map."""
    windows: int
    cell: float
    """The length of a cell, in the image's pixels."""

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.windows)


class _Mosaic:
    """The image resized once for each window size, so that the window is 8 × 8, and packed in a grid."""

    def __init__(self, pixels: Bytes) -> None:
        self._shrink = min(1.0, LONGEST_SIDE / max(pixels.shape[:2]))
        self.pixels, self._rows = self._stack(to_rgb(pixels), axis=0)
        self.pixels, self._columns = self._stack(self.pixels, axis=1)

    def _stack(self, pixels: Bytes, axis: int) -> tuple[Bytes, list[_Level]]:
        length = pixels.shape[axis]
        seen = length * self._shrink
        parts, levels, start = [], [], 0
        for index, side in enumerate(SIDES):
            cells = max(CELLS, round(CELLS * seen / side))
            part = resize(pixels, *((pixels.shape[1], cells) if axis == 0 else (cells, len(pixels))))
            # A repeated edge gives the outermost cells their gradients, and parts the levels.
            parts.append(part.take(np.arange(-1, cells + 1), axis, mode="clip"))
            levels.append(_Level(index, start, cells - CELLS + 1, length / cells))
            start += cells + 2
            if side >= seen:
                break
        return np.concatenate(parts, axis), levels

    def sizes(self) -> Iterator[tuple[_Level, _Level]]:
        return product(self._rows, self._columns)

    def scores(self, binary: BinaryFilter, backend: Backend) -> Floats:
        """The score of every window. Tiles of one shape keep JAX from compiling for each image size."""
        down, across = (-(-(length - _HALO) // _TILE) for length in self.pixels.shape[:2])
        padded = np.zeros((down * _TILE + _HALO, across * _TILE + _HALO, 3), np.uint8)
        padded[: len(self.pixels), : self.pixels.shape[1]] = self.pixels
        tiles = (
            padded[y * _TILE : (y + 1) * _TILE + _HALO, x * _TILE : (x + 1) * _TILE + _HALO]
            for y, x in np.ndindex(down, across)
        )
        maps = np.array(list(backend.map(bing.score_tile, tiles, binary)))
        return maps.reshape(down, across, _TILE, _TILE).swapaxes(1, 2).reshape(down * _TILE, -1)


def _boxes(places: Integers, row: _Level, column: _Level) -> Floats:
    return np.hstack([places, places + CELLS]) * np.tile([column.cell, row.cell], 2)


def _candidates(
    pixels: Bytes, binary: BinaryFilter, used: Flags, backend: Backend
) -> tuple[Floats, Floats, Integers]:
    """The boxes that survive suppression, their scores S, and their sizes as flat indices of `used`."""
    mosaic = _Mosaic(pixels)
    everywhere = mosaic.scores(binary, backend)
    boxes: list[Floats] = [np.empty((0, 4))]
    scores: list[Floats] = [np.empty(0)]
    sizes = []
    for row, column in mosaic.sizes():
        if used[row.side, column.side]:
            level = everywhere[row.span, column.span]
            places = bing.suppress_neighbours(level, _RADIUS, _WINDOWS_A_SIZE)
            boxes.append(_boxes(places, row, column))
            scores.append(level[places[:, 1], places[:, 0]])
            sizes += [row.side * len(SIDES) + column.side] * len(places)
    return np.concatenate(boxes), np.concatenate(scores), np.array(sizes, np.intp)


def _labels(boxes: Floats, photo: Photo) -> tuple[Flags, Flags]:
    """Which boxes are objects, and which are background."""
    on_object, on_ignored = (
        overlaps(boxes, truth).max(axis=1, initial=0) >= COVERED for truth in (photo.boxes, photo.ignored)
    )
    return on_object, ~on_object & ~on_ignored


def _fit_filter(photos: Sequence[Photo], rng: np.random.Generator) -> tuple[Floats, Flags]:
    """Stage I: ω, and the sizes that have enough positives."""
    positives, negatives = [], []
    counts = np.zeros((len(SIDES), len(SIDES)), int)
    for photo in track(photos, "Sampling windows"):
        mosaic = _Mosaic(photo.load())
        features = sliding_window_view(bing.normed_gradients(mosaic.pixels), (CELLS, CELLS))
        sizes = list(mosaic.sizes())
        shares = rng.multinomial(_NEGATIVES_AN_IMAGE, np.full(len(sizes), 1 / len(sizes)))
        for (row, column), share in zip(sizes, shares, strict=True):
            level, ends = features[row.span, column.span], np.array([column.windows, row.windows])
            corners = centres(photo.boxes) / [column.cell, row.cell] - CELLS / 2
            nearest = np.clip(corners.round().astype(int), 0, ends - 1)
            x, y = nearest[_labels(_boxes(nearest, row, column), photo)[0]].T
            positives += [level[y, x], level[y, x, :, ::-1]]
            counts[row.side, column.side] += len(x)
            drawn = rng.integers(ends, size=(share, 2))
            x, y = drawn[_labels(_boxes(drawn, row, column), photo)[1]].T
            negatives.append(level[y, x])
    if not counts.any():
        raise InputError(
            f"no box fits one of BING's windows, which are {SIDES[0]} to {SIDES[-1]} pixels a side. "
            "Label larger objects, or use the default preset."
        )
    windows = np.concatenate(positives + negatives).reshape(-1, CELLS**2) / 255
    fitted = fit_linear(windows, np.arange(len(windows)) < 2 * counts.sum(), _FILTER_COST)
    # The published count is meant for thousands of objects; a small set would keep no size by it.
    least = min(_LEAST_POSITIVES, counts.sum() // 200)
    return (fitted.weights.reshape(CELLS, CELLS) / 255).astype(np.float32), counts > least


class PaperObjectness(Objectness):
    preset = "paper"

    def __init__(self, stored: StoredArrays) -> None:
        super().__init__(stored)
        self.filter = stored.take("filter", np.float32, CELLS, CELLS)
        self._used = stored.take("used", np.bool_, len(SIDES), len(SIDES))
        self._slopes = stored.take("slopes", np.float32, len(SIDES) ** 2)
        self._offsets = stored.take("offsets", np.float32, len(SIDES) ** 2)
        stored.require(self._used.any(), "it uses no window size")
        stored.require(np.abs(self.filter).max() < 1e6, "a weight is too large")
        self._binary = bing.binarise_filter(self.filter, _BASES)

    @classmethod
    def fit(cls, photos: Sequence[Photo], rng: np.random.Generator, backend: Backend) -> Self:
        omega, used = _fit_filter(photos, rng)
        binary, samples = bing.binarise_filter(omega, _BASES), []
        for photo in track(photos, "Calibrating sizes"):
            boxes, scores, sizes = _candidates(photo.load(), binary, used, backend)
            on_object, background = _labels(boxes, photo)
            samples.append([column[on_object | background] for column in (scores, sizes, on_object)])
        scores, sizes, on_object = map(np.concatenate, zip(*samples, strict=True))
        slopes, offsets = np.zeros((2, used.size), np.float32)
        for size in np.flatnonzero(used):
            fitted = fit_linear(scores[sizes == size, None], on_object[sizes == size], _CALIBRATION_COST)
            slopes[size], offsets[size] = fitted.weights[0], fitted.bias
        arrays = {"filter": omega, "used": used, "slopes": slopes, "offsets": offsets}
        return cls(StoredArrays("training", arrays))

    def propose(self, pixels: Bytes, count: int, backend: Backend) -> Detections:
        boxes, scores, sizes = _candidates(pixels, self._binary, self._used, backend)
        objectness = bing.calibrate(scores, self._slopes[sizes], self._offsets[sizes])
        best = np.argsort(-objectness, kind="stable")[:count]
        # Rounding can carry the last edge a hair past the frame.
        return Detections(np.minimum(boxes[best], np.tile(pixels.shape[1::-1], 2)), objectness[best])
