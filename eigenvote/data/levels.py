"""Which values of a 16-bit image become black and white, when nothing says how many bits are in use."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from reference.arrays import Bytes, Integers

_DEPTHS = (8, 10, 12, 14, 16)
# An image that would keep fewer grey levels than this is stretched.
_FEWEST_GREYS = 32


class Levels(NamedTuple):
    """The half-open range of values that is spread over 0..255."""

    black: int
    white: int


def levels_of(images: Iterable[np.ndarray]) -> Levels | None:
    """One range for all the deep images among `images`, or None if there are none."""
    extents = [_extent(image) for image in images if image.dtype == np.uint16 and not _widened(image)]
    if not extents:
        return None
    return _levels_for(min(low for low, _ in extents), max(high for _, high in extents))


def to_bytes(image: Integers, levels: Levels | None = None) -> Bytes:
    """A `uint16` image as `uint8`, by `levels` or else by its own."""
    if _widened(image):
        return (image >> 8).astype(np.uint8)
    low, high = _extent(image)
    black, white = levels or _levels_for(low, high)
    width = white - black
    if not low <= black + width // 2 <= high:
        # A thermal sensor drifts: keep the gain, and move the range just far enough to meet the image.
        black = sorted((low, black, high + 1 - width))[1]
    table = np.clip((np.arange(1 << 16) - black) * 256 // width, 0, 255).astype(np.uint8)
    return table[image]


def _widened(image: Integers) -> bool:
    """Whether these are 8-bit values times 257. The sample spares a full pass over most that are not."""
    return not (image[::16, ::16] % 257).any() and not (image % 257).any()


def _extent(image: Integers) -> tuple[int, int]:
    """The lowest and highest values, leaving out lone dead and hot pixels."""
    if image.shape[1] < 3:
        return int(image.min()), int(image.max())
    left, right = image[:, :-1], image[:, 1:]
    low, high = sorted((int(np.maximum(left, right).min()), int(np.minimum(left, right).max())))
    return low, high


def _levels_for(low: int, high: int) -> Levels:
    full = next(1 << depth for depth in _DEPTHS if high < 1 << depth)
    span = high + 1 - low
    if full == 256 or span * 256 >= _FEWEST_GREYS * full:
        return Levels(0, full)
    # One count is never more than one grey level, or a blank frame would turn into loud noise.
    width = max(256, span + span // 8)
    black = low - (width - span) // 2
    return Levels(black, black + width)
