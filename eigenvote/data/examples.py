"""What the trainers see, whatever the user's files looked like."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from eigenvote.data.dataset import Dataset, Note, Sample, summarise
from eigenvote.data.decoding import decodes_as_jpeg
from eigenvote.data.entries import UNNAMED, Mark, Reading, inside, text, unreadable_note
from eigenvote.data.in_memory import Item, boxes_of, items_of
from eigenvote.data.levels import Levels, levels_of
from eigenvote.errors import InputError, UsageError
from eigenvote.images import ImageLike, as_pixels, colour_and_alpha, list_images
from reference.arrays import Bytes, Flags, Floats

_log = logging.getLogger("eigenvote")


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
    levels: Levels | None = None
    """The one range by which 16-bit crops were scaled. Scenes need the same to look alike."""
    notes: list[Note] = field(default_factory=list)


def gather_examples(
    data: Any, images: Any = None, negatives: Any = None, label: str | None = None
) -> Examples:
    """The examples in `data`, followed by the photos in `negatives`.

    `data` is a path for `read_dataset`, a `Dataset`, one image, a sequence of crops, or a sequence of
    (image, boxes) pairs. Repairs and skips are logged as one warning of the `eigenvote` logger.
    """
    if isinstance(data, str | PathLike):
        # Imported here, so that detecting does not load the parsers.
        from eigenvote.data.reading import read_dataset

        return examples_from(read_dataset(data, images), label, negatives)
    if images is not None:
        raise UsageError("images is for annotation files, and `data` is not a path. Leave it out.")
    if isinstance(data, Dataset):
        return examples_from(data, label, negatives)
    reading, items = Reading(), items_of(data, "data")
    if len({item.boxes is None for item in items}) > 1:
        raise InputError("data mixes crops with (image, boxes) pairs. Pass one kind or the other.")
    cropped, levels = items[0].boxes is None, None
    if cropped:
        photos, levels = _crops(items, reading.notes)
    else:
        photos = _boxed_arrays(items, reading)
    examples = Examples(photos, text(label) or UNNAMED, cropped, levels, reading.notes)
    return _finished(examples, "data", _background(negatives), items)


def examples_from(dataset: Dataset, label: str | None = None, negatives: Any = None) -> Examples:
    """The objects of `dataset` that carry `label`, followed by the photos in `negatives`.

    Objects with other labels are background. Images that cannot be decoded are left out and noted.
    """
    background, notes = _background(negatives), list(dataset.notes)
    if dataset.format == "crops":
        dataset = _without(dataset, background)
    chosen = _chosen_label(dataset, label)
    objects = [Item(s.name, s.image) for s in dataset.samples if chosen in s.labels]
    if dataset.format == "crops":
        photos, levels = _crops(objects, notes)
        others = [Item(s.name, s.image) for s in dataset.samples if chosen not in s.labels]
        examples = Examples(photos, text(label) or chosen, True, levels, notes)
        return _finished(examples, dataset.source, others + background, objects)
    examples = Examples(_photos(dataset, chosen, notes), chosen, False, None, notes)
    return _finished(examples, dataset.source, background, objects, dataset.splits)


def every_object(dataset: Dataset) -> list[Photo]:
    """The photos with the boxes of all labels. Images that cannot be decoded are left out and logged."""
    notes = list(dataset.notes)
    photos = _photos(dataset, None, notes)
    if notes:
        _log.warning("%s: %s", dataset.source, summarise(notes))
    return photos


def _photos(dataset: Dataset, label: str | None, notes: list[Note]) -> list[Photo]:
    by_image = defaultdict(list)
    for sample in dataset.samples:
        by_image[sample.image].append(sample)
    return [_boxed(samples, label) for image, samples in by_image.items() if _decodes(image, notes)]


def _chosen_label(dataset: Dataset, label: str | None) -> str:
    labels, wanted = dataset.labels, text(label)
    if not labels:
        raise _no_objects(dataset.source, dataset.notes)
    if len(labels) == 1 and (not wanted or dataset.format == "crops"):
        return labels[0]
    if wanted not in labels:
        fault = f"no box has the label {wanted!r}" if wanted else "it has several labels"
        raise InputError(f"{dataset.source}: {fault}. Set `label` to one of: {', '.join(map(repr, labels))}.")
    return wanted


def _boxed(samples: list[Sample], label: str | None) -> Photo:
    """One photo from all the entries of an image, lest each make the others' objects background."""
    rows = [
        (sample, i) for sample in samples for i, name in enumerate(sample.labels) if label in (None, name)
    ]
    objects = [(sample, i) for sample, i in rows if not sample.ignored[i]]
    boxes = np.reshape([sample.boxes[i] for sample, i in objects], (-1, 4))
    ignored = np.reshape([sample.boxes[i] for sample, i in rows if sample.ignored[i]], (-1, 4))
    load = partial(as_pixels, samples[0].image)
    return Photo(samples[0].name, load, boxes, ignored, lambda index: Sample.mask(*objects[index]))


def _boxed_arrays(items: list[Item], reading: Reading) -> list[Photo]:
    photos = []
    for item in items:
        if layers := _layers(item, reading.notes):
            marks = [Mark("", box, f"{item.name}, box {n}") for n, box in enumerate(boxes_of(item), 1)]
            kept = inside(marks, layers[0].shape[1::-1], reading)
            boxes = np.array([mark.corners for mark in kept], float).reshape(-1, 4)
            photos.append(Photo(item.name, partial(as_pixels, item.image), boxes))
    return photos


def _crops(items: list[Item], notes: list[Note]) -> tuple[list[Photo], Levels | None]:
    usable = []

    def colours() -> Iterable[np.ndarray]:
        for item in items:
            if layers := _layers(item, notes):
                mask = _checked_mask(item, *layers)
                usable.append((item, np.array([[0, 0, *layers[0].shape[1::-1]]], float), mask is not None))
                yield layers[0]

    def photo(item: Item, frame: Floats, masked: bool) -> Photo:
        def mask(index: int) -> Flags | None:
            return _checked_mask(item, *colour_and_alpha(item.image)) if masked else None

        return Photo(item.name, partial(as_pixels, item.image, levels), frame, mask=mask)

    levels = levels_of(colours())
    return [photo(*crop) for crop in usable], levels


def _checked_mask(item: Item, colour: np.ndarray, alpha: np.ndarray | None) -> Flags | None:
    """The mask of a crop that shows something, or None if it is opaque."""
    mask = None if alpha is None else alpha > alpha.max() / 2
    if mask is not None and not mask.any():
        raise InputError(f"{item.where}: the crop is fully transparent. Remove it, or fix its alpha channel.")
    if _is_flat(colour, mask):
        raise InputError(
            f"{item.where}: the crop is one flat colour, so it shows nothing to learn. Remove it."
        )
    return None if mask is None or mask.all() else mask


def _is_flat(colour: np.ndarray, mask: Flags | None = None) -> bool:
    values = colour.reshape(-1, *colour.shape[2:]) if mask is None else colour[mask]
    return bool((values == values[0]).all())


def _layers(item: Item, notes: list[Note]) -> tuple[np.ndarray, np.ndarray | None] | None:
    """A broken file is noted and gives None. A wrong array is the caller's mistake, and raises."""
    try:
        return colour_and_alpha(item.image, item.name)
    except InputError as error:
        if not item.path:
            raise
        notes.append(unreadable_note(error))
        return None


def _decodes(image: ImageLike, notes: list[Note], name: str = "") -> bool:
    item = Item(name, image)
    with suppress(InputError):
        if item.path and decodes_as_jpeg(item.path):
            return True
    return _layers(item, notes) is not None


def _background(negatives: Any) -> list[Item]:
    if negatives is None:
        return []
    if isinstance(negatives, str | PathLike):
        if files := list_images(negatives):
            return [Item(file.name, file) for file in files]
        raise InputError(f"{negatives}: the folder of negatives holds no images. Check the path.")
    items = items_of(negatives, "negatives", may_be_empty=True)
    if any(item.boxes is not None for item in items):
        raise InputError("negatives holds (image, boxes) pairs. Pass images without the object.")
    return items


def _without(crops: Dataset, background: list[Item]) -> Dataset:
    """The crops, less the negatives that are kept in a subfolder of theirs."""
    negatives = _files(background)
    kept = (
        [sample for sample in crops.samples if sample.image.resolve() not in negatives] if negatives else []
    )
    return replace(crops, samples=kept, labels=sorted({s.labels[0] for s in kept})) if kept else crops


def _files(items: list[Item]) -> set[Path]:
    return {item.path.resolve() for item in items if item.path}


def _finished(
    examples: Examples,
    source: object,
    background: list[Item],
    objects: list[Item],
    splits: Sequence[str] = (),
) -> Examples:
    """Check that there is something to learn, add the background, and tell the user of every change."""
    photos, notes = list(examples.photos), examples.notes
    if not any(len(photo.boxes) for photo in photos):
        raise _no_objects(source, notes)
    if not examples.cropped and all(map(_has_only_flat_boxes, photos)):
        raise InputError(
            f"{source}: every box is one flat colour, so there is nothing to learn. Check the boxes."
        )
    taken = _files(objects) if background else set()
    for item in background:
        file = item.path and item.path.resolve()
        if file in taken:
            notes.append(Note("skipped", "a negative that is also a training image", item.where))
        elif _decodes(item.image, notes, item.name):
            photos.append(Photo(item.name, partial(as_pixels, item.image, examples.levels)))
    messages = [summarise(notes)] if notes else []
    if len(splits) > 1:
        messages.append(f"learning from every split ({', '.join(splits)}); choose one with `split`")
    if messages:
        _log.warning("%s: %s", source, "; ".join(messages))
    return replace(examples, photos=photos)


def _has_only_flat_boxes(photo: Photo) -> bool:
    if not len(photo.boxes):
        return True
    pixels = photo.load()
    spans = np.hstack([np.floor(photo.boxes[:, :2]), np.ceil(photo.boxes[:, 2:])]).astype(int)
    return all(_is_flat(pixels[y0:y1, x0:x1]) for x0, y0, x1, y1 in spans)


def _no_objects(source: object, notes: list[Note]) -> InputError:
    why = f" ({summarise(notes)})" if notes else ""
    return InputError(
        f"{source}: there are no boxes to learn from{why}. Label an object that is not ignored."
    )
