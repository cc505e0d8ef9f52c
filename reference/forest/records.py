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
