"""From a path to a dataset: which format it is, and which of its files to read."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from eigenvote.data.dataset import Dataset
from eigenvote.data.entries import Reading
from eigenvote.data.files import existing, files_under
from eigenvote.data.formats import coco, crops, cvat, dlib, labelme, voc, yolo, yolo_project
from eigenvote.data.parsing import read_document, tag_of
from eigenvote.data.repairs import assemble
from eigenvote.data.splits import no_such_split, split_folders, within_split
from eigenvote.errors import InputError, UsageError
from eigenvote.images import is_image_name

FORMATS = ("coco", "crops", "cvat", "dlib", "labelme", "voc", "yolo")

_READERS: dict[str, Callable[[Path, Any, Reading], None]] = {
    "coco": coco.read,
    "cvat": cvat.read,
    "dlib": dlib.read,
    "labelme": labelme.read,
    "voc": voc.read,
}
_XML_ROOTS = {"annotation": "voc", "annotations": "cvat", "dataset": "dlib"}
_ONE_FILE_AN_IMAGE = {"labelme": ".json", "voc": ".xml"}
_FOREIGN = "a file in no known annotation format"
Parser = Callable[[Path], Any]


def read_dataset(
    path: str | PathLike[str],
    images: str | PathLike[str] | None = None,
    format: str | None = None,
    split: str | None = None,
) -> Dataset:
    """Read labelled images. Only the headers of the images are opened.

    Args:
        path: an annotation file, a folder that holds annotations, a folder of crops, or one crop.
        images: the folder that the annotation's file names start from, if they are not found beside it.
        format: one of `FORMATS`, if the path does not tell.
        split: the part to read, such as "train": a VOC image set, a YOLO split, a subfolder, or a word
            in the name of an annotation file. Without it, every part is read.

    Returns:
        The dataset. Its `notes` list all that was repaired or skipped.
    """
    if format not in (None, *FORMATS):
        raise UsageError(f"format must be one of {', '.join(FORMATS)}, not {format!r}.")
    source, root = existing(path), None if images is None else existing(images)
    if root and not root.is_dir():
        raise InputError(f"{root}: not a folder. `images` names the folder that the file names start from.")
    # A large file is parsed once, though it is first asked for its format.
    parse = lru_cache(maxsize=1)(read_document)
    format = format or (
        _format_of_folder(source, split, parse) if source.is_dir() else _format_of_file(source, parse)
    )
    reading = Reading()
    # Coordinates that overflow or are NaN end as skipped boxes.
    with np.errstate(all="ignore"):
        if format == "crops":
            _read_crops(source, root, split, reading)
        elif format == "yolo":
            yolo.read(source, split, reading)
        else:
            _read_documents(source, format, split, parse, reading)
        return assemble(reading, format, source, root)


def _format_of_document(document: Any) -> str | None:
    if isinstance(document, Element):
        return _XML_ROOTS.get(tag_of(document))
    if isinstance(document, dict):
        return "labelme" if "shapes" in document else "coco" if "images" in document else None
    return None


def _format_of_file(file: Path, parse: Parser) -> str:
    suffix = file.suffix.lower()
    if is_image_name(file):
        return "crops"
    if suffix == ".txt" or suffix in yolo_project.SUFFIXES:
        return "voc" if voc.root_of_set(file) else "yolo"
    if suffix in (".json", ".xml") and (format := _format_of_document(parse(file))):
        return format
    raise InputError(
        f"{file}: not an image, nor COCO, CVAT, dlib, LabelMe, VOC or YOLO labels. Export it as one."
    )


def _format_of_folder(folder: Path, split: str | None, parse: Parser) -> str:
    found = set()
    groups = defaultdict(list)
    for file in _documents_under(folder):
        groups[file.parent, file.suffix].append(file)
    for files in groups.values():
        # The first known file speaks for its fellows, since one COCO file can take seconds to parse.
        likeliest = sorted(files, key=lambda file: (split or "") not in file.name)
        found.add(next(filter(None, (_format_of_document(parse(file)) for file in likeliest)), None))
    labels = yolo.label_files(folder)
    if any(map(yolo.looks_like_labels, labels)) or (not any(found) and _is_yolo_project(folder, labels)):
        found.add("yolo")
    formats = sorted(filter(None, found))
    if len(formats) > 1:
        raise InputError(f"{folder}: it holds {' and '.join(formats)} labels. Choose one with `format`.")
    return formats[0] if formats else "crops"


def _is_yolo_project(folder: Path, labels: list[Path]) -> bool:
    """Photos whose label files are all empty or malformed must not pass for crops."""
    project = yolo_project.project_for(folder) if labels or any(folder.glob("*.yaml")) else None
    if project and project.names and project.folder == folder:
        return True
    stems = {file.stem for file in files_under(folder) if is_image_name(file)}
    return any(file.stem in stems for file in labels)


def _documents_under(folder: Path, *suffixes: str) -> list[Path]:
    return [file for file in files_under(folder) if file.suffix.lower() in (suffixes or (".json", ".xml"))]


def _read_crops(source: Path, root: Path | None, split: str | None, reading: Reading) -> None:
    if root:
        raise UsageError(f"{source} holds no annotations, so `images` has no use. Pass the annotations.")
    if split and not (source / split).is_dir():
        raise no_such_split(source, split, [])
    crops.read(source / split if split else source, reading)
    if not reading.entries:
        raise InputError(f"{source}: the folder holds no images and no annotations. Check the path.")
    for file in _documents_under(source, ".json", ".xml", ".csv") if source.is_dir() else []:
        reading.skip(f"{_FOREIGN}, so each image is one crop", file)


def _read_documents(source: Path, format: str, split: str | None, parse: Parser, reading: Reading) -> None:
    if format in _ONE_FILE_AN_IMAGE:
        files = _files_of_images(source, format, split, reading)
    elif source.is_dir():
        files = [_file_of_set(source, format, split, parse)]
    else:
        files = within_split([source], source.parent, split, by_stem=True)
    known = 0
    for file in files:
        if _format_of_document(document := parse(file)) == format:
            _READERS[format](file, document, reading)
            known += 1
        else:
            reading.skip(_FOREIGN, file)
    if not known:
        raise InputError(f"{source}: it holds no {format} labels. Check the path and `format`.")


def _files_of_images(source: Path, format: str, split: str | None, reading: Reading) -> list[Path]:
    if format == "voc" and source.is_file() and (root := voc.root_of_set(source)):
        return voc.in_set(_documents_under(root, ".xml"), source, reading)
    if not source.is_dir():
        return within_split([source], source.parent, split)
    files = _documents_under(source, _ONE_FILE_AN_IMAGE[format])
    sets = voc.image_sets(source) if format == "voc" else {}
    if split is None:
        reading.unlisted = "unlabelled"
        reading.splits = [name for name in sets if "_" not in name] or split_folders(files, source)
    elif split in sets:
        return voc.in_set(files, sets[split], reading)
    elif sets:
        raise no_such_split(source, split, sets)
    return within_split(files, source, split)


def _file_of_set(folder: Path, format: str, split: str | None, parse: Parser) -> Path:
    """The one file in `folder` that describes the whole set, or the split."""
    files = _documents_under(folder, ".json" if format == "coco" else ".xml")
    files = within_split(files, folder, split, by_stem=True)
    files = [file for file in files if _format_of_document(parse(file)) == format]
    if len(files) != 1:
        names = ", ".join(file.relative_to(folder).as_posix() for file in files[:6])
        way_out = (
            f"Name one, or choose it with `split`: {names}." if files else "Check the path and `format`."
        )
        raise InputError(f"{folder}: it holds {len(files)} {format} files. {way_out}")
    return files[0]
