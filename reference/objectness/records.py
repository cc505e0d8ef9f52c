"""The constants and records that both twins of the objectness kernels use."""

from typing import NamedTuple

from reference.arrays import Flags, Floats, Integers

CELLS = 8
"""A window is resized to CELLS × CELLS gradients."""
KEPT_BITS = 4
"""How many of a normed gradient's eight bits BING keeps."""

CHANNELS = 4
"""The default's gradients: across and down between cells, then across and down within them."""
COARSE_KNEE, FINE_KNEE = 14, 24
"""The contrast, in grey levels, at which each kind of gradient is half saturated."""
GAIN_UNIT, GAIN_LIMIT = 4096, 64
"""Gains are whole numbers of 1/GAIN_UNIT, from scores that are clipped to ±GAIN_LIMIT."""


class BinaryFilter(NamedTuple):
    """ω ≈ Σⱼ βⱼ aⱼ, where each aⱼ holds only +1 and −1."""

    positive: Flags
    """aⱼ⁺, (bases, 8, 8): where aⱼ is +1."""
    weights: Floats
    """βⱼ, (bases,)."""


class Lattice(NamedTuple):
    """The windows along one axis. A window of the image is one of them down and one across."""

    resampling: Floats
    """R, (cells, pixels): from a thumbnail's pixels to the cells of every window size, end to end."""
    starts: Integers
    """(n,): each window's first gradient."""
    spans: Floats
    """(n, 2): where each window begins and ends, as fractions of the image."""


class Scorer(NamedTuple):
    """Hu eq. 1 and 3, with a v and a t for each window."""

    filter: Floats
    """ω, (CHANNELS, 8, 8)."""
    slopes: Floats
    """v, (n, n)."""
    offsets: Floats
    """t, (n, n)."""


class Spread(NamedTuple):
    """How strongly the list avoids what it has covered. Penalties are in the units of the scores."""

    off_peak: float
    """The handicap, in becoming a candidate, of a window that one of its eight neighbours beats."""
    free_overlap: float
    """Up to this IoU, a chosen box costs another nothing."""
    linear: float
    quadratic: float
    """Beyond it the cost is linear·r + quadratic·r², where r is the excess IoU."""


class Choice(NamedTuple):
    """Boxes in the order chosen. Rows past the count that was asked for are zero."""

    boxes: Floats
    """(candidates, 4)."""
    gains: Integers
    """(candidates,): each box's score less its penalty, in 1/GAIN_UNIT."""
