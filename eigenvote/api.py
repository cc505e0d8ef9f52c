"""Making a detector: from examples, or from a file."""

import time
from importlib import import_module
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from eigenvote.backend import get_backend
from eigenvote.data.examples import Examples, gather_examples
from eigenvote.detector import Detector
from eigenvote.errors import InputError, UsageError
from eigenvote.model_file import read_model

# Imported on demand, so that one method does not pay for loading the others.
_DETECTORS = {
    ("eigenspace", "default"): "eigenvote.eigenspace.default:EigenspaceDetector",
    ("eigenspace", "paper"): "eigenvote.eigenspace.paper:PaperEigenspaceDetector",
    ("hough", "default"): "eigenvote.hough.default:HoughDetector",
    ("hough", "paper"): "eigenvote.hough.paper:PaperHoughDetector",
}


def detector_type(method: str, preset: str) -> type[Detector[Any]]:
    if method not in ("eigenspace", "hough"):
        raise UsageError(f"method must be 'eigenspace' or 'hough', not {method!r}.")
    if preset not in ("default", "paper"):
        raise UsageError(f"preset must be 'default' or 'paper', not {preset!r}.")
    module, name = _DETECTORS[method, preset].split(":")
    return getattr(import_module(module), name)


def train(
    data: Any,
    method: str = "eigenspace",
    images: str | PathLike[str] | None = None,
    negatives: Any = None,
    label: str | None = None,
    preset: str = "default",
    seed: int = 0,
    backend: str = "jax",
    **settings: Any,
) -> Detector[Any]:
    """Learn a detector.

    Args:
        data: a folder of crops (alpha is the mask), an annotation file or folder, or arrays.
        method: "eigenspace" for one known object, "hough" for a class of objects.
        images: the folder that an annotation's file names start from, if they are not found beside it.
        negatives: a folder of images without the object, or arrays.
        label: the class to learn, if the data has several.
        preset: "default", or "paper" for the method as published.
        seed: one seed gives one model.
        backend: "jax" or "numpy".
        **settings: the method's own settings.
    """
    kind = detector_type(method, preset)
    checked = kind.settings_type.from_keywords(settings)
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"seed must be a whole number of at least 0, not {seed!r}.")
    examples = data if isinstance(data, Examples) else gather_examples(data, images, negatives, label)
    start = time.perf_counter()
    detector = kind.fit(examples, checked, np.random.default_rng(seed), get_backend(backend))
    detector.label, detector.levels = examples.label, examples.levels
    detector.training |= {
        "objects": sum(len(photo.boxes) for photo in examples.photos),
        "images": len(examples.photos),
        "seed": int(seed),
        "seconds": round(time.perf_counter() - start, 2),
    }
    return detector


def load(path: str | PathLike[str], backend: str = "jax") -> Detector[Any]:
    """Open a model file. Either backend opens any model."""
    metadata, arrays = read_model(path)
    try:
        kind = detector_type(metadata.method, metadata.preset)
        settings = kind.settings_type.from_keywords(metadata.settings)
    except UsageError as error:
        raise InputError(f"{path}: not a usable detector: {error}") from None
    detector = kind(arrays, settings, get_backend(backend))
    detector.label, detector.threshold = metadata.label, metadata.threshold
    detector.training, detector.levels = metadata.training, metadata.levels
    return detector
