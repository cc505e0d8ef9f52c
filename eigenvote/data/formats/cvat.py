"""CVAT for images: one XML file, with shapes in half-open pixel coordinates."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from eigenvote.data.entries import Entry, Mark, Reading, ellipse, outlined, text
from eigenvote.data.locating import usual_folders
from eigenvote.data.parsing import declared_size, marks_ignored, numbers, tag_of
from eigenvote.errors import InputError


def read(path: Path, root: Element, reading: Reading) -> None:
    if root.find("{*}track") is not None:
        raise InputError(f'{path}: this is "CVAT for video". Export the task as "CVAT for images".')
    folders = usual_folders(path)
    for image in root.iterfind("{*}image"):
        name, marks = image.get("name", ""), []
        for index, shape in enumerate(image, 1):
            where = f"{path}, {name}, shape {index}"
            if mark := _mark(shape, where):
                marks.append(mark)
            elif tag_of(shape) != "tag":
                reading.skip("a shape that encloses nothing", where)
        size = declared_size(image.get("width"), image.get("height"))
        # A project's export has a folder for each subset, and the same name may be in several.
        subset = [path.parent / "images" / image.attrib["subset"]] if image.get("subset") else []
        reading.entries.append(Entry(name, str(path), subset + folders, marks, size))


def _mark(shape: Element, where: str) -> Mark | None:
    def values(*names: str) -> list[float]:
        return numbers([shape.get(name) for name in names], ", ".join(names), where)

    label, kind = text(shape.get("label")), tag_of(shape)
    ignored = marks_ignored({flag.get("name"): flag.text for flag in shape.iterfind("{*}attribute")})
    (degrees,) = numbers([shape.get("rotation", 0)], "rotation", where)
    if kind == "mask":
        x, y, width, height = values("left", "top", "width", "height")
        return Mark(label, (x, y, x + width, y + height), where, ignored)
    if kind == "box":
        x0, y0, x1, y1 = corners = values("xtl", "ytl", "xbr", "ybr")
        if not degrees:
            return Mark(label, corners, where, ignored)
        polygon = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])
    elif kind == "ellipse":
        polygon = ellipse(values("cx", "cy"), values("rx", "ry"))
    elif kind == "polygon":
        pairs = shape.get("points", "").strip().removesuffix(";").split(";")
        polygon = np.array([numbers(pair.split(","), "a point", where, 2) for pair in pairs])
    else:
        return None
    if degrees:
        centre, cos, sin = polygon.mean(axis=0), np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        polygon = (polygon - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre
    return outlined(label, [polygon], where, ignored)
