"""dlib's XML, as imglab writes it: one file, with boxes as left, top, width and height."""

from pathlib import Path
from xml.etree.ElementTree import Element

from eigenvote.data.entries import Entry, Mark, Reading, text
from eigenvote.data.locating import usual_folders
from eigenvote.data.parsing import declared_size, marks_ignored, numbers

_SIDES = ("left", "top", "width", "height")


def read(path: Path, root: Element, reading: Reading) -> None:
    folders = usual_folders(path)
    for image in root.iterfind("{*}images/{*}image"):
        name, marks = image.get("file", ""), []
        for index, box in enumerate(image.iterfind("{*}box"), 1):
            where = f"{path}, {name}, box {index}"
            x, y, width, height = numbers([box.get(side) for side in _SIDES], ", ".join(_SIDES), where)
            label = text(box.findtext("{*}label"))
            marks.append(Mark(label, (x, y, x + width, y + height), where, marks_ignored(box.attrib)))
        size = declared_size(image.get("width"), image.get("height"))
        reading.entries.append(Entry(name, str(path), folders, marks, size))
