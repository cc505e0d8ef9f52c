"""Which image of a dataset a file name means, when it may have been written in another folder."""

import filecmp
import math
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PureWindowsPath

from eigenvote.data.dataset import Dataset
from eigenvote.errors import InputError


def locate(names: Iterable[str], dataset: Dataset) -> dict[str, int]:
    """The index of the sample for each name that has one: the same file, else the longest shared ending."""
    by_path = {os.path.realpath(sample.image): index for index, sample in enumerate(dataset.samples)}
    by_ending: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for index, sample in enumerate(dataset.samples):
        for ending in _endings(str(sample.image.absolute())) + _endings(sample.name)[:1]:
            by_ending[ending].add(index)

    claims: dict[int, list[tuple[float, str]]] = defaultdict(list)
    for name in dict.fromkeys(names):
        exists = os.path.isfile(name)  # noqa: PTH113 - unlike Path's, it never raises on a foreign name.
        if exists and (same := by_path.get(os.path.realpath(name))) is not None:
            claims[same].append((math.inf, name))
            continue
        ending = next((ending for ending in _endings(name) if ending in by_ending), ())
        fitting = sorted(by_ending.get(ending, ()))
        if exists:
            # train/00.jpg is not test/00.jpg, but a copy of it is.
            fitting = [index for index in fitting if _is_copy(name, dataset, index)]
        if len(fitting) > 1:
            raise InputError(f"{name} could be any of {len(fitting)} images in {dataset.source}. {_WAY_OUT}")
        if fitting:
            claims[fitting[0]].append((len(ending), name))

    places = {}
    for index, rivals in claims.items():
        (strength, name), *others = sorted(rivals, reverse=True)
        if others and others[0][0] == strength:
            image = dataset.samples[index].image
            raise InputError(f"Both {name} and {others[0][1]} could be {image}. {_WAY_OUT}")
        places[name] = index
    return places


_WAY_OUT = "Detect on the dataset's own images, once each."


def _endings(name: str) -> list[tuple[str, ...]]:
    """Longest first. Either kind of slash divides."""
    parts = PureWindowsPath(name).parts
    return [parts[start:] for start in range(len(parts))]


def _is_copy(name: str, dataset: Dataset, index: int) -> bool:
    sample = dataset.samples[index]
    return name == sample.name or (sample.image.is_file() and filecmp.cmp(name, sample.image, shallow=False))
