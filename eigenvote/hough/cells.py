"""Images as the default forest sees them: pyramids of cells, and windows on them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenvote.backend import Backend
from eigenvote.boxes import centres, sizes
from eigenvote.mosaic import Mosaic, Pair
from eigenvote.threads import host_map
from reference.arrays import Bytes, Floats, Integers
from reference.forest.cells import cell_channels
from reference.forest.records import CELL, CELL_HALO, CELL_PATCH, CellImage, Windows

TILE = 56, 56
HALF_PATCH = CELL_PATCH // 2
CONTEXT = 1
"""Cells around an object whose patches vote too."""
WINDOWS_PER_CALL = 32
_LIFT = np.rint(np.sqrt(255 * np.arange(256))).astype(int).tolist()
"""The square root, which brings out the edges in shadows."""
_BILINEAR = Image.Resampling.BILINEAR


class Picture(NamedTuple):
    grey: Bytes
    """(CELL·h, CELL·w)"""
    colour: Bytes
    """(h, w, 3)"""


class Placement(NamedTuple):
    box: Floats
    """The part of an image that takes the size of the model's window."""
    mirrored: bool = False


def stamp_shape(window: Pair) -> Pair:
    """The odd number of cells, down and across, that vote for an object in a window of (width, height)."""
    rows, columns = (2 * (int(side / CELL / 2 - 0.25) + CONTEXT) + 1 for side in window[::-1])
    return rows, columns


def pyramid(pixels: Bytes, shapes: Sequence[Sequence[int]]) -> list[Picture]:
    """The image with each of these (columns, rows) of cells, largest first."""
    if not shapes:
        return []
    photo = Image.fromarray(pixels)
    grey = _lifted(photo)
    in_pixels = [(CELL * columns, CELL * rows) for columns, rows in shapes]
    # Odd and even levels descend from the photo apart, so that two threads share the work.
    chains = [(grey, in_pixels[::2], "L"), (grey, in_pixels[1::2], "L"), (photo, shapes, "RGB")]
    even, odd, colours = host_map(lambda job: _descend(*job), chains)
    return [Picture((odd if level % 2 else even)[level // 2], colour) for level, colour in enumerate(colours)]


def _lifted(photo: Image.Image) -> Image.Image:
    return photo.convert("L").point(_LIFT)


def _descend(photo: Image.Image, frames: Sequence[Sequence[int]], mode: str) -> list[Bytes]:
    """Each level comes from the smallest picture so far that is large enough for its own blur not to show."""
    made = [photo]
    for width, height in frames:
        source = next((p for p in made[::-1] if 1.6 * width <= p.width <= photo.width), photo)
        made.append(source.resize((width, height), _BILINEAR, reducing_gap=1.5))
    return [np.asarray(level if level.mode == mode else level.convert(mode)) for level in made[1:]]


def tiled(pictures: Sequence[Picture], gap: Pair) -> tuple[Mosaic, Iterator[CellImage]]:
    """The pictures' mosaic and its tiles, each wider by half a patch."""
    halo = CELL * HALF_PATCH + CELL_HALO
    least = -(-2 * halo // CELL)
    shapes = [(len(picture.colour), picture.colour.shape[1]) for picture in pictures]
    mosaic = Mosaic(shapes, TILE, (max(gap[0], least), max(gap[1], least)))
    greys, colours = zip(*pictures, strict=True)
    return mosaic, map(CellImage, mosaic.cut(greys, CELL, halo), mosaic.cut(colours, 1, HALF_PATCH))


def windows_at(channels: Bytes, cells: Integers, low: Integers, high: Integers, shape: Pair) -> Windows:
    """The windows around `cells` of a (H, W, C) image.

    Outside its `low` to `high`, a window's edge repeats.
    """
    places = [
        cells[:, k, None] + np.arange(side + 2 * HALF_PATCH) - side // 2 - HALF_PATCH
        for k, side in enumerate(shape)
    ]
    y, x = (np.clip(place, low[:, k, None], high[:, k, None] - 1) for k, place in enumerate(places))
    down, across = (
        (kept == place)[:, HALF_PATCH:-HALF_PATCH] for kept, place in zip((y, x), places, strict=True)
    )
    flat = channels.reshape(-1, channels.shape[2])
    return Windows(
        flat.take(y[:, :, None] * channels.shape[1] + x[:, None], axis=0), down[:, :, None] & across[:, None]
    )


def cut_windows(jobs: Sequence[tuple[Bytes, Sequence[Placement]]], window: Pair, backend: Backend) -> Windows:
    """Windows at any places and sizes in these images, off the pyramid's grid."""
    shape = stamp_shape(window)
    cuts = chain.from_iterable(host_map(lambda job: _cut_pictures(*job, window), jobs))
    pictures, middles = zip(*cuts, strict=True)
    mosaic, tiles = tiled(pictures, (0, 0))
    inner = np.s_[HALF_PATCH:-HALF_PATCH]
    channels = mosaic.join(
        np.moveaxis(tile[:, inner, inner], 0, -1) for tile in backend.map(cell_channels, tiles)
    )
    return windows_at(
        channels, mosaic.origins + middles, mosaic.origins, mosaic.origins + mosaic.shapes, shape
    )


def _cut_pictures(
    pixels: Bytes, placements: Sequence[Placement], window: Pair
) -> list[tuple[Picture, Integers]]:
    """The cells around each box, as far as they lie on the image, and the (row, column) of the box's own."""
    photos = [Image.fromarray(pixels)]
    greys, cuts = [_lifted(photos[0])], []
    # One more cell gives the outermost patches their true contrast.
    reach = np.array(stamp_shape(window)[::-1]) // 2 + HALF_PATCH + 1
    for box, mirrored in placements:
        cell, middle = CELL * sizes(box) / window, centres(box)
        before, after = (
            np.clip(room // cell, 0, reach).astype(int) for room in (middle, pixels.shape[1::-1] - middle)
        )
        region = np.concatenate([middle - (before + 0.5) * cell, middle + (after + 0.5) * cell])
        region, count = region.clip(0, pixels.shape[1::-1] * 2), before + after + 1
        grey, colour = _resized(greys, region, CELL * count), _resized(photos, region, count).convert("RGB")
        order = -1 if mirrored else 1
        picture = Picture(np.asarray(grey)[:, ::order], np.asarray(colour)[:, ::order])
        cuts.append((picture, np.array([before[1], after[0] if mirrored else before[0]])))
    return cuts


def _resized(octaves: list[Image.Image], region: Floats, size: Integers) -> Image.Image:
    """`region` of `octaves[0]`, from the smallest octave that still has half as many pixels again."""
    octave = max(int(np.log2((sizes(region) / size).min() / 1.5)), 0)
    while len(octaves) <= octave:
        octaves.append(octaves[-1].reduce(2))
    return octaves[octave].resize(size.tolist(), _BILINEAR, tuple((region / 2**octave).tolist()))
