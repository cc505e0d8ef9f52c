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
    region: tuple[int, int, int, int] | None = None
    """Already applied to the images, and to `ignore`, that a detector is handed."""


def checked_search(threshold: Any, limit: Any, scales: Any, angles: Any, region: Any, ignore: Any) -> Search:
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise UsageError(f"threshold must be a number, not {threshold!r}.")
    if limit is not None and (not isinstance(limit, Integral) or limit < 0):
        raise UsageError(f"limit must be a whole number of at least 0, not {limit!r}.")
    return Search(
        float(threshold),
        None if limit is None else int(limit),
        checked_range("scales", scales, *SCALE_LIMITS),
        checked_range("angles", angles, -360, 360),
        None if ignore is None else _checked_mask(ignore),
        None if region is None else _checked_region(region),
    )


def _checked_mask(ignore: Any) -> Flags:
    mask = np.asarray(ignore)
    if mask.ndim != 2 or mask.dtype.kind not in "biuf":
        raise UsageError(f"ignore must be an (H, W) array, true where pixels are left out, not {mask.shape}.")
    return mask != 0


def _checked_region(region: Any) -> tuple[int, int, int, int]:
    try:
        x0, y0, x1, y1 = (max(round(corner), 0) for corner in region)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"region must be four numbers (x0, y0, x1, y1), not {region!r}.") from None
    if x0 >= x1 or y0 >= y1:
        raise UsageError(
            f"region {region!r} holds no pixel; it is (x0, y0, x1, y1), not a corner and a size."
        )
    return x0, y0, x1, y1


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
