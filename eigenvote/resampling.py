"""The one definition of resizing and of grey, for both backends: Pillow's."""

import numpy as np
from PIL import Image

from reference.arrays import Bytes


def resize(pixels: Bytes, width: int, height: int) -> Bytes:
    """Bilinear, with antialiasing when it shrinks."""
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR))


def to_grey(pixels: Bytes) -> Bytes:
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))


def to_rgb(pixels: Bytes) -> Bytes:
    return pixels if pixels.ndim == 3 else np.asarray(Image.fromarray(pixels).convert("RGB"))
