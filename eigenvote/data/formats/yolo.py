"""YOLO, in Darknet's and Ultralytics' layouts: one text file to an image, in fractions of its size."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from eigenvote.data.entries import Entry, Mark, Reading, outlined
from eigenvote.data.files import files_under
from eigenvote.data.formats.yolo_project import NAME_FILES, Project, project_for
from eigenvote.data.locating import first_existing, folder_above
from eigenvote.data.parsing import numbers, read_lines
from eigenvote.data.splits import no_such_split, within_split
from eigenvote.errors import InputError
from eigenvote.images import is_image_name

_NOT_LABELS = re.compile(r"(readme|licen[cs]e).*|(train|trainval|val|valid|test)\.txt", re.IGNORECASE)


def label_files(path: Path) -> list[Path]:
    """The files that may hold the labels of a folder. Those of `images` lie in `labels`."""
    twin = _swapped(path, "images", "labels")
    return list(filter(_may_hold_labels, files_under(twin if twin.is_dir() else path)))


def looks_like_labels(file: Path) -> bool:
    try:
        return len(numbers(read_lines(file)[0][1].split(), "a row", file)) >= 5
    except (InputError, IndexError):
        return False


def read(path: Path, split: str | None, reading: Reading) -> None:
    reading.units = "fractions"
    project = project_for(path)
    folder = path if path.is_dir() else path.parent
    splits = project.splits if project.folder == folder else {}
    if path.suffix.lower() == ".txt" and path.is_file() and path.name.lower() not in NAME_FILES:
        sources = [path]
    elif split in splits:
        sources, split = project.sources(split), None
    elif split and (folder / f"{split}.txt").is_file():
        sources, split = [folder / f"{split}.txt"], None
    elif split and splits:
        raise no_such_split(path, split, splits)
    else:
        reading.splits = list(splits)
        listed = [source for name in splits for source in project.sources(name, reading)]
        sources = listed if listed and (path.is_file() or not label_files(path)) else [folder]

    # Each folder of labels may have its own classes.txt.
    nearest = cache(lambda labels: project if project.names else project_for(labels))
    pairs: dict[Path, tuple[str, list[Path]]] = {}
    for source in sources:
        if source.is_dir():
            reading.unlisted = "background"
            files = within_split(label_files(source), source, split)
            pairs |= {file: _image_of(file, folder) for file in files}
        elif _lists_images(source):
            pairs |= _listed(source, project, reading)
        else:
            pairs[source] = _image_of(source, folder)
    for file, (name, folders) in pairs.items():
        marks = _marks(file, nearest(file.parent))
        reading.entries.append(Entry(name, str(file), folders, marks))


def _may_hold_labels(file: Path) -> bool:
    if file.suffix.lower() != ".txt" or file.name.lower() in NAME_FILES:
        return False
    return not _NOT_LABELS.fullmatch(file.name) or looks_like_labels(file)


def _swapped(path: Path, old: str, new: str) -> Path:
    """`path` with its last folder called `old` renamed."""
    parts = list(path.parts)
    if old in parts:
        parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)


def _image_of(file: Path, root: Path) -> tuple[str, list[Path]]:
    """The name, without its suffix, of a label file's image, and the folders that the name may start from."""
    if file.is_relative_to(root):
        name = file.relative_to(root)
    else:
        root, name = file.parent, Path(file.name)
    if "labels" in name.parts:
        return _swapped(name, "labels", "images").with_suffix("").as_posix(), [root]
    return name.with_suffix("").as_posix(), [_swapped(root, "labels", "images"), root, *_near(root)]


def _near(folder: Path) -> list[Path]:
    """Where the images are often kept when an export holds only the labels."""
    above = folder_above(folder)
    return [folder / "images", above / "images", above / "JPEGImages", folder_above(above) / "images"]


def _lists_images(file: Path) -> bool:
    return any(is_image_name(Path(line)) for _, line in read_lines(file)[:1])


def _listed(listing: Path, project: Project, reading: Reading) -> dict[Path, tuple[str, list[Path]]]:
    folders = [listing.parent, project.folder]
    pairs = {}
    for number, line in read_lines(listing):
        if file := _labels_of(line, folders):
            pairs[file] = (line, [*folders, file.parent, *_near(listing.parent)])
        else:
            reading.repair("an image without a label file, taken as background", line)
            reading.entries.append(Entry(line, f"{listing}, line {number}", folders, []))
    return pairs


def _labels_of(name: str, folders: list[Path]) -> Path | None:
    """The label file of a listed image. If the image is there, only its own folder is trusted."""
    image = first_existing(name, folders)
    path = image or Path(name.replace("\\", "/"))
    beside = path.parent / f"{path.stem}.txt"
    places = (_swapped(beside, "images", "labels"), _swapped(beside, "JPEGImages", "labels"), beside)
    if image:
        return next((place for place in places if place.is_file()), None)
    return next(filter(None, (first_existing(place.as_posix(), folders) for place in places)), None)


def _marks(file: Path, project: Project) -> Iterator[Mark]:
    for number, line in read_lines(file):
        if line.startswith("#"):
            continue
        where = f"{file}, line {number}"
        index, *values = numbers(line.split(), "a class and a box", where)
        # A fifth number is a confidence, and a pose has its key points after the box.
        if len(values) == 5 or project.has_key_points:
            values = values[:4]
        if len(values) < 4 or len(values) % 2:
            raise InputError(
                f"{where}: expected a class and 4 numbers, found {len(values)}. Fix or remove the line."
            )
        if max(values) > 2:
            raise InputError(f"{where}: {max(values):g} is not a fraction. Divide by the image's size.")
        label = project.label(index, where)
        if len(values) > 4:
            yield outlined(label, [np.reshape(values, (-1, 2))], where)
        else:
            x, y, width, height = values
            yield Mark(label, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), where)
