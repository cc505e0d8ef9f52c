"""The records and constants of a Hough forest, shared by both twins."""

from typing import NamedTuple

from reference.arrays import Bytes, Flags, Integers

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
"""Pixels that a cell's channels read beyond it: a cell for contrast, one for pooling, one for the gradient."""
LARGEST_CELL_WEIGHT = 4096
"""This keeps a cell's sum of products below 2²⁴, up to which float32 holds whole numbers exactly."""


class CellImage(NamedTuple):
    grey: Bytes
    """(H·CELL + 2·CELL_HALO, W·CELL + 2·CELL_HALO), with its shadows lifted."""
    colour: Bytes
    """(H, W, 3): one pixel for each cell."""


class CellTile(NamedTuple):
    image: CellImage
    """It is wider than `present` by half a patch on each side."""
    present: Flags


class Voters(NamedTuple):
    """What votes in the default forest. Votes are signed, and in fixed point."""

    trees: Trees
    stamps: Integers
    """(L, H, W): the votes of each leaf."""
    cell_stamps: Integers
    """(CELL_CHANNELS, H, W): the votes of a patch's middle cell, for each level above `neutral`."""
    neutral: Integers
    """(CELL_CHANNELS,): the mean of background."""
