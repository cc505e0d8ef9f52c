"""The constants and records that both twins of the objectness kernels use."""

from typing import NamedTuple

from reference.arrays import Flags, Floats

CELLS = 8
"""A window is resized to CELLS × CELLS gradients."""
KEPT_BITS = 4
"""How many of a normed gradient's eight bits BING keeps."""


class BinaryFilter(NamedTuple):
    """ω ≈ Σⱼ βⱼ aⱼ, where each aⱼ holds only +1 and −1."""

    positive: Flags
    """aⱼ⁺, (bases, 8, 8): where aⱼ is +1."""
    weights: Floats
    """βⱼ, (bases,)."""
