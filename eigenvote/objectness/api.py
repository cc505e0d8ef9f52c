"""Proposing boxes, and training the model that does it."""

from functools import cache
from importlib import resources
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from eigenvote.backend import get_backend
from eigenvote.data.dataset import Dataset
from eigenvote.data.examples import every_object
from eigenvote.detections import Detections
from eigenvote.errors import InputError, UsageError
from eigenvote.images import ImageLike, as_pixels
from eigenvote.model_file import read_model
from eigenvote.objectness.default import DefaultObjectness
from eigenvote.objectness.model import Objectness
from eigenvote.objectness.paper import PaperObjectness
from eigenvote.resampling import is_blank

_PRESETS: dict[str, type[Objectness]] = {"default": DefaultObjectness, "paper": PaperObjectness}


def _model_type(preset: str) -> type[Objectness]:
    if preset not in list(_PRESETS):
        raise UsageError(f"preset must be 'default' or 'paper', not {preset!r}.")
    return _PRESETS[preset]


def _whole(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 0:
        raise UsageError(f"{name} must be a whole number of at least 0, not {value!r}.")
    return int(value)


def load_objectness(path: str | PathLike[str]) -> Objectness:
    """Open a model that `train_objectness` made, to propose for many images without reading it again."""
    metadata, arrays = read_model(path)
    if metadata.method != Objectness.method:
        raise InputError(
            f"{path}: its method is {metadata.method!r}, and proposals need an objectness model. "
            "Train one with `--method objectness`."
        )
    arrays.require(metadata.preset in _PRESETS, f"the preset {metadata.preset!r} is unknown")
    model = _PRESETS[metadata.preset](arrays)
    model.training = metadata.training
    return model


@cache
def shipped_objectness(preset: str) -> Objectness:
    """The model that comes with the package, fitted on Pascal VOC 2007 trainval images."""
    with resources.as_file(resources.files("eigenvote.objectness") / f"{preset}.npz") as path:
        return load_objectness(path)


def propose(
    image: ImageLike,
    count: int = 1000,
    preset: str = "default",
    model: Objectness | str | PathLike[str] | None = None,
    backend: str = "jax",
) -> Detections:
    """Boxes that are likely to hold an object of any class, best first.

    Args:
        image: a path, a PIL image or an array. One of a single colour gives no boxes.
        count: how many boxes. Fewer come back if the model has no more windows to offer.
        preset: which shipped model: "default", or "paper" for BING as published.
        model: your own model, from `train_objectness`, or its file. It brings its own preset.
        backend: "jax" or "numpy".
    """
    _model_type(preset)
    count, runner = _whole("count", count), get_backend(backend)
    if model is None:
        model = shipped_objectness(preset)
    elif isinstance(model, str | PathLike):
        model = load_objectness(model)
    if not isinstance(model, Objectness):
        raise UsageError(f"model must be an objectness model or its file, not a {type(model).__name__}.")
    if preset not in ("default", model.preset):
        raise UsageError(f"the model has the preset {model.preset!r}, not {preset!r}. Leave preset out.")
    pixels = as_pixels(image)
    return Detections.none() if is_blank(pixels) else model.propose(pixels, count, runner)


def train_objectness(
    data: Dataset | str | PathLike[str],
    images: str | PathLike[str] | None = None,
    preset: str = "default",
    split: str | None = None,
    seed: int = 0,
    backend: str = "jax",
) -> Objectness:
    """Learn what objects look like from the boxes of every label.

    Args:
        data: an annotation file or folder, or a dataset that is already read.
        images: the folder that an annotation's file names start from, if they are not found beside it.
        preset: "default", or "paper" for BING as published.
        split: the part of the data to learn from, such as Pascal VOC's "trainval".
        seed: one seed gives one model.
        backend: "jax" or "numpy".
    """
    from eigenvote.data.reading import read_dataset  # Proposing does without the parsers.

    kind, seed, runner = _model_type(preset), _whole("seed", seed), get_backend(backend)
    if isinstance(data, Dataset) and (images is not None or split is not None):
        raise UsageError("images and split choose what to read, and this dataset is already read.")
    dataset = data if isinstance(data, Dataset) else read_dataset(data, images, split=split)
    if dataset.format == "crops":
        raise InputError(f"{dataset.source}: objectness is learned from boxes in photos, not from crops.")
    photos = every_object(dataset)
    objects = sum(len(photo.boxes) for photo in photos)
    if not objects:
        raise InputError(f"{dataset.source}: there is no box to learn from. Label some objects.")
    model = kind.fit(photos, np.random.default_rng(seed), runner)
    model.training = {"objects": objects, "images": len(photos), "seed": seed}
    return model
