"""Images as the default forest sees them: pyramid levels and training windows, in cells of channels."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenvote.backend import Backend
from eigenvote.boxes import around, centres, sizes
from eigenvote.mosaic import Mosaic, Pair
from eigenvote.windows import cut
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.forest.cells import cell_channels
from reference.forest.descent import descend_image
from reference.forest.records import CELL, CELL_HALO, CELL_PATCH, CellImage, Trees

TILE = eval(os.environ.get("TILE", "(56, 56)"))
HALF_PATCH = CELL_PATCH // 2
CONTEXT = 1
"""Cells around an object whose patches vote too."""
WINDOWS_PER_CALL = 128
_LIFT = np.rint(np.sqrt(255 * np.arange(256))).astype(int).tolist()
"""The square root, which brings out the edges in shadows."""


class Picture(NamedTuple):
    grey: Bytes
    """(CELL·h, CELL·w)"""
    colour: Bytes
    """(h, w, 3)"""


class Placement(NamedTuple):
    """Where a window lies in an image."""

    pixels: Bytes
    box: Floats
    """The part that takes the size of the model's window."""
    mirrored: bool = False


class Windows(NamedTuple):
    channels: Bytes
    """(n, C, H + 4, W + 4): all that the patches of each window read."""
    present: Flags
    """(n, H, W): the patches that lie on the image."""


def stamp_shape(window: Pair) -> Pair:
    """The odd number of cells, down and across, that vote for an object in a window of (width, height)."""
    rows, columns = (2 * (round(side / CELL / 2 - 0.5) + CONTEXT) + 1 for side in window[::-1])
    return rows, columns


def pyramid(pixels: Bytes, shapes: Sequence[Sequence[int]]) -> list[Picture]:
    """The image with each of these (columns, rows) of cells, largest first."""
    photo = Image.fromarray(pixels)
    greys, colours = [photo.convert("L").point(_LIFT)], [photo]
    return [
        Picture(
            _next_level(greys, CELL * columns, CELL * rows, "L"), _next_level(colours, columns, rows, "RGB")
        )
        for columns, rows in shapes
    ]


def _next_level(larger: list[Image.Image], width: int, height: int, mode: str) -> Bytes:
    """Resize the smallest picture so far that is large enough for its own blur not to show."""
    source = next((picture for picture in larger[::-1] if picture.width >= 1.6 * width), larger[0])
    larger.append(source.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2.0))
    return np.asarray(larger[-1] if larger[-1].mode == mode else larger[-1].convert(mode))


def tiled(pictures: Sequence[Picture], gap: Pair) -> tuple[Mosaic, Iterator[CellImage]]:
    """The pictures' mosaic and its tiles, each wider by half a patch."""
    halo = CELL * HALF_PATCH + CELL_HALO
    least = -(-2 * halo // CELL)
    shapes = [(len(picture.colour), picture.colour.shape[1]) for picture in pictures]
    mosaic = Mosaic(shapes, TILE, (max(gap[0], least), max(gap[1], least)))
    greys, colours = zip(*pictures, strict=True)
    return mosaic, map(CellImage, mosaic.cut(greys, CELL, halo), mosaic.cut(colours, 1, HALF_PATCH))


def cut_windows(placements: Sequence[Placement], window: Pair, backend: Backend) -> Windows:
    rows, columns = stamp_shape(window)
    # One more cell gives the outermost patches their true contrast.
    margin = HALF_PATCH + 1
    shape = columns + 2 * margin, rows + 2 * margin
    pictures, present = [], []
    for pixels, box, mirrored in placements:
        cell, order = CELL * sizes(box) / window, -1 if mirrored else 1
        crop = cut(pixels, around(centres(box), cell * shape), CELL * shape[0], CELL * shape[1])
        pictures += pyramid(crop[:, ::order], [shape])
        x, y = (centres(box)[k] + cell[k] * (np.arange(n) - n // 2) for k, n in enumerate((columns, rows)))
        present.append(np.outer((y >= 0) & (y < len(pixels)), (x >= 0) & (x < pixels.shape[1]))[:, ::order])
    mosaic, tiles = tiled(pictures, (0, 0))
    inner = np.s_[HALF_PATCH:-HALF_PATCH]
    channels = mosaic.join(
        np.moveaxis(tile[:, inner, inner], 0, -1) for tile in backend.map(cell_channels, tiles)
    )
    cells = [np.moveaxis(mosaic.part(channels, index)[1:-1, 1:-1], -1, 0) for index in range(len(pictures))]
    return Windows(np.array(cells), np.array(present))


def window_leaves(windows: Windows, trees: Trees, backend: Backend) -> Integers:
    """(n, T, H, W). The windows go through the trees stacked into tall images."""
    count, channels, rows, columns = windows.channels.shape
    filled = np.resize(
        windows.channels, (-(-count // WINDOWS_PER_CALL), WINDOWS_PER_CALL, channels, rows, columns)
    )
    strips = filled.swapaxes(1, 2).reshape(len(filled), channels, -1, columns)
    strips = np.pad(strips, ((0, 0), (0, 0), (0, CELL_PATCH - 1), (0, 0)))
    leaves = np.concatenate(
        list(backend.map(descend_image, strips, trees, patch=CELL_PATCH, stride=1)), axis=1
    )
    leaves = leaves.reshape(len(leaves), -1, rows, leaves.shape[-1])[:, :count, : 1 - CELL_PATCH]
    return np.ascontiguousarray(leaves.swapaxes(0, 1))


def window_levels(windows: Windows, neutral: Bytes) -> Floats:
    """(n, H·W·C): the channels of each patch's middle cell, above neutral; 0 off the image."""
    middles = np.moveaxis(windows.channels[:, :, HALF_PATCH:-HALF_PATCH, HALF_PATCH:-HALF_PATCH], 1, -1)
    return ((middles.astype(np.float32) - neutral) * windows.present[..., None]).reshape(len(middles), -1)
