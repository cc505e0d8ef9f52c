"""Finding the image that an annotation names, after the set has moved between folders and systems."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from eigenvote.data.entries import Entry, text
from eigenvote.data.files import is_litter
from eigenvote.images import is_image_name, list_images


def usual_folders(annotation: Path) -> list[Path]:
    """Where labelling tools put the images of this annotation file, likeliest first."""
    here = annotation.parent
    above = folder_above(here)
    part = annotation.stem.removeprefix("instances_").removeprefix("person_keypoints_")
    folders = [here, here / "images" / part, here / "images", here / "JPEGImages", here / part, here / "data"]
    folders += [above / "images" / part, above / part, above / "JPEGImages", above / "images", above]
    if here.name and above.name.lower() == "annotations":
        folders += [folder_above(above) / name / here.name for name in ("JPEGImages", "images")]
    return folders


def folder_above(folder: Path) -> Path:
    return folder / ".." if folder.name in ("", "..") else folder.parent


def tails(name: str) -> list[str]:
    """A path from any system, then the same with one leading folder less, and so on."""
    name = name.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    # Opening //host/share would send a Windows user's credentials to that host.
    local = name.startswith("/") and not name.startswith("//")
    return [name] * local + ["/".join(parts[start:]) for start in range(len(parts))[-32:]]


def first_existing(name: str, folders: Sequence[Path]) -> Path | None:
    paths = (folder / tail for tail in tails(name) for folder in folders)
    return next((path for path in paths if os.path.exists(path)), None)  # noqa: PTH110 - never raises


class Locator:
    """Finds images by name. `root` replaces each entry's own folders; `tree` is the last resort."""

    def __init__(self, root: Path | None, tree: Path | None) -> None:
        self._root, self._tree = root, tree
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def locate(self, entries: Sequence[Entry]) -> list[Path | None]:
        """The image of each entry. A file that one entry names exactly is never guessed for another."""
        found = [self._exactly(entry) for entry in entries]
        taken = set(found)
        for index, entry in enumerate(entries):
            if found[index] is None and (guess := self._loosely(entry)) not in taken:
                found[index] = guess
                taken.add(guess)
        return found

    def beside(self, images: Iterable[Path]) -> list[Path]:
        """The other images in the folders of these."""
        known = set(images)
        listings = [self._listing(folder) for folder in {image.parent for image in known}]
        return sorted({file for listing in listings for files in listing.values() for file in files} - known)

    def _folders(self, entry: Entry) -> Sequence[Path]:
        return [self._root] if self._root else entry.folders

    def _exactly(self, entry: Entry) -> Path | None:
        paths = (folder / tail for tail in tails(entry.name)[:1] for folder in self._folders(entry))
        return next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113 - never raises

    def _loosely(self, entry: Entry) -> Path | None:
        names = [tails(name) for name in (entry.name, entry.other_name) if name]
        for path in (folder / tail for name in names for tail in name for folder in self._folders(entry)):
            if match := _match(path, self._listing(path.parent)):
                return match
        matches = (_match(Path(name[-1]), self._whole_tree) for name in names if name)
        return next(filter(None, matches), None)

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(OSError, ValueError):
                self._listings[folder] = _by_stem(f for f in folder.iterdir() if not is_litter(f.name))
        return self._listings[folder]

    @cached_property
    def _whole_tree(self) -> dict[str, list[Path]]:
        return _by_stem(list_images(self._tree)) if self._tree else {}


def _by_stem(files: Iterable[Path]) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for file in filter(is_image_name, files):
        index[text(file.stem).casefold()].append(file)
    return index


def _match(wanted: Path, index: dict[str, list[Path]]) -> Path | None:
    """The one file that differs from `wanted` by no more than case and suffix."""
    stem = wanted.stem if is_image_name(wanted) else wanted.name
    files = index.get(text(stem).casefold(), [])
    if len(files) > 1:
        files = [file for file in files if file.name == wanted.name or file.stem == wanted.name]
    return files[0] if len(files) == 1 else None
