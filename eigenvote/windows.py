"""Choosing a model's window from the training boxes, and cutting boxes out at that size."""

import math

import numpy as np
from PIL import Image

from eigenvote.boxes import sizes
from reference.arrays import Bytes, Floats


def typical_size(boxes: Floats) -> Floats:
    """The (width, height) of the median box: median area at median shape. Scale 1 means this size."""
    width, height = np.log(sizes(boxes)).T
    side, shape = np.median(width + height) / 2, np.median(width - height) / 2
    return np.exp([side + shape, side - shape]).round(6)


def window_for(boxes: Floats, area: float, least: int = 4) -> tuple[int, int]:
    """A (width, height) of the median box's shape, of about `area` pixels and no side under `least`."""
    size = typical_size(boxes)
    width, height = np.clip(size * math.sqrt(area / size.prod()), least, max(area / least, least)).round()
    return int(width), int(height)


def cut(pixels: Bytes, box: Floats, width: int, height: int) -> Bytes:
    """The content of `box`, resized. Beyond the frame, the edge pixels repeat."""
    frame = np.array(pixels.shape[1::-1])
    # The filter reads one output pixel beyond the box.
    margin = np.ceil(sizes(box) / (width, height)) + 1
    low = np.floor(box[:2] - margin).astype(int)
    high = np.ceil(box[2:] + margin).astype(int)
    inner_low = low.clip(0, frame - 1)
    inner_high = high.clip(inner_low + 1, frame)
    low, high = np.minimum(low, inner_low), np.maximum(high, inner_high)
    part = pixels[inner_low[1] : inner_high[1], inner_low[0] : inner_high[0]]
    padding = np.column_stack([inner_low - low, high - inner_high])[::-1].tolist()
    part = np.pad(part, padding + [[0, 0]] * (pixels.ndim - 2), mode="edge")
    x0, y0, x1, y1 = box - np.tile(low, 2)
    return np.asarray(
        Image.fromarray(part).resize((width, height), Image.Resampling.BILINEAR, (x0, y0, x1, y1))
    )
