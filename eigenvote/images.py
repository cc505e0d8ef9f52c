"""From whatever a user calls an image to the 8-bit pixels that the detectors see."""

from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from reference.arrays import Bytes

ImageLike = str | PathLike[str] | Image.Image | np.ndarray


def read_image(path: str | PathLike[str]) -> np.ndarray:
    """An image file as an array: (H, W) if it is grey, else (H, W, 3)."""
    with Image.open(path) as picture:
        return np.asarray(picture if picture.mode == "L" else picture.convert("RGB"))


def as_pixels(image: ImageLike) -> Bytes:
    """Contiguous `uint8`, (H, W) or (H, W, 3)."""
    if isinstance(image, str | PathLike):
        image = read_image(image)
    return np.ascontiguousarray(image, np.uint8)


SUFFIXES = frozenset(".bmp .gif .jfif .jpe .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp".split())


def list_images(path: str | PathLike[str]) -> list[Path]:
    """The image files under a folder, sorted. A file stands for itself."""
    if Path(path).is_file():
        return [Path(path)]
    return sorted(p for p in Path(path).rglob("[!.]*") if p.suffix.lower() in SUFFIXES)
