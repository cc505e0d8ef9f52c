"""What `detect` and `propose` share: from files and folders to a stream of results."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING

import typer

from eigenvote.cli.display import say
from eigenvote.cli.outputs import check_outputs
from eigenvote.errors import InputError, UsageError
from eigenvote.progress import track
from eigenvote.text import counted

if TYPE_CHECKING:
    from eigenvote.detections import Detections
    from eigenvote.evaluation.writers import Writer

_FORMAT_BY_SUFFIX = {".csv": "csv", ".json": "coco", ".txt": "table"}


class Batch:
    """The images that some arguments name. One that fails is reported, and the others go on."""

    def __init__(self, arguments: Sequence[Path] | None, listed: Iterable[Path] = ()) -> None:
        from eigenvote.images import list_images

        self.failures = 0
        paths = list(listed)
        for argument in arguments or ():
            try:
                if not (found := list_images(argument)):
                    raise InputError(f"{argument}: there is no image here.")
                paths += found
            except InputError as error:
                self.fail(error)
        if not paths and not self.failures:
            raise UsageError("name at least one image, or a folder of images.")
        self.paths = list(dict.fromkeys(paths))

    def fail(self, error: object) -> None:
        say(f"error: {error}")
        self.failures += 1

    def write(
        self,
        results: Iterator[Detections | InputError],
        open_writer: Callable[[IO[str]], Writer],
        out: Path | None,
        draw: Path | None,
        other_inputs: Iterable[Path | None],
    ) -> None:
        """Write the result for each path as it comes. An interrupted run keeps those that it finished."""
        from eigenvote.images import SUFFIXES
        from eigenvote.writing import whole_file

        if out and out.suffix.lower() in (*SUFFIXES, ".npz"):
            # As in `--out *.jpg`, where the shell hands over the first photo.
            raise UsageError(f"--out takes a file for text, not {out}. For pictures, use --draw DIR.")
        drawings = (drawing_path(draw, path) for path in self.paths) if draw else ()
        check_outputs(chain([out], drawings), chain(self.paths, other_inputs))
        # A bar and results cannot share one terminal.
        paths = self.paths if out is None and sys.stdout.isatty() else track(self.paths, "Searching")
        done, interrupted = 0, False
        with whole_file(out, text=True) if out else nullcontext(sys.stdout) as file:
            writer = open_writer(file)
            try:
                for path, found in zip(paths, results, strict=True):
                    if isinstance(found, InputError):
                        self.fail(found if str(path) in str(found) else f"{path}: {found}")
                        continue
                    writer.write(str(path), found)
                    done += 1
                    if draw:
                        self._draw(path, found, draw)
            except KeyboardInterrupt:
                interrupted = True
            writer.close()
            status = 130 if interrupted else 1 if self.failures else 0
            if not done:
                # Leaving by an exception keeps an earlier file of that name.
                raise typer.Exit(status)
        if self.failures:
            say(f"{counted(done, 'image')} done, {self.failures:,} failed.")
        raise typer.Exit(status)

    def _draw(self, path: Path, found: Detections, folder: Path) -> None:
        from eigenvote.plots import draw_boxes, save

        try:
            save(draw_boxes(path, found), drawing_path(folder, path))
        except InputError as error:
            self.fail(error)


def drawing_path(folder: Path, image: Path) -> Path:
    """The image's name and a digest of its whole path: two of one name never meet, even in separate runs."""
    digest = hashlib.sha256(os.fsencode(image.absolute())).hexdigest()[:10]
    return folder / f"{image.stem[:55]}-{digest}.jpg"


def chosen_format(name: str | None, out: Path | None) -> str:
    if name:
        return name
    if out:
        return _FORMAT_BY_SUFFIX.get(out.suffix.lower(), "jsonl")
    return "table" if sys.stdout.isatty() else "jsonl"
