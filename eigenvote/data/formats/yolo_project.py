"""The files that describe a YOLO set: its class names and its splits."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from eigenvote.data.entries import Reading, text
from eigenvote.data.locating import first_existing, folder_above
from eigenvote.data.parsing import read_bytes, read_lines
from eigenvote.errors import InputError

NAME_FILES = ("classes.txt", "labels.txt", "_darknet.labels")
SUFFIXES = (".yaml", ".yml", ".data", ".names")
_PATTERNS = ("data.yaml", "*.yaml", "*.yml", "*.data", *NAME_FILES, "obj.names", "*.names")
_SPLITS = ("train", "val", "valid", "test")


@dataclass(frozen=True)
class Project:
    file: Path
    names: dict[str, str] = field(default_factory=dict)
    """By class number."""
    splits: dict[str, list[str]] = field(default_factory=dict)
    """The folders or lists of images in each."""
    base: str = ""
    has_key_points: bool = False

    @property
    def folder(self) -> Path:
        return self.file.parent

    def label(self, index: float, where: str) -> str:
        if not (index >= 0 and index.is_integer()):
            raise InputError(f"{where}: the class {index:g} is not a whole number from 0. Fix the line.")
        number = str(int(index))
        if self.names and number not in self.names:
            raise InputError(f"{where}: class {number} has no name in {self.file}. Add it, or fix the line.")
        return self.names.get(number, number)

    def sources(self, split: str, reading: Reading | None = None) -> list[Path]:
        """The folders and lists of a split. A missing one is noted in `reading`, or else is an error."""
        bases = filter(None, [first_existing(self.base, [self.folder, folder_above(self.folder)])])
        # The copy beside this file comes first: `path` often still names the place that it was copied from.
        folders, found = [self.folder, *bases], []
        for name in self.splits[split]:
            # Roboflow writes ../train/images for a folder beside the file.
            source = first_existing(name.removeprefix("../"), folders) or first_existing(name, folders)
            if source:
                found.append(source)
            elif reading:
                reading.skip("a split that was not found", f"{self.file}, {name}")
            else:
                raise InputError(f"{self.file}: {name!r} was not found. Fix the path of {split!r}.")
        return found


def project_for(path: Path) -> Project:
    """What `path` says, if it is such a file, or else the nearest one in or above its folder."""
    if path.is_file() and (path.suffix.lower() in SUFFIXES or path.name.lower() in NAME_FILES):
        return _read(path)
    folder = start = path if path.is_dir() else path.parent
    # Only labels/train and its like lie two levels down. Any further, the names may be another set's.
    for _ in range(3 if {"images", "labels"} & set(start.absolute().parts[-2:]) else 2):
        files = sorted(folder.glob("[!.]*.*"))
        for file in (f for pattern in _PATTERNS for f in files if fnmatchcase(f.name.lower(), pattern)):
            # Other programs use these suffixes too, and their files need not parse.
            foreign = file.suffix.lower() in (".yaml", ".yml", ".data") and b"names" not in read_bytes(file)
            if not foreign and (project := _read(file)).names:
                return project
        folder = folder_above(folder)
    return Project(start / "classes.txt")


def _read(file: Path) -> Project:
    if file.suffix.lower() in (".yaml", ".yml"):
        return _ultralytics(file)
    if file.suffix.lower() == ".data":
        return _darknet(file)
    return Project(file, _numbered([line for _, line in read_lines(file)]))


def _ultralytics(file: Path) -> Project:
    try:
        # This loader builds only strings, lists and mappings, so a class called "no" or "007" stays as it is.
        document = yaml.load(read_bytes(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{file}: not valid YAML: {' '.join(str(error).split())}. Fix the file.") from None
    if not isinstance(document, dict):
        return Project(file)
    given = {
        name: document.get(name) for name in _SPLITS if document.get(name) not in (None, "", "null", "~")
    }
    splits = {
        name: list(map(text, paths if isinstance(paths, list) else [paths])) for name, paths in given.items()
    }
    return Project(
        file, _numbered(document.get("names")), splits, text(document.get("path")), "kpt_shape" in document
    )


def _darknet(file: Path) -> Project:
    pairs = (line.partition("=") for _, line in read_lines(file))
    settings = {key.strip(): value.strip() for key, _, value in pairs}
    names = first_existing(settings.get("names", ""), [file.parent])
    listed = [line for _, line in read_lines(names)] if names else []
    return Project(
        file, _numbered(listed), {name: [settings[name]] for name in _SPLITS if settings.get(name)}
    )


def _numbered(names: Any) -> dict[str, str]:
    pairs = names.items() if isinstance(names, dict) else enumerate(names if isinstance(names, list) else [])
    return {text(number): text(name) for number, name in pairs}
