"""Pascal VOC: one XML file to an image. Corners count from 1 and are inclusive."""

from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element

from eigenvote.data.entries import Entry, Mark, Reading, text
from eigenvote.data.locating import folder_above, usual_folders
from eigenvote.data.parsing import declared_size, marks_ignored, numbers, read_lines, tag_of
from eigenvote.errors import InputError

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(path: Path, root: Element, reading: Reading) -> None:
    reading.units = "pixels from 1"
    marks = []
    for index, element in enumerate(root.iterfind("{*}object"), 1):
        where = f"{path}, object {index}"
        # Only the object's own box counts: those of its parts lie one level down.
        box = element.find("{*}bndbox")
        if box is None:
            reading.skip("an object without a box", where)
            continue
        corners = numbers([box.findtext("{*}" + name) for name in _CORNERS], ", ".join(_CORNERS), where)
        fields = {tag_of(child): child.text for child in element}
        marks.append(Mark(text(fields.get("name")), corners, where, marks_ignored(fields)))
    size = declared_size(root.findtext("{*}size/{*}width"), root.findtext("{*}size/{*}height"))
    # <filename> goes stale when files are renamed, so the annotation's own name comes first.
    given = (root.findtext("{*}filename") or "").strip()
    name = given if PureWindowsPath(given).stem == path.stem else path.stem + (Path(given).suffix or ".jpg")
    reading.entries.append(Entry(name, str(path), usual_folders(path), marks, size, other_name=given))


def image_sets(folder: Path) -> dict[str, Path]:
    """The image sets, by name, of the dataset whose root or `Annotations` folder this is."""
    roots = (folder, folder_above(folder))
    found = (
        sorted(root.glob("ImageSets/Main/[!.]*.txt")) or sorted(root.glob("ImageSets/[!.]*.txt"))
        for root in roots
    )
    return {file.stem: file for file in next(filter(None, found), [])}


def root_of_set(path: Path) -> Path | None:
    """The dataset's root, if `path` is one of its image sets."""
    return next((folder.parent for folder in path.absolute().parents[:2] if folder.name == "ImageSets"), None)


def in_set(files: list[Path], image_set: Path, reading: Reading) -> list[Path]:
    """Those of the annotation files that the set lists, in its order."""
    by_name = {name: file for file in files for name in (file.stem, f"{file.parent.name}/{file.stem}")}
    chosen = {}
    for number, line in read_lines(image_set):
        # A class's set adds 1, 0 or -1 to each name, and some tools keep the suffix.
        names = (line, line.rsplit(maxsplit=1)[0], line.rpartition(".")[0])
        if name := next((name for name in names if name in by_name), None):
            chosen[name] = by_name[name]
        else:
            reading.skip("a listed image without an annotation file", f"{image_set}, line {number}")
    if not chosen:
        raise InputError(f"{image_set}: it names no file in the Annotations folder. Choose another set.")
    return list(chosen.values())
