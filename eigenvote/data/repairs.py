"""From a reader's entries to a dataset: find each image, bring its boxes into its frame, note each change."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenvote.data.dataset import Dataset, Sample, summarise
from eigenvote.data.decoding import Turn, read_header
from eigenvote.data.entries import UNNAMED, Entry, Mark, Reading, inside, unreadable_note
from eigenvote.data.locating import Locator
from eigenvote.errors import InputError

Size = tuple[int, int]
_NO_IMAGE = "an annotation whose image was not found"


def assemble(reading: Reading, format: str, source: Path, images: Path | None) -> Dataset:
    locator = Locator(images, images or (source if source.is_dir() else None))
    located = list(zip(reading.entries, locator.locate(reading.entries), strict=True))
    if reading.unlisted != "unknown":
        for image in locator.beside(image for _, image in located if image):
            if reading.unlisted == "background":
                reading.repair("an image without a label file, taken as background", image)
                located.append((Entry(image.name, str(image), [], []), image))
            else:
                reading.skip("an image that was never labelled", image)
    found = [marked for entry, image in located if (marked := _marked(entry, image, reading))]
    if not found:
        lost = any(note.cause == _NO_IMAGE for note in reading.notes)
        way_out = "Name the folder of the images with `images`." if lost else "Check the path."
        raise InputError(
            f"{source}: no usable image: {summarise(reading.notes) or 'it lists none'}. {way_out}"
        )
    labels = sorted({m.label or UNNAMED for _, marks in found for m in marks if m.label or not m.ignored})
    for mark in (mark for _, marks in found for mark in marks if len(labels) > 1):
        if not mark.label and not mark.ignored:
            reading.repair(f"a box without a label, called {UNNAMED!r}", mark.where)
    samples = [_with_marks(sample, marks, labels) for sample, marks in found]
    return Dataset(samples, labels, format, source, reading.notes, reading.category_ids, reading.splits)


def _marked(entry: Entry, image: Path | None, reading: Reading) -> tuple[Sample, list[Mark]] | None:
    if image is None:
        named = Path(entry.where).stem == Path(entry.name).name
        reading.skip(_NO_IMAGE, entry.where if named else f"{entry.where}, {entry.name}")
        return None
    try:
        size, turn = read_header(image)
    except InputError as error:
        reading.notes.append(unreadable_note(error))
        return None
    drawn_on = entry.size or size
    turned = turn.swap and not _same_shape(drawn_on, size)
    upright = drawn_on[::-1] if turned else drawn_on
    if not _same_shape(upright, size):
        sizes = "{}×{} for {}×{}".format(*drawn_on, *size)
        reading.skip("a declared size that does not fit the image", f"{entry.where}, {entry.name}: {sizes}")
        return None
    marks = entry.marks
    if reading.units == "fractions":
        marks = [_moved(mark, Turn(), (1, 1), size) for mark in marks]
    marks = inside(marks, drawn_on, reading)
    if marks and drawn_on != size:
        cause = "turned with the image's EXIF orientation" if turned else "scaled to the image's real size"
        reading.repair(f"boxes {cause}", image)
        marks = [_moved(mark, turn if turned else Turn(), upright, size) for mark in marks]
    # Only COCO's names must be given back letter for letter. The others may lack their suffix.
    name = entry.name if entry.id is not None else Path(entry.name).parent.joinpath(image.name).as_posix()
    return Sample(image, name, size, np.empty((0, 4)), [], np.empty(0, bool), id=entry.id), marks


def _same_shape(first: Sequence[int], second: Sequence[int]) -> bool:
    """Whether one size is the other, scaled and rounded."""
    return abs(first[0] * second[1] - first[1] * second[0]) <= max(*first, *second)


def _moved(mark: Mark, turn: Turn, upright: Sequence[int], size: Size) -> Mark:
    """The mark once its frame is turned, which makes it `upright` in size, and then scaled to `size`."""
    mirrored = [turn.mirror_x, turn.mirror_y]

    def move(points: np.ndarray) -> np.ndarray:
        points = points[:, ::-1] if turn.swap else points
        return np.where(mirrored, np.subtract(upright, points), points) * np.divide(size, upright)

    corners = move(np.reshape(mark.corners, (2, 2)))
    corners = np.where(mirrored, corners[::-1], corners)
    outline = mark.outline and [move(polygon) for polygon in mark.outline]
    return mark._replace(corners=corners.ravel().tolist(), outline=outline)


def _with_marks(sample: Sample, marks: list[Mark], labels: list[str]) -> Sample:
    labelled = [
        (label, mark)
        for mark in marks
        for label in (labels if mark.ignored and not mark.label else [mark.label or UNNAMED])
    ]
    boxes = np.array([mark.corners for _, mark in labelled], float).reshape(-1, 4)
    return replace(
        sample,
        boxes=np.minimum(boxes, sample.size * 2),
        labels=[label for label, _ in labelled],
        ignored=np.array([mark.ignored for _, mark in labelled], bool),
        outlines={index: mark.outline for index, (_, mark) in enumerate(labelled) if mark.outline},
    )
