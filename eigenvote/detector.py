"""What every detector does, whatever its method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from os import PathLike
from typing import Any, ClassVar, Generic, Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from eigenvote.backend import Backend
from eigenvote.data.examples import Examples
from eigenvote.data.levels import Levels
from eigenvote.detections import Detections
from eigenvote.errors import InputError, UsageError
from eigenvote.explanations import Fit, Support
from eigenvote.images import ImageLike, as_pixels
from eigenvote.model_file import Metadata, StoredArrays, write_model
from eigenvote.search import Range, Search, checked_search
from eigenvote.settings import Settings
from eigenvote.streaming import stream
from reference.arrays import Bytes, Floats

S = TypeVar("S", bound=Settings)


class Detector(ABC, Generic[S]):
    """A trained model on a backend. Make one with `eigenvote.train` or `eigenvote.load`."""

    method: ClassVar[str]
    preset: ClassVar[str]
    settings_type: ClassVar[type[Settings]]

    def __init__(self, stored: StoredArrays, settings: S, backend: Backend) -> None:
        """Subclasses take their arrays from `stored`, so a trained model is checked like a loaded one."""
        self._stored, self._backend = stored, backend
        self.settings = settings
        self.label = "object"
        self.threshold = 0.0
        self.levels: Levels | None = None
        """The range of 16-bit training crops, by which 16-bit images are then reduced to 8 bits."""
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

    @abstractmethod
    def _explain(self, pixels: Bytes, detection: Detections) -> Fit | Support: ...

    def detect(
        self,
        image: ImageLike,
        threshold: float | None = None,
        limit: int | None = None,
        scales: Range | None = None,
        angles: Range | None = None,
        region: Sequence[float] | None = None,
        ignore: ArrayLike | None = None,
    ) -> Detections:
        """Find the object in one image.

        Args:
            image: a path, a PIL image, or an array: (H, W) grey or (H, W, 3) RGB.
            threshold: the lowest score to return. None is the model's own; `-inf` gives every candidate.
            limit: at most this many, best first.
            scales: (low, high), relative to the training crops or the median training box.
            angles: (low, high) in degrees, counter-clockwise. Eigenspace only.
            region: (x0, y0, x1, y1): look at this part of the image only.
            ignore: an (H, W) mask of pixels that count as missing. Eigenspace only.
        """
        search = self._checked(threshold, limit, scales, angles, region, ignore)
        return self._detect_group([as_pixels(image, self.levels)], search)[0]

    @overload
    def detect_many(
        self, images: Iterable[ImageLike], *, errors: Literal["raise"] = "raise", **options: Any
    ) -> Iterator[Detections]: ...

    @overload
    def detect_many(
        self, images: Iterable[ImageLike], *, errors: Literal["yield"], **options: Any
    ) -> Iterator[Detections | InputError]: ...

    def detect_many(
        self, images: Iterable[ImageLike], *, errors: str = "raise", **options: Any
    ) -> Iterator[Detections | InputError]:
        """`detect` for each image, in order and in bounded memory.

        Args:
            images: any iterable. A few are drawn ahead, so that decoding overlaps with computing.
            errors: "raise" stops at a broken image; "yield" gives its error in place of its detections.
            **options: those of `detect`.
        """
        if errors not in ("raise", "yield"):
            raise UsageError(f"errors must be 'raise' or 'yield', not {errors!r}.")
        if isinstance(images, str | PathLike):
            raise UsageError(f"detect_many takes several images, not the one path {images}. Use detect.")
        detect_group = partial(self._detect_group, search=self._checked(**options))
        return stream(
            partial(as_pixels, levels=self.levels),
            detect_group,
            images,
            self._backend.batch,
            keep_going=errors == "yield",
        )

    def score_map(self, image: ImageLike) -> Floats:
        """(H, W): the score of an object of scale 1 centred on each pixel. Higher is better."""
        return self._score_map(as_pixels(image, self.levels))

    def explain(self, image: ImageLike, detection: Detections) -> Fit | Support:
        """The evidence for one detection, such as `found[0]`, in the image that it came from."""
        if not isinstance(detection, Detections) or len(detection) != 1:
            raise UsageError("explain takes exactly one detection, such as found[0].")
        return self._explain(as_pixels(image, self.levels), detection)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        settings = asdict(self.settings)
        metadata = Metadata(
            self.method, self.preset, self.label, self.threshold, settings, self.training, self.levels
        )
        write_model(path, metadata, self._stored.arrays)

    def _checked(
        self,
        threshold: Any = None,
        limit: Any = None,
        scales: Any = None,
        angles: Any = None,
        region: Any = None,
        ignore: Any = None,
    ) -> Search:
        for name, value in (("angles", angles), ("ignore", ignore)):
            if value is not None and self.method != "eigenspace":
                raise UsageError(f"{name} is for eigenspace models; this one is a {self.method} model.")
        threshold = self.threshold if threshold is None else threshold
        return checked_search(threshold, limit, scales, angles, region, ignore)

    def _detect_group(self, images: Sequence[Bytes], search: Search) -> list[Detections]:
        x0, y0, x1, y1 = search.region or (0, 0, None, None)
        for pixels in images:
            if search.ignore is not None and search.ignore.shape != pixels.shape[:2]:
                raise InputError(f"ignore has the shape {search.ignore.shape}, the image {pixels.shape[:2]}.")
            if x0 >= pixels.shape[1] or y0 >= pixels.shape[0]:
                raise InputError(f"region {search.region} is outside the image, of shape {pixels.shape[:2]}.")
        if search.ignore is not None:
            search = replace(search, ignore=search.ignore[y0:y1, x0:x1])
        results = []
        for found in self._search([pixels[y0:y1, x0:x1] for pixels in images], search):
            found = found[np.flatnonzero(found.scores >= search.threshold)[: search.limit]]
            results.append(
                replace(found, boxes=found.boxes + np.array([x0, y0] * 2, float), label=self.label)
            )
        return results
