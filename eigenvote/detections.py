"""What a detector returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from reference.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Detections:
    """Boxes with scores, best first. Index it like an array: `found[:3]`, `found[found.scores > 1]`."""

    boxes: Floats
    """(n, 4): x0, y0, x1, y1, half-open, in the image's own pixels."""
    scores: Floats
    """(n,): higher is better."""
    label: str = "object"
    scales: Floats | None = None
    """(n,): size relative to the training crops or the median training box."""
    angles: Floats | None = None
    """(n,): degrees, counter-clockwise. Eigenspace only."""
    views: Integers | None = None
    """(n,): index of the nearest training view. Default eigenspace only."""
    visible: Floats | None = None
    """(n,): the fraction of the object that can be seen. Default eigenspace only."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Any) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[index])
        return replace(self, **{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, Any]:
        """The arrays that are present, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty((0, 4)), np.empty(0))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of all `parts`, which have the same columns, in the order given."""
        if not parts:
            return cls.none()
        columns = [part.columns() for part in parts]
        joined: dict[str, Any] = {name: np.concatenate([c[name] for c in columns]) for name in columns[0]}
        return replace(parts[0], **joined)
