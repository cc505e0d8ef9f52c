"""From whatever a user calls an image to the 8-bit pixels that the detectors see."""

from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from eigenvote.data.decoding import check_pixel_count, layers_of, read_layers
from eigenvote.data.files import existing, files_under
from eigenvote.data.levels import Levels, to_bytes
from eigenvote.errors import InputError
from reference.arrays import Bytes

ImageLike = str | PathLike[str] | Image.Image | np.ndarray

_READABLE = ".bmp .gif .jfif .jpe .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp"
# Listed too, so that such photos are named as unreadable and not passed over in silence.
_UNREADABLE = ".avif .heic .heif .jp2 .jxl"
SUFFIXES = frozenset(f"{_READABLE} {_UNREADABLE}".split())

# Resampling and sharpening overshoot 0..1 a little.
_OVERSHOOT = 0.25


def read_image(path: str | PathLike[str]) -> np.ndarray:
    """An image file as an upright array: (H, W) if it is grey, else (H, W, 3).

    The values are the file's own: `uint8`, `uint16` for 16 bits, or `float32`. Alpha is dropped.
    """
    colour, _ = _split(read_layers(path), path)
    if colour.dtype.kind in "iu" and 0 <= colour.min() <= colour.max() < 1 << 16:
        colour = _standard(colour, path)
    return np.array(colour, order="C")


def as_pixels(image: ImageLike, levels: Levels | None = None) -> Bytes:
    """Contiguous `uint8`, (H, W) or (H, W, 3). An array that is so already is returned as it is.

    A 16-bit image is scaled by `levels`, or else by the range that it uses.
    """
    colour, _ = colour_and_alpha(image)
    return np.ascontiguousarray(colour if colour.dtype == np.uint8 else to_bytes(colour, levels))


def colour_and_alpha(image: ImageLike, name: object = None) -> tuple[np.ndarray, np.ndarray | None]:
    """The colour, as `uint8` or `uint16`, and the alpha channel if there is one."""
    if isinstance(image, str | PathLike):
        name, layers = image, read_layers(image)
    elif isinstance(image, Image.Image):
        name = name or getattr(image, "filename", None) or "the image"
        layers = layers_of(image, name)
    elif hasattr(image, "__array__"):
        name, layers = name or "the array", np.asarray(image)
    else:
        kind = "None" if image is None else f"of type {type(image).__name__}"
        raise InputError(f"{name or 'the image'} is {kind}. Pass a path, a PIL image or an array.")
    colour, alpha = _split(layers, name)
    return _standard(colour, name), alpha


def is_image_name(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def list_images(path: str | PathLike[str]) -> list[Path]:
    """The image files in a folder and below it, sorted, without hidden files. A file stands for itself."""
    path = existing(path)
    return [file for file in files_under(path) if is_image_name(file)] if path.is_dir() else [path]


def _split(layers: np.ndarray, name: object) -> tuple[np.ndarray, np.ndarray | None]:
    if layers.size == 0 or layers.ndim not in (2, 3) or (layers.ndim == 3 and layers.shape[2] > 4):
        raise InputError(
            f"{name} has the shape {layers.shape}. Pass one image, (H, W) or (H, W, 3), channels last."
        )
    check_pixel_count(layers.shape[1], layers.shape[0], name)
    if layers.ndim == 2 or layers.shape[2] == 3:
        return layers, None
    colour = layers[..., :3] if layers.shape[2] == 4 else layers[..., 0]
    return colour, layers[..., -1] if layers.shape[2] > 1 else None


def _standard(colour: np.ndarray, name: object) -> np.ndarray:
    if colour.dtype in (np.uint8, np.uint16):
        return colour
    if colour.dtype.kind == "b":
        return np.where(colour, np.uint8(255), np.uint8(0))
    if colour.dtype.kind not in "iuf":
        raise InputError(f"{name} holds {colour.dtype}. Pass uint8, uint16, or floats from 0 to 1.")
    low, high = float(colour.min()), float(colour.max())
    if colour.dtype.kind != "f":
        if low < 0 or high >= 1 << 16:
            raise InputError(f"{name} holds integers from {low:g} to {high:g}. Bring them into 0..65535.")
        return colour.astype(np.uint16)
    if not np.isfinite([low, high]).all():
        raise InputError(f"{name} holds NaN or infinite values. Replace them, as numpy.nan_to_num does.")
    if low < -_OVERSHOOT or high > 1 + _OVERSHOOT:
        raise InputError(
            f"{name} holds floats from {low:g} to {high:g}, so black and white are unknown. "
            "Scale them to 0..1, or convert them to uint8 or uint16."
        )
    scaled = np.multiply(colour, 255, dtype=np.float32)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
