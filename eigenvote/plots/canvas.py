"""What all pictures share: colours, figures, text that stays text, and saving."""

from __future__ import annotations

import warnings
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from eigenvote.errors import UsageError
from eigenvote.text import printable
from eigenvote.writing import whole_file
from reference.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FOUND, TRUTH = "#ff2d95", "#ffe600"
FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp", ".pdf": "pdf", ".svg": "svg"}


def new_figure(width: float, height: float, layout: Any = "constrained") -> Figure:
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=110, layout=layout)


def set_title(axes: Axes, *lines: str, size: float = 10) -> None:
    axes.set_title("\n".join(map(printable, lines)), fontsize=size, parse_math=False, usetex=False, pad=4)


def show(axes: Axes, values: np.ndarray, **style: Any) -> Any:
    """An image, in levels from 0 to 255 unless `style` says otherwise, on which box corners fall true."""
    height, width = values.shape[:2]
    if not style:
        values, style = np.clip(values, 0, 255).astype(np.uint8), {"cmap": "gray", "vmin": 0, "vmax": 255}
    axes.set_axis_off()
    # Matplotlib would hold a large photo as floats several times over.
    step = max(max(width, height) // 1500, 1)
    return axes.imshow(values[::step, ::step], extent=(0, width, height, 0), **style)


def outline(axes: Axes, boxes: Floats, colour: Any, width: float = 1.5) -> Any:
    from matplotlib.collections import PolyCollection

    corners = np.reshape(boxes, (-1, 4))[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    lines = PolyCollection(list(corners), facecolors="none", edgecolors=colour, linewidths=width)
    return axes.add_collection(lines, autolim=False)


def format_of(path: str | PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise UsageError(f"{path}: a picture's name must end in one of {', '.join(FORMATS)}.")
    return FORMATS[suffix]


def save(picture: Figure | Image.Image, path: str | PathLike[str]) -> None:
    """Write a figure or an image, whole or not at all, in the format that the suffix names."""
    kind = format_of(path)
    with whole_file(path) as file, warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, which says as much as the warning.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        if not isinstance(picture, Image.Image):
            picture.savefig(file, format=kind)
        elif kind == "svg":
            raise UsageError(f"{path}: only figures can be saved as SVG. Use .png or .jpg.")
        else:
            picture.save(file, kind, quality=92)
