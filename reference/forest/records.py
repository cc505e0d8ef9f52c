"""The records and constants of a Hough forest, shared by both twins."""

from typing import NamedTuple

from reference.arrays import Bytes, Flags, Floats, Integers

PATCH = 16
"""The side of the paper's patches, in pixels."""
PAPER_CHANNELS = 32
PAPER_HALO = 13
"""Pixels that a patch reads beyond its centre: half a patch, Sobel, pooling, and the extremum filter."""
DIRECTION_UNIT = 64
"""The length of the integer vectors that stand for orientations; 64·255·√2 still fits 16 bits."""
NEVER = 256
"""A threshold that no difference of bytes reaches. It marks the nodes at and below an early leaf."""
MEAN_SHIFT_STEPS = 10


class Trees(NamedTuple):
    """Complete binary trees, as (T, 2^depth) arrays: the root is node 1, and n leads to 2n and 2n + 1.

    A patch I is a flat (channel, row, column) array. It goes right when I(p) − I(q) ≥ τ. Leaves are
    numbered across the forest: node 2^depth + k of tree t is leaf t·2^depth + k.
    """

    first: Integers
    """p"""
    second: Integers
    """q"""
    threshold: Integers
    """τ"""


class Patches(NamedTuple):
    """Training patches P = (I, c, d)."""

    features: Bytes
    """I, (N, F)."""
    is_object: Flags
    """c, (N,)."""
    offsets: Integers
    """d, (N, 2): the (row, column) of the patch, seen from the object's centre; zero for background."""


class Trials(NamedTuple):
    """The tests to try at each of M nodes: K pairs of features, with S thresholds each."""

    spans: Integers
    """(M, 2): a node's patches are `order[start:stop]`."""
    by_offset: Flags
    """(M,): whether eq. 6 judges the node, and not eq. 4."""
    first: Integers
    """(M, K)"""
    second: Integers
    """(M, K)"""
    thresholds: Integers
    """(M, S, K)"""


class PaperTile(NamedTuple):
    pixels: Bytes
    """(h·cell + 2·PAPER_HALO, w·cell + 2·PAPER_HALO, 3)"""
    present: Flags
    """(h, w): the cells that lie on a picture. Only their patches vote."""


CELL = 4
"""The default forest sees an image as cells of this many pixels."""
CELL_CHANNELS = 11
CELL_PATCH = 5
"""The side of its patches, in cells."""
CELL_HALO = 6
"""Pixels that a cell reads beyond itself: four for contrast, one for pooling, one for the gradient."""


class CellImage(NamedTuple):
    grey: Bytes
    """(H·CELL + 2·CELL_HALO, W·CELL + 2·CELL_HALO), with its shadows lifted."""
    colour: Bytes
    """(H, W, 3): one pixel for each cell."""


class CellTile(NamedTuple):
    image: CellImage
    """It is wider than `present` by half a patch on each side."""
    present: Flags


class Windows(NamedTuple):
    """n places where the object may be, each with the H × W patches that vote for it."""

    channels: Bytes
    """(n, H + CELL_PATCH − 1, W + CELL_PATCH − 1, CELL_CHANNELS)"""
    present: Flags
    """(n, H, W): the patches that lie on the image."""


class Voters(NamedTuple):
    """What votes on a window of the default forest. Votes are signed."""

    trees: Trees
    stamps: Integers
    """(L, H, W): the votes of each leaf, in fixed point."""
    cell_weights: Floats
    """(H, W, CELL_CHANNELS, 5): how a patch's middle cell votes, for each level above `neutral`: on the
    score, on the shift of the box across and down, and on the logarithms of its width and height."""
    neutral: Bytes
    """(CELL_CHANNELS,): the mean of background."""
