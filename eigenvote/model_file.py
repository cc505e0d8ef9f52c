"""Model files: an `.npz` of arrays with JSON metadata, read without pickle."""

import json
import math
import zipfile
from dataclasses import asdict, dataclass
from os import PathLike
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike

from eigenvote.data.files import existing, unreadable
from eigenvote.data.levels import Levels
from eigenvote.errors import InputError
from eigenvote.limits import MAX_METADATA_BYTES, MAX_MODEL_ARRAYS, MAX_MODEL_BYTES
from eigenvote.writing import whole_file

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
    levels: Levels | None = None
    """How the training crops were brought from 16 bits to 8, if they were."""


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
    """Write the model whole or not at all, and only if `read_model` would open it."""
    document = {"format": "eigenvote", "version": FORMAT_VERSION, **asdict(metadata)}
    header = json.dumps(document, default=lambda value: value.tolist()).encode()
    _metadata(header, path)
    stored: dict[str, Any] = {"metadata": np.frombuffer(header, np.uint8), **arrays}
    _check_size(len(stored), sum(np.asarray(array).nbytes for array in stored.values()), len(header), path)
    with whole_file(path) as file:
        np.savez_compressed(file, **stored)


def read_model(path: str | PathLike[str]) -> tuple[Metadata, StoredArrays]:
    """A model's checked metadata and its arrays. Whether those fit together is for its detector to check."""
    try:
        file = existing(path).open("rb")
    except OSError as error:
        raise unreadable(path, error) from None
    with file:
        try:
            return _read_archive(file, path)
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib and NumPy raise many types on damaged data.
            raise InputError(
                f"{path}: the model is truncated or damaged ({error}). Copy it or train it again."
            ) from None


def _read_archive(file: IO[bytes], path: object) -> tuple[Metadata, StoredArrays]:
    if file.read(2) != b"PK":
        raise _foreign(path)
    _check_size(0, file.seek(0, 2), 0, path)
    with zipfile.ZipFile(file) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if "metadata" not in members:
            raise _foreign(path)
        unpacked = sum(member.file_size for member in members.values())
        _check_size(len(members), unpacked, members["metadata"].file_size, path)
        metadata = _metadata(_read_array(archive, members.pop("metadata")).tobytes(), path)
        arrays = {name: _read_array(archive, member) for name, member in members.items()}
    return metadata, StoredArrays(str(path), arrays)


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    # zipfile unpacks the other methods without a bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename!r} is compressed in an unknown way")
    with archive.open(member) as stream:
        if npy.read_magic(stream) != (1, 0):
            raise ValueError(f"{member.filename!r} has an unknown header")
        shape, _, dtype = npy.read_array_header_1_0(stream)
        if dtype.kind not in "biuf":
            raise ValueError(f"{member.filename!r} does not hold plain numbers")
        # NumPy allocates what the header asks for before it reads.
        if math.prod(shape) * dtype.itemsize != member.file_size - stream.tell():
            raise ValueError(f"{member.filename!r} is not as long as its header says")
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False).astype(dtype.newbyteorder("="), copy=False)


def _metadata(header: bytes, path: object) -> Metadata:
    try:
        document = json.loads(header)
    except ValueError:
        raise _foreign(path) from None
    if not isinstance(document, dict) or document.get("format") != "eigenvote":
        raise _foreign(path)
    require = StoredArrays(str(path), {}).require
    version: Any = document.get("version")
    require(type(version) is int and version >= 1, "it has no format version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the model has format version {version}, newer than the {FORMAT_VERSION} "
            "that this release reads. Upgrade Eigenvote."
        )
    kinds = {"method": str, "preset": str, "label": str, "settings": dict, "training": dict}
    for name, kind in kinds.items():
        require(isinstance(document.get(name), kind), f"its {name!r} is missing or has the wrong type")
    threshold: Any = document.get("threshold")
    require(type(threshold) in (int, float) and not math.isnan(threshold), "its 'threshold' is not a number")
    levels = document.get("levels")
    if levels is not None:
        whole = isinstance(levels, list) and [type(level) for level in levels] == [int, int]
        require(whole and -(1 << 17) < levels[0] < levels[1] < 1 << 17, "its 'levels' are not a range")
        levels = Levels(*levels)
    return Metadata(threshold=float(threshold), levels=levels, **{name: document[name] for name in kinds})


def _check_size(arrays: int, total: int, header: int, path: object) -> None:
    if arrays > MAX_MODEL_ARRAYS or total > MAX_MODEL_BYTES or header > MAX_METADATA_BYTES:
        raise InputError(
            f"{path}: the model is over the limit of {MAX_MODEL_BYTES >> 20} MiB in {MAX_MODEL_ARRAYS} "
            f"arrays with {MAX_METADATA_BYTES >> 20} MiB of metadata. Train a smaller one."
        )


def _foreign(path: object) -> InputError:
    return InputError(f"{path}: not an Eigenvote model. Pass a file that `eigenvote train` or `save` wrote.")
