"""What the trainers see, whatever the user's files looked like."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from eigenvote.data.dataset import Dataset
from eigenvote.images import as_pixels
from reference.arrays import Bytes, Flags, Floats


def _no_boxes() -> Floats:
    return np.empty((0, 4))


@dataclass(frozen=True, eq=False)
class Photo:
    """One training picture. A crop is a photo whose only box is its whole frame."""

    name: str
    load: Callable[[], Bytes]
    """Decodes the pixels anew on each call, so that a large set need not fit in memory."""
    boxes: Floats = field(default_factory=_no_boxes)
    """(n, 4): the objects to learn, each inside the frame and with an area."""
    ignored: Floats = field(default_factory=_no_boxes)
    """(m, 4): neither objects nor background."""
    mask: Callable[[int], Flags | None] = lambda index: None
    """The (H, W) mask of box `index`, in the frame of the whole photo, if it has one."""


@dataclass(frozen=True, eq=False)
class Examples:
    photos: list[Photo]
    """At least one has a box. Those without one are background."""
    label: str
    cropped: bool
    """Whether the objects came as crops, not as boxes in photos."""


def gather_examples(
    data: Any, images: Any = None, negatives: Any = None, label: str | None = None
) -> Examples:
    """The examples in `data`, followed by the photos in `negatives`."""
    import json

    def crop(path: Path) -> Photo:
        picture = Image.open(path)
        mask = np.asarray(picture)[..., -1] > 127 if "A" in picture.mode else None
        box = np.array([[0, 0, *picture.size]], float)
        return Photo(path.name, lambda: as_pixels(path), box, mask=lambda index: mask)

    def plain(path: Path, *boxes: Floats) -> Photo:
        return Photo(path.name, lambda: as_pixels(path), *boxes)

    data = Path(data)
    if data.is_dir():
        photos = [crop(path) for path in sorted(data.iterdir())]
    else:
        document, photos = json.loads(data.read_text()), []
        for entry in document["images"]:
            rows = [
                [*a["bbox"], a["iscrowd"]] for a in document["annotations"] if a["image_id"] == entry["id"]
            ]
            boxes = np.array(rows, float).reshape(-1, 5)
            boxes[:, 2:4] += boxes[:, :2]
            crowd = boxes[:, 4] > 0
            photos.append(plain(Path(images) / entry["file_name"], boxes[~crowd, :4], boxes[crowd, :4]))
    if negatives:
        photos += [plain(path) for path in sorted(Path(negatives).iterdir())]
    return Examples(photos, label or "object", data.is_dir())


def examples_from(dataset: Dataset, label: str | None = None, negatives: Any = None) -> Examples:
    """The objects of `dataset` that carry `label`, followed by the photos in `negatives`."""
    raise NotImplementedError
