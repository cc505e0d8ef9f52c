"""Training data that is passed as Python objects: one image, a stack, or a sequence of images or pairs."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from eigenvote.errors import InputError
from eigenvote.images import ImageLike


class Item(NamedTuple):
    name: str
    image: ImageLike
    boxes: Any = None

    @property
    def path(self) -> Path | None:
        return Path(self.image) if isinstance(self.image, str | PathLike) else None

    @property
    def where(self) -> str:
        return str(self.path or self.name)


def items_of(data: Any, name: str, may_be_empty: bool = False) -> list[Item]:
    """The images in `data`, each with its boxes if it came in a pair. `name` is the argument's."""
    if hasattr(data, "__array__") and not isinstance(data, Image.Image):
        data = np.asarray(data)
        # Three axes are one image if the last can be channels, and otherwise a stack of grey ones.
        if data.dtype != object and (data.ndim < 3 or (data.ndim == 3 and data.shape[2] <= 4)):
            return [Item(name, data)]
    if isinstance(data, Image.Image):
        return [Item(name, data)]
    if _is_pair(data) and _may_be_boxes(data[1]):
        return [Item(name, *data)]
    if not isinstance(data, Iterable) or isinstance(data, bytes | dict) or getattr(data, "ndim", 1) == 0:
        raise InputError(
            f"{name} is of type {type(data).__name__}. Pass a path, an image or a list of images."
        )
    items = [_item(element, f"{name}[{index}]") for index, element in enumerate(data)]
    if not items and not may_be_empty:
        raise InputError(f"{name} is empty. Pass at least one crop, or one photo with a box.")
    return items


def boxes_of(item: Item) -> list[list[float]]:
    try:
        boxes = np.asarray(item.boxes, float)
        if boxes.size == 0 or (boxes.ndim in (1, 2) and boxes.shape[-1] == 4):
            return boxes.reshape(-1, 4).tolist()
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{item.where}: the boxes are not rows of four numbers. Pass x0, y0, x1, y1 in pixels.")


def _item(element: Any, name: str) -> Item:
    item = Item(name, element)
    if _is_pair(element):
        item = Item(name, element[0], [] if element[1] is None else element[1])
    return item._replace(name=item.path.name) if item.path else item


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and not isinstance(value[0], tuple | list)


def _may_be_boxes(value: Any) -> bool:
    """Tells (image, boxes) from two crops."""
    return isinstance(value, tuple | list) or (
        isinstance(value, np.ndarray) and value.shape[-1:] == (4,) and value.ndim < 3
    )
