"""Checks on where results go, made before the work starts."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from eigenvote.errors import UsageError

if TYPE_CHECKING:
    from eigenvote.data.dataset import Dataset


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse a file that cannot be written, or that is one of `inputs` under any name."""
    existing = {}
    for output in filter(None, outputs):
        nearest = next(path for path in (output, *output.absolute().parents) if path.exists())
        if nearest == output and output.is_dir():
            raise UsageError(f"{output} is a folder. Name a file.")
        if nearest != output and not nearest.is_dir():
            raise UsageError(f"{output} cannot be written: {nearest} is not a folder. Choose another path.")
        if not os.access(nearest, os.W_OK):
            raise UsageError(f"{output} cannot be written: {nearest} is read-only. Choose another path.")
        if identity := _identity(output):
            existing[identity] = output
    if existing:
        for identity in map(_identity, filter(None, inputs)):
            if identity in existing:
                raise UsageError(f"{existing[identity]} is an input, and would be lost. Choose another path.")


def files_of(dataset: Dataset) -> Iterable[Path]:
    """The images of a dataset, and the files that its annotations may have come from."""
    yield from (sample.image for sample in dataset.samples)
    yield dataset.source
    suffixes = {"coco": [".json"], "labelme": [".json"], "yolo": [".txt", ".yaml", ".yml", ".names", ".data"]}
    if dataset.source.is_dir() or dataset.format == "yolo":
        folder = dataset.source if dataset.source.is_dir() else dataset.source.parent
        wanted = suffixes.get(dataset.format, [".xml", ".txt"])
        yield from (path for path in folder.rglob("*") if path.suffix.lower() in wanted)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if path.is_file() else None
