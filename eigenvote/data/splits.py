"""Choosing the training, validation or test part of a set by the names of its files and folders."""

import re
from collections.abc import Iterable
from pathlib import Path

from eigenvote.errors import InputError

_USUAL = ("train", "val", "valid", "test")


def within_split(files: list[Path], root: Path, split: str | None, by_stem: bool = False) -> list[Path]:
    """The files in a folder called `split`. With `by_stem`, also those with that word in their name."""
    if split is None:
        return files
    word = re.compile(rf"(^|[^a-z]){re.escape(split)}(ing)?($|[^a-z])", re.IGNORECASE)
    chosen = [file for file in files if split in _folders(file, root) or (by_stem and word.search(file.stem))]
    if not chosen:
        raise no_such_split(root, split, split_folders(files, root))
    return chosen


def split_folders(files: Iterable[Path], root: Path) -> list[str]:
    """The usual names of splits among the folders of these files."""
    folders = {name for file in files for name in _folders(file, root)}
    return [name for name in _USUAL if name in folders]


def no_such_split(path: Path, split: str, known: Iterable[str]) -> InputError:
    names = ", ".join(known)
    way_out = f"Choose one of: {names}." if names else "Leave `split` out."
    return InputError(f"{path}: there is no split {split!r}. {way_out}")


def _folders(file: Path, root: Path) -> tuple[str, ...]:
    return file.relative_to(root).parts[:-1] if file.is_relative_to(root) else ()
