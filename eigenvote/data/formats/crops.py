"""Crops: each image is one object."""

from pathlib import Path

from eigenvote.data.entries import Entry, Mark, Reading, text
from eigenvote.images import list_images


def read(path: Path, reading: Reading) -> None:
    """The label is the name of the folder, or of each subfolder if all the crops lie in several."""
    reading.units = "fractions"
    folder = path if path.is_dir() else path.parent
    names = [image.relative_to(folder) for image in list_images(path)]
    in_classes = all(len(name.parts) > 1 for name in names) and len({name.parts[0] for name in names}) > 1
    own = path.resolve().name if path.is_dir() else path.stem
    for name in names:
        where = str(folder / name)
        mark = Mark(text(name.parts[0] if in_classes else own), (0, 0, 1, 1), where)
        reading.entries.append(Entry(name.as_posix(), where, [folder], [mark]))
