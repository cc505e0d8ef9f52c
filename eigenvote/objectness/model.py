"""What both presets of objectness do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np

from eigenvote.backend import Backend
from eigenvote.data.examples import Photo
from eigenvote.detections import Detections
from eigenvote.model_file import Metadata, StoredArrays, write_model
from reference.arrays import Bytes

COVERED = 0.5
"""The IoU from which a window counts as covering an object."""


class Objectness(ABC):
    """A model for `eigenvote.propose`. Make one with `eigenvote.train_objectness`."""

    method: ClassVar[str] = "objectness"
    preset: ClassVar[str]

    def __init__(self, stored: StoredArrays) -> None:
        """Subclasses take their arrays from `stored`, so a trained model is checked like a loaded one."""
        self._stored = stored
        self.training: dict[str, Any] = {}

    @classmethod
    @abstractmethod
    def fit(cls, photos: Sequence[Photo], rng: np.random.Generator, backend: Backend) -> Self: ...

    @abstractmethod
    def propose(self, pixels: Bytes, count: int, backend: Backend) -> Detections:
        """At most `count` boxes, best first."""

    def save(self, path: str | PathLike[str]) -> None:
        metadata = Metadata(self.method, self.preset, "object", 0.0, {}, self.training)
        write_model(path, metadata, self._stored.arrays)
