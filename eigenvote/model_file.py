"""Model files: an `.npz` of arrays with JSON metadata, read without pickle."""

import json
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eigenvote.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Metadata:
    method: str
    preset: str
    label: str
    threshold: float
    settings: dict[str, Any]
    training: dict[str, Any]
    """A summary for people. No result depends on it."""


@dataclass(frozen=True)
class StoredArrays:
    """A model's arrays, handed out only once they are checked."""

    source: str
    arrays: dict[str, np.ndarray]

    def take(self, name: str, dtype: DTypeLike, *shape: int | None) -> np.ndarray:
        """The finite, non-empty array `name`. In `shape`, None stands for any length."""
        self.require(name in self.arrays, f"the array {name!r} is missing")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            n in (None, m) for n, m in zip(shape, array.shape, strict=True)
        )
        self.require(fits and array.size > 0, f"the array {name!r} has the wrong shape, {array.shape}")
        self.require(array.dtype == dtype, f"the array {name!r} has the wrong type, {array.dtype}")
        self.require(np.isfinite(array).all(), f"the array {name!r} is not finite")
        return array

    def require(self, holds: Any, fault: str) -> None:
        if not holds:
            raise InputError(f"{self.source}: the model is inconsistent: {fault}. Train it again.")


def write_model(path: str | PathLike[str], metadata: Metadata, arrays: dict[str, Any]) -> None:
    header = json.dumps({"format": "eigenvote", "version": FORMAT_VERSION, **asdict(metadata)})
    with Path(path).open("wb") as file:
        np.savez_compressed(file, metadata=np.frombuffer(header.encode(), np.uint8), **arrays)


def read_model(path: str | PathLike[str]) -> tuple[Metadata, StoredArrays]:
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("metadata").tobytes())
    del header["format"], header["version"]
    return Metadata(**header), StoredArrays(str(path), arrays)
