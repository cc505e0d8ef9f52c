"""A labelled set of images, the same whatever format it was read from."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw

from reference.arrays import Flags, Floats

Identifier = int | str
Outline = list[Floats]
"""The polygons that cover one object, each as rows of (x, y)."""


@dataclass(frozen=True)
class Note:
    """Something in the files that was not taken as it stood."""

    kind: Literal["repaired", "skipped"]
    cause: str
    """The same words for every note of one sort, so that notes can be counted."""
    where: str

    def __str__(self) -> str:
        return f"{self.where}: {self.kind}: {self.cause}"


def summarise(notes: list[Note]) -> str:
    """One line that counts the notes by cause and names the first of each. Empty if there are none."""
    counts = Counter((note.kind, note.cause) for note in notes)
    first = {(note.kind, note.cause): note.where for note in reversed(notes)}
    return "; ".join(
        f"{kind} {count}: {cause} ({first[kind, cause]}{', ...' if count > 1 else ''})"
        for (kind, cause), count in sorted(counts.items())
    )


@dataclass(frozen=True, eq=False)
class Sample:
    """One image and the objects in it. A sample with no boxes is known to hold none."""

    image: Path
    name: str
    """As the annotation gives it, but outside COCO with the name of the file that was found."""
    size: tuple[int, int]
    """(width, height) of the upright image."""
    boxes: Floats
    """(n, 4): x0, y0, x1, y1, half-open, inside the upright image and with an area."""
    labels: list[str]
    """One for each box."""
    ignored: Flags
    """(n,): marked `difficult`, `iscrowd` or `ignore`, so neither an object nor background."""
    outlines: dict[int, Outline] = field(default_factory=dict)
    """By box index, for the objects that were drawn as polygons."""
    id: Identifier | None = None
    """The image's id in a COCO file."""

    def mask(self, index: int) -> Flags | None:
        """The (H, W) pixels that the outline of box `index` covers, if it has one."""
        if index not in self.outlines:
            return None
        canvas = Image.new("1", self.size)
        reach = 4 * max(self.size)
        for polygon in self.outlines[index]:
            # Pillow draws the edge too, so it gets the pixels just inside the half-open outline.
            low, high = np.round(polygon.min(axis=0)), np.round(polygon.max(axis=0))
            corners = np.clip(np.floor(polygon), low, np.maximum(low, high - 1)).clip(-reach, reach)
            ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), fill=1)
        return np.asarray(canvas.convert("L")) > 0


@dataclass(frozen=True, eq=False)
class Dataset:
    """Make one with `eigenvote.read_dataset`, and a part of one with `dataclasses.replace`."""

    samples: list[Sample]
    labels: list[str]
    """The labels that some box carries, sorted."""
    format: str
    source: Path
    notes: list[Note] = field(default_factory=list)
    category_ids: dict[str, Identifier] = field(default_factory=dict)
    """By label, for every category of a COCO file."""
    splits: list[str] = field(default_factory=list)
    """The names of the splits that were read together because none was chosen."""

    def summary(self) -> str:
        """The repairs and skips in one line. Empty if the files were clean."""
        return summarise(self.notes)

    def __repr__(self) -> str:
        boxes = sum(len(sample.boxes) for sample in self.samples)
        counts = f"{len(self.samples)} images, {boxes} boxes, {len(self.notes)} notes"
        return f"<Dataset {self.source} ({self.format}): {counts}>"
