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
