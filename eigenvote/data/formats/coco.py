"""COCO: one JSON file of images, categories and annotations. A box is x, y, width, height."""

from pathlib import Path
from typing import Any

import numpy as np

from eigenvote.data.dataset import Outline
from eigenvote.data.entries import Entry, Mark, Reading, outlined, text
from eigenvote.data.locating import usual_folders
from eigenvote.data.parsing import declared_size, marks_ignored, numbers, records
from eigenvote.errors import InputError


def read(path: Path, document: dict[str, Any], reading: Reading) -> None:
    labels = {}
    for category in records(document, "categories", path):
        key = _key(category.get("id"))
        if key and (label := text(category.get("name"))):
            labels[key], reading.category_ids[label] = label, category["id"]

    marks: dict[str, list[Mark]] = {}
    folders = usual_folders(path)
    for index, image in enumerate(records(document, "images", path), 1):
        key, name = _key(image.get("id")), image.get("file_name") or image.get("coco_url")
        if not key or key in marks or not isinstance(name, str):
            raise InputError(
                f"{path}, image {index}: it needs a file_name and an id of its own. Fix the entry."
            )
        marks[key] = []
        size = declared_size(image.get("width"), image.get("height"))
        reading.entries.append(Entry(name, str(path), folders, marks[key], size, image["id"]))

    for index, annotation in enumerate(records(document, "annotations", path), 1):
        where = f"{path}, annotation {index}"
        image_key, category_key = _key(annotation.get("image_id")), _key(annotation.get("category_id"))
        if image_key not in marks:
            reading.skip("an annotation of an image that is not listed", where)
            continue
        if category_key and category_key not in labels:
            reading.repair("a category without a name, named by its id", where)
        if mark := _mark(annotation, labels.get(category_key, category_key), where, reading):
            marks[image_key].append(mark)
            if category_key:
                reading.category_ids[mark.label] = annotation["category_id"]


def _key(identifier: Any) -> str:
    """Converters mix 7, 7.0 and "7" in one file."""
    return text(identifier).removesuffix(".0")


def _mark(annotation: dict[str, Any], label: str, where: str, reading: Reading) -> Mark | None:
    ignored = marks_ignored(annotation) or marks_ignored(annotation.get("attributes"))
    outline = None if ignored and annotation.get("bbox") else _outline(annotation, where, reading)
    if annotation.get("bbox"):
        x, y, width, height = numbers(annotation["bbox"], "bbox (x, y, width, height)", where, 4)
        return Mark(label, (x, y, x + width, y + height), where, ignored, outline)
    if outline:
        return outlined(label, outline, where, ignored)
    reading.skip("an object without a box", where)
    return None


def _outline(annotation: dict[str, Any], where: str, reading: Reading) -> Outline | None:
    segmentation = annotation.get("segmentation")
    if not segmentation or segmentation == [[]]:
        return None
    if isinstance(segmentation, list):
        parts = segmentation if isinstance(segmentation[0], list) else [segmentation]
        polygons = [np.array(numbers(part, "segmentation", where)) for part in parts]
        if all(len(part) >= 6 and len(part) % 2 == 0 and np.isfinite(part).all() for part in polygons):
            return [part.reshape(-1, 2) for part in polygons]
    reading.repair("a segmentation that is not polygons, left out", where)
    return None
