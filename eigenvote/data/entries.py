"""What a reader reports: the annotations as the files give them, and the repair of their boxes."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from eigenvote.data.dataset import Identifier, Note, Outline
from eigenvote.errors import InputError

UNNAMED = "object"
"""The label of an object that its file does not name."""
# Fractions written with six decimals miss the frame by less than this many pixels.
_ROUNDING = 0.02


def text(value: Any) -> str:
    """A label or a name. One that looks the same is the same, whichever system typed it."""
    return unicodedata.normalize("NFC", str(value)).strip() if isinstance(value, str | int | float) else ""


class Mark(NamedTuple):
    """One object."""

    label: str
    """May be empty. An ignored region without a label is ignored for every label."""
    corners: Sequence[float]
    """Two opposite corners: x, y, x, y."""
    where: str
    ignored: bool = False
    outline: Outline | None = None


def outlined(label: str, outline: Outline, where: str, ignored: bool = False) -> Mark:
    """The object that these polygons cover."""
    points = np.concatenate(outline)
    return Mark(label, [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()], where, ignored, outline)


def ellipse(centre: Sequence[float], radii: Sequence[float]) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) * radii + centre


@dataclass(frozen=True)
class Entry:
    """One image."""

    name: str
    where: str
    folders: Sequence[Path]
    """Where its name may start from, likeliest first."""
    marks: Iterable[Mark]
    """Not read unless the image is found."""
    size: tuple[int, int] | None = None
    id: Identifier | None = None
    other_name: str | None = None
    """Tried if no file has `name`."""


@dataclass
class Reading:
    entries: list[Entry] = field(default_factory=list)
    units: Literal["pixels", "pixels from 1", "fractions"] = "pixels"
    unlisted: Literal["unknown", "unlabelled", "background"] = "unknown"
    """What the other images beside the listed ones are: not of this set, never labelled, or empty."""
    notes: list[Note] = field(default_factory=list)
    category_ids: dict[str, Identifier] = field(default_factory=dict)
    splits: list[str] = field(default_factory=list)

    def skip(self, cause: str, where: object) -> None:
        self.notes.append(Note("skipped", cause, str(where)))

    def repair(self, cause: str, where: object) -> None:
        self.notes.append(Note("repaired", cause, str(where)))


def unreadable_note(error: InputError) -> Note:
    return Note("skipped", "an image that cannot be read", str(error).rpartition(". ")[0])


def inside(marks: Iterable[Mark], size: Sequence[int], reading: Reading) -> list[Mark]:
    """The marks with an area in the frame, their corners sorted and clipped."""
    kept = []
    for mark in marks:
        x0, y0, x1, y1 = mark.corners
        if not all(map(math.isfinite, mark.corners)) or x0 == x1 or y0 == y1:
            reading.skip("a box with no area", mark.where)
            continue
        start = 1 if reading.units == "pixels from 1" else 0
        box = (min(x0, x1) - start, min(y0, y1) - start, max(x0, x1), max(y0, y1))
        clipped = (max(box[0], 0), max(box[1], 0), min(box[2], size[0]), min(box[3], size[1]))
        if clipped[0] >= clipped[2] or clipped[1] >= clipped[3]:
            reading.skip("a box outside its image", mark.where)
            continue
        if x0 > x1 or y0 > y1:
            reading.repair("corners in the wrong order, sorted", mark.where)
        if clipped != box and max(abs(a - b) for a, b in zip(box, clipped, strict=True)) > _ROUNDING:
            reading.repair("a box partly off its image, clipped", mark.where)
        kept.append(mark._replace(corners=clipped))
    return kept
