"""The files in a user's folder, without what operating systems and notebooks leave there."""

import os
from pathlib import Path

from eigenvote.errors import InputError

_LITTER = frozenset({"__macosx", "@eadir", "$recycle.bin", "thumbs.db", "desktop.ini"})


def is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


def existing(path: str | os.PathLike[str]) -> Path:
    """`path`, once it is known to name a file or a folder."""
    try:
        os.stat(path)  # noqa: PTH116 - Path("") would name the current folder
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    return Path(path)


def unreadable(path: object, error: Exception) -> InputError:
    return InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}. Check the path.")


def files_under(folder: Path) -> list[Path]:
    """Every file in `folder` and below, sorted. Links are followed, and each folder is entered once."""

    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, error)

    found: list[Path] = []
    entered = {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        fresh = []
        for name in sorted(folders):
            target = Path(parent, name).resolve()
            if not is_litter(name) and name != "lost+found" and target not in entered:
                entered.add(target)
                fresh.append(name)
        folders[:] = fresh
        found += [Path(parent, name) for name in names if not is_litter(name)]
    return sorted(found)
