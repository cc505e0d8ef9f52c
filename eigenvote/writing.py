"""Files that are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import IO, Any

from eigenvote.errors import InputError


@contextmanager
def whole_file(path: str | PathLike[str], text: bool = False) -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` only if the block ends without an error.

    Missing folders are made. With `text`, the file takes strings and stores them as UTF-8.
    """
    options: dict[str, Any] = (
        {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""} if text else {}
    )
    kind = "t" if text else "b"
    # A link is written through, not replaced.
    target = Path(os.path.realpath(path))
    draft = target.parent / f".eigenvote-{secrets.token_hex(8)}.part"
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe must not be replaced by a file, and a folder fails here.
            with Path(path).open("w" + kind, **options) as file:
                yield file
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("x" + kind, **options) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written: {error.strerror or error}. Choose another path."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()
