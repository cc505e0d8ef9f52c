"""Image files, through Pillow: upright, at their full depth, and within the pixel limit."""

import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError

from eigenvote.data.files import existing, unreadable
from eigenvote.errors import InputError
from eigenvote.limits import MAX_PIXELS

# Pillow's other decoders are rarely wanted, and one of them runs Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP")
_ORIENTATION_TAG = 0x0112
_WARNINGS_LOCK = threading.Lock()


class Turn(NamedTuple):
    """What brings a stored image upright: first swap the axes, then mirror along each."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False


_TURNS = {
    2: Turn(mirror_x=True),
    3: Turn(mirror_x=True, mirror_y=True),
    4: Turn(mirror_y=True),
    5: Turn(swap=True),
    6: Turn(swap=True, mirror_x=True),
    7: Turn(swap=True, mirror_x=True, mirror_y=True),
    8: Turn(swap=True, mirror_y=True),
}


def check_pixel_count(width: int, height: int, name: object) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(name)


def read_header(path: Path) -> tuple[tuple[int, int], Turn]:
    """The upright (width, height) and the EXIF turn, without decoding."""
    with _opened(path) as picture:
        turn = _turn(picture)
        swapped = turn.swap and picture.format != "TIFF"
        return (picture.height, picture.width) if swapped else picture.size, turn


def read_layers(path: str | PathLike[str]) -> np.ndarray:
    """The upright pixels, (H, W) or (H, W, C), with alpha last if the file has it."""
    with _opened(path) as picture:
        deep_colour = any(re.fullmatch(r"RGBA?;16[BLN]", _raw_mode(tile)) for tile in picture.tile)
        layers = layers_of(picture, path)
    if not deep_colour:
        return layers
    # Pillow keeps only the high byte of 16-bit colour. Read in the other byte order, it yields the low one.
    with _opened(path) as picture:
        picture.tile = [_byte_swapped(tile) for tile in picture.tile]
        return layers.astype(np.uint16) << 8 | layers_of(picture, path)


def decodes_as_jpeg(path: Path) -> bool:
    """Whether this is a JPEG file; raises if it is a broken one. Cheaper than decoding it in full."""
    with _opened(path) as picture:
        if picture.format not in ("JPEG", "MPO"):
            return False
        picture.draft("L", (1, 1))
        picture.load()
        return True


def layers_of(picture: Image.Image, name: object) -> np.ndarray:
    """`read_layers` for an image that is already open."""
    check_pixel_count(*picture.size, name)
    with _explained(name):
        # Pillow turns a TIFF as it loads it, and warns again there of a large one.
        tiff = picture.format == "TIFF"
        turn = Turn() if tiff else _turn(picture)
        large = picture.width * picture.height > (Image.MAX_IMAGE_PIXELS or MAX_PIXELS)
        with _quiet() if tiff and large else nullcontext():
            picture.load()
        if not picture.mode.startswith(("I", "F")):
            mode = ("L" if _is_grey(picture) else "RGB") + ("A" if picture.has_transparency_data else "")
            picture = picture if picture.mode == mode else picture.convert(mode)
        layers = np.asarray(picture)
    if turn.swap:
        layers = layers.swapaxes(0, 1)
    return layers[:: -1 if turn.mirror_y else 1, :: -1 if turn.mirror_x else 1]


def _is_grey(picture: Image.Image) -> bool:
    if picture.mode in ("P", "PA"):
        palette = picture.getpalette() or []
        return palette[0::3] == palette[1::3] == palette[2::3]
    return picture.mode in ("1", "L", "LA", "La")


def _turn(picture: Image.Image) -> Turn:
    try:
        with _quiet():
            # PNG's own method decodes the whole image to look for a tag after the pixels.
            return _TURNS.get(Image.Image.getexif(picture).get(_ORIENTATION_TAG, 1), Turn())
    except Exception:  # Viewers show a photo with damaged EXIF as it is stored.
        return Turn()


def _raw_mode(tile: Any) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) and tile.args else tile.args)


def _byte_swapped(tile: Any) -> Any:
    mode = _raw_mode(tile)
    other = mode[:-1] + {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}[mode[-1]]
    return tile._replace(args=(other, *tile.args[1:]) if isinstance(tile.args, tuple) else other)


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[Any]:
    Image.preinit()
    with _explained(path), existing(path).open("rb") as file:
        with _quiet():
            picture = Image.open(file, formats=_FORMATS)
        check_pixel_count(*picture.size, path)
        yield picture


@contextmanager
def _quiet() -> Iterator[None]:
    """Pillow warns from 89 megapixels. The filters are shared by all threads, hence the lock."""
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def _explained(name: object) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except UnidentifiedImageError:
        raise InputError(
            f"{name}: not a JPEG, PNG, TIFF, PNM, BMP, GIF or WebP image. Convert it or remove it."
        ) from None
    except Exception as error:  # Decoders raise many types on damaged data.
        if isinstance(error, OSError) and error.filename:
            raise unreadable(name, error) from None
        raise InputError(f"{name}: the image is damaged: {error}. Replace it or remove it.") from None


def _too_large(name: object) -> InputError:
    return InputError(
        f"{name}: the image is over the limit of {MAX_PIXELS // 10**6} megapixels. Shrink it or cut it up."
    )
