"""Pictures of any sizes, packed side by side and cut into tiles of one size.

Kernels see only tiles, so they compile once, whatever the images and pyramids are. Positions and shapes here
are (row, column) in cells; a cell is `resolution` pixels wide.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from reference.arrays import Flags, Floats, Integers

Pair = tuple[int, int]


class Mosaic:
    def __init__(self, shapes: Sequence[Pair], tile: Pair, gap: Pair) -> None:
        """`gap` must cover two halos, and the reach of whatever a kernel spreads."""
        self.shapes, self.tile = np.array(shapes).reshape(-1, 2), tile
        self.origins = _pack(self.shapes, tile[1], gap)
        tiles = -(-(self.origins + self.shapes).max(axis=0, initial=1) // tile)
        self.owner: Integers = np.full(tiles * tile, -1, np.int32)
        """The picture that each cell lies on, or −1."""
        for index in range(len(shapes)):
            self.part(self.owner, index)[:] = index
        in_use = self.owner.reshape(tiles[0], tile[0], tiles[1], tile[1]).max(axis=(1, 3)) >= 0
        self.corners: list[list[int]] = (np.argwhere(in_use) * tile).tolist()

    def part(self, whole: np.ndarray, index: int) -> np.ndarray:
        """The view of one picture in an array whose first axes are the mosaic's cells."""
        (y, x), (height, width) = self.origins[index], self.shapes[index]
        return whole[y : y + height, x : x + width]

    def presence(self) -> Iterator[Flags]:
        """For each tile, the cells that lie on a picture."""
        return (self.owner[y : y + self.tile[0], x : x + self.tile[1]] >= 0 for y, x in self.corners)

    def cut(
        self, pictures: Sequence[np.ndarray], resolution: int, halo: int | Pair, border: int | None = None
    ) -> Iterator[np.ndarray]:
        """Each tile's pixels, with `halo` more on every side.

        Around a picture its edge repeats, for `border` pixels or else for the whole halo. Then come zeros.
        """
        halos = np.broadcast_to(halo, 2)
        border = int(halos.min()) if border is None else border
        size = np.array(self.owner.shape) * resolution + 2 * halos
        canvas = np.zeros((*size, *pictures[0].shape[2:]), pictures[0].dtype)
        starts = self.origins * resolution + halos - border
        places = np.hstack([starts, starts + self.shapes * resolution + 2 * border]).tolist()
        for picture, (top, left, bottom, right) in zip(pictures, places, strict=True):
            _paste(canvas[top:bottom, left:right], picture, border)
        height, width = (np.array(self.tile) * resolution + 2 * halos).tolist()
        return (canvas[y * resolution :, x * resolution :][:height, :width] for y, x in self.corners)

    def join(self, results: Iterable[np.ndarray], margin: Pair = (0, 0)) -> np.ndarray:
        """One array from each tile's result, with `margin` more cells on every side.

        Results may spill evenly over their tiles, and then add up.
        """
        whole = None
        for (y, x), result in zip(self.corners, results, strict=True):
            height, width = result.shape[:2]
            top, left = (height - self.tile[0]) // 2, (width - self.tile[1]) // 2
            if whole is None:
                rows, columns = (side + 2 * more for side, more in zip(self.owner.shape, margin, strict=True))
                whole = np.zeros((rows + 2 * top, columns + 2 * left, *result.shape[2:]), result.dtype)
            whole[y + margin[0] :, x + margin[1] :][:height, :width] += result
        assert whole is not None, "a mosaic has at least one picture"
        return whole[top:, left:][:rows, :columns]

    def peaks(self, scores: np.ndarray, floor: float) -> tuple[Integers, Integers]:
        """The pictures and cells of the local maxima that reach `floor`.

        Of equal neighbours, the first wins.
        """
        padded = np.full(np.add(scores.shape, 2), _lowest(scores), scores.dtype)
        centre = padded[1:-1, 1:-1]
        np.copyto(centre, scores, where=self.owner >= 0)
        rows = np.maximum(np.maximum(padded[:, :-2], padded[:, 2:]), padded[:, 1:-1])
        before, after = np.maximum(rows[:-2], padded[1:-1, :-2]), np.maximum(rows[2:], padded[1:-1, 2:])
        places = np.flatnonzero((centre > before) & (centre >= after) & (centre >= floor))
        return self.owner.ravel()[places], np.column_stack(np.divmod(places, scores.shape[1]))

    def summits(self, scores: np.ndarray, cells: Integers) -> Floats:
        """How far from each peak's cell, down and across, a parabola through its neighbours is highest."""
        width, place = self.owner.shape[1], cells @ (self.owner.shape[1], 1)
        sides = np.clip(place + np.array([[[-width], [-1]], [[width], [1]]]), 0, self.owner.size - 1)
        (before, after), middle = scores[*np.divmod(sides, width)].astype(float), scores[*cells.T]
        shifts = (before - after) / np.minimum(2 * (before + after - 2 * middle), -1e-12)
        owner = self.owner.ravel()[place]
        within = cells - self.origins[owner]
        return np.where((within > 0) & (within < self.shapes[owner] - 1), shifts.T, 0)

    def around(self, whole: np.ndarray, cells: Integers, radius: Pair, fill: float) -> np.ndarray:
        """The neighbourhood of each cell, with `fill` wherever it leaves the cell's picture."""
        y = cells[:, 0, None, None] + np.arange(-radius[0], radius[0] + 1)[:, None]
        x = cells[:, 1, None, None] + np.arange(-radius[1], radius[1] + 1)
        inner = y.clip(0, self.owner.shape[0] - 1), x.clip(0, self.owner.shape[1] - 1)
        same = self.owner[inner] == self.owner[cells[:, 0], cells[:, 1], None, None]
        values = whole[inner]
        values[~(same & (inner[0] == y) & (inner[1] == x))] = fill
        return values


def cells_for(picture: np.ndarray, resolution: int) -> Pair:
    return -(-picture.shape[0] // resolution), -(-picture.shape[1] // resolution)


def _lowest(scores: np.ndarray) -> float:
    return (np.finfo if scores.dtype.kind == "f" else np.iinfo)(scores.dtype).min


def _pack(shapes: Integers, tile_width: int, gap: Pair) -> Integers:
    """Tallest first, each picture goes as high as it can, at the left edge or beside another."""
    spaced = shapes + gap
    wanted = max(float(shapes[:, 1].max(initial=1)), math.sqrt(spaced.prod(axis=1).sum()) - gap[1])
    width = math.ceil(wanted / tile_width) * tile_width + gap[1]
    filled, edges = [0] * width, {0}
    origins = np.zeros_like(shapes)
    for index in np.argsort(-shapes[:, 0], kind="stable"):
        rows, columns = spaced[index].tolist()
        origins[index] = y, x = min((max(filled[x : x + columns]), x) for x in edges if x + columns <= width)
        filled[x : x + columns] = [y + rows] * columns
        edges = {edge for edge in edges if not x < edge < x + columns} | {x + columns}
    return origins


def _paste(target: np.ndarray, picture: np.ndarray, halo: int) -> None:
    bottom, right = halo + picture.shape[0], halo + picture.shape[1]
    rows = target[halo:bottom]
    rows[:, halo:right] = picture
    rows[:, :halo], rows[:, right:] = picture[:, :1], picture[:, -1:]
    target[:halo], target[bottom:] = rows[0], rows[-1]
