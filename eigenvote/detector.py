"""What every detector does, whatever its method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from os import PathLike
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from eigenvote.backend import Backend
from eigenvote.data.examples import Examples
from eigenvote.detections import Detections
from eigenvote.errors import UsageError
from eigenvote.images import ImageLike, as_pixels
from eigenvote.model_file import Metadata, StoredArrays, write_model
from eigenvote.search import Range, Search, checked_search
from eigenvote.settings import Settings
from reference.arrays import Bytes, Floats

S = TypeVar("S", bound=Settings)


class Detector(ABC, Generic[S]):
    """A trained model on a backend. Make one with `eigenvote.train` or `eigenvote.load`."""

    method: ClassVar[str]
    preset: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    turns: ClassVar[bool] = False
    """Whether it can search over angles."""

    def __init__(self, stored: StoredArrays, settings: S, backend: Backend) -> None:
        """Subclasses take their arrays from `stored`, so a trained model is checked like a loaded one."""
        self._stored, self._backend = stored, backend
        self.settings = settings
        self.label = "object"
        self.threshold = 0.0
        self.training: dict[str, Any] = {}

    @classmethod
    @abstractmethod
    def fit(
        cls, examples: Examples, settings: S, rng: np.random.Generator, backend: Backend
    ) -> "Detector[S]":
        """Learn the arrays and calibrate the threshold."""

    @property
    @abstractmethod
    def window(self) -> tuple[int, int]:
        """The (width, height) in pixels at which the model sees an object."""

    @abstractmethod
    def _search(self, images: Sequence[Bytes], search: Search) -> list[Detections]:
        """Suppressed detections, best first, for each image."""

    @abstractmethod
    def _score_map(self, pixels: Bytes) -> Floats: ...

    def detect(
        self,
        image: ImageLike,
        threshold: float | None = None,
        limit: int | None = None,
        scales: Range | None = None,
        angles: Range | None = None,
    ) -> Detections:
        """Find the object in one image."""
        return self._detect_group([as_pixels(image)], self._checked(threshold, limit, scales, angles))[0]

    def detect_many(
        self,
        images: Iterable[ImageLike],
        threshold: float | None = None,
        limit: int | None = None,
        scales: Range | None = None,
        angles: Range | None = None,
    ) -> Iterator[Detections]:
        """`detect` for each image, in order and in bounded memory."""
        search = self._checked(threshold, limit, scales, angles)
        return (self._detect_group([as_pixels(image)], search)[0] for image in images)

    def score_map(self, image: ImageLike) -> Floats:
        """(H, W): the score of an object of scale 1 centred on each pixel. Higher is better."""
        return self._score_map(as_pixels(image))

    def save(self, path: str | PathLike[str]) -> None:
        settings = asdict(self.settings)
        metadata = Metadata(self.method, self.preset, self.label, self.threshold, settings, self.training)
        write_model(path, metadata, self._stored.arrays)

    def _checked(self, threshold: Any, limit: Any, scales: Any, angles: Any) -> Search:
        if angles is not None and not self.turns:
            raise UsageError(f"angles is for eigenspace models; this one is a {self.method} model.")
        return checked_search(self.threshold if threshold is None else threshold, limit, scales, angles)

    def _detect_group(self, images: Sequence[Bytes], search: Search) -> list[Detections]:
        return [
            replace(found[found.scores >= search.threshold][: search.limit], label=self.label)
            for found in self._search(images, search)
        ]
