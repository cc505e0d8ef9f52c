"""The one definition of resizing and of grey, for both backends: Pillow's."""

import numpy as np
from PIL import Image

from reference.arrays import Bytes, Floats


def resize(pixels: Bytes, width: int, height: int) -> Bytes:
    """Bilinear, with antialiasing when it shrinks."""
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR))


def resize_map(cells: Floats, shape: tuple[int, ...], extent: tuple[float, float]) -> Floats:
    """A coarse map at the size of an image of `shape`, which covers `extent` (across, down) of its cells."""
    picture = Image.fromarray(cells.astype(np.float32))
    return np.array(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, (0, 0, *extent)), float)


def to_grey(pixels: Bytes) -> Bytes:
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))


def to_rgb(pixels: Bytes) -> Bytes:
    return pixels if pixels.ndim == 3 else np.asarray(Image.fromarray(pixels).convert("RGB"))


def is_blank(pixels: Bytes) -> bool:
    # The first row settles it for nearly every photo.
    return bool((pixels[0] == pixels[0, 0]).all() and (pixels == pixels[0]).all())


def has_colour(pixels: Bytes) -> bool:
    # A coarse sample settles it for nearly every photo.
    return pixels.ndim == 3 and any((part != part[..., :1]).any() for part in (pixels[::16, ::16], pixels))
