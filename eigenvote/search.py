"""The options of one search, checked once for every detector."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from eigenvote.errors import UsageError
from reference.arrays import Flags, Floats

Range = tuple[float, float]
SCALE_LIMITS = (1 / 64, 1024.0)


@dataclass(frozen=True)
class Search:
    """What to look for. A detector may return more than `threshold` and `limit` let through."""

    threshold: float
    limit: int | None = None
    scales: Range | None = None
    angles: Range | None = None
    ignore: Flags | None = None
    """(H, W): pixels that count as missing."""


def checked_search(threshold: Any, limit: Any, scales: Any, angles: Any) -> Search:
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise UsageError(f"threshold must be a number, not {threshold!r}.")
    if limit is not None and (not isinstance(limit, Integral) or limit < 0):
        raise UsageError(f"limit must be a whole number of at least 0, not {limit!r}.")
    return Search(
        float(threshold),
        None if limit is None else int(limit),
        checked_range("scales", scales, *SCALE_LIMITS),
        checked_range("angles", angles, -360, 360),
    )


def checked_range(name: str, value: Any, least: float, most: float) -> Range | None:
    if value is None:
        return None
    try:
        low, high = map(float, value)
    except (TypeError, ValueError):
        raise UsageError(f"{name} must be a pair (low, high), not {value!r}.") from None
    if not least <= low <= high <= most:
        raise UsageError(f"{name} must satisfy {least:g} <= low <= high <= {most:g}, not {value!r}.")
    return low, high


def geometric_steps(low: float, high: float, ratio: float) -> Floats:
    """The fewest values from `low` to `high`, both included, that are at most `ratio` apart."""
    return np.geomspace(low, high, math.ceil(math.log(high / low, ratio) - 1e-9) + 1)
