"""LabelMe: one JSON file to an image, with shapes in half-open pixel coordinates."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from eigenvote.data.entries import Entry, Mark, Reading, ellipse, outlined, text
from eigenvote.data.locating import usual_folders
from eigenvote.data.parsing import declared_size, marks_ignored, numbers, records


def read(path: Path, document: dict[str, Any], reading: Reading) -> None:
    marks: dict[object, Mark] = {}
    for index, shape in enumerate(records(document, "shapes", path), 1):
        where = f"{path}, shape {index}"
        mark = _mark(shape, where)
        if mark is None:
            reading.skip("a shape that encloses nothing", where)
        elif mark.outline and (group := text(shape.get("group_id"))):
            # The polygons of a group are the visible pieces of one object.
            first = marks.get((mark.label, group), mark._replace(outline=[]))
            pieces = [*(first.outline or []), *mark.outline]
            marks[mark.label, group] = outlined(
                mark.label, pieces, first.where, first.ignored or mark.ignored
            )
        else:
            marks[index] = mark
    size = declared_size(document.get("imageWidth"), document.get("imageHeight"))
    name = text(document.get("imagePath")) or path.stem
    entry = Entry(name, str(path), usual_folders(path), list(marks.values()), size, other_name=path.stem)
    reading.entries.append(entry)


def _mark(shape: dict[str, Any], where: str) -> Mark | None:
    label, kind = text(shape.get("label")), shape.get("shape_type") or "polygon"
    ignored = marks_ignored(shape) or marks_ignored(shape.get("flags"))
    if label == "__ignore__":
        label, ignored = "", True
    given = shape.get("points")
    points = [
        numbers(point, "a point", where, 2) for point in (given if isinstance(given, list) else [given])
    ]
    if kind in ("rectangle", "mask") and len(points) == 2:
        return Mark(label, [*points[0], *points[1]], where, ignored)
    if kind == "rectangle" and len(points) == 4:
        return outlined(label, [np.array(points)], where, ignored)._replace(outline=None)
    if kind == "circle" and len(points) == 2:
        return outlined(label, [ellipse(points[0], [math.dist(*points)] * 2)], where, ignored)
    if kind in ("polygon", "rotation", "oriented_rectangle") and len(points) >= 3:
        return outlined(label, [np.array(points)], where, ignored)
    return None
