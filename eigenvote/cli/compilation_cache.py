"""JAX's persistent compilation cache, which spares every run but the first the wait for compiling."""

import os
import stat
from pathlib import Path

from eigenvote.cli.display import say

MAX_BYTES = 256 << 20


def use_compilation_cache(backend: str) -> None:
    """Call before JAX is imported, since it reads these settings then. A user's own settings stand."""
    choice = os.environ.get("EIGENVOTE_CACHE")
    if backend != "jax" or choice == "off" or "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    try:
        home = Path(choice or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "eigenvote")
        folder = _private_folder(home / "kernels")
    except (OSError, RuntimeError) as error:
        say(f"warning: compiled code is not kept: {error}. Set EIGENVOTE_CACHE to a private folder or off.")
        return
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(MAX_BYTES))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES", "-1")


def _private_folder(folder: Path) -> Path:
    """Whoever can write to the cache, or swap a folder above it, can run code as this user."""
    folder = folder.resolve()
    for part in (*reversed(folder.parents), folder):
        if not part.exists():
            part.mkdir(0o700, exist_ok=True)
        if os.name == "posix" and _others_can_write(part.stat(), is_cache=part == folder):
            raise PermissionError(f"others can write to {part}")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"{folder} is read-only")
    return folder


def _others_can_write(status: os.stat_result, is_cache: bool) -> bool:
    if is_cache:
        return status.st_uid != os.getuid() or bool(status.st_mode & (stat.S_IWGRP | stat.S_IWOTH))
    # Many systems give each user a group of one, with the user's number, and let it write by default.
    group = 0 if status.st_gid == os.getgid() == os.getuid() else stat.S_IWGRP
    # In a sticky folder, such as /tmp, only its owner can move an entry.
    swappable = status.st_mode & (group | stat.S_IWOTH) and not status.st_mode & stat.S_ISVTX
    return status.st_uid not in (0, os.getuid()) or bool(swappable)
