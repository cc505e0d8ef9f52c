"""Records whose fields are arrays with one row for each item."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from reference.arrays import Floats, Integers

R = TypeVar("R", bound=tuple[Any, ...])


def select(record: R, rows: Any) -> R:
    return type(record)(*(field[rows] for field in record))


def joined(records: Iterable[R]) -> R:
    parts = list(records)
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def ranks(scores: Floats, groups: Integers) -> Integers:
    """Each score's place in its group, from 0 for the best."""
    order, counts = np.lexsort((-scores, groups)), np.bincount(groups)
    places = np.empty(len(scores), int)
    places[order] = np.arange(len(scores)) - (counts.cumsum() - counts)[groups[order]]
    return places


def batches(count: int, size: int) -> Iterator[Integers]:
    """The indices of `count` rows, in batches of one size for a kernel. The last row fills the last up."""
    return (np.minimum(np.arange(start, start + size), count - 1) for start in range(0, count, size))
