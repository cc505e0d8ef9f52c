"""The records and constants of the default eigenspace detector, shared by both twins."""

from typing import NamedTuple

from reference.arrays import Bytes, Flags, Floats, Integers

CELL = 3
"""Candidates are sought on a grid of cells this many pixels wide."""
MISSING = 0
"""In a patch, the level of a pixel that is missing. Black itself is raised to 1."""
LUMA = (0.299, 0.587, 0.114)
AGREEMENT_BLUR = 2.0
"""Pixels over which edges must agree before the object counts as visible there."""
WEIGHT_BLUR = 1.5
AGREEMENT_RAMP = (0.15, 0.6)
"""Trust rises from none to full between these shares of the expected agreement."""
LEAST_TRUST = 0.02
LEAST_ENERGY = 0.03
LEAST_GAIN = 0.3
LONGEST_SHIFT = 2.0
"""Pixels in one step. The linearisation holds no further."""

MOTION, GAIN, OFFSET, BLEND, COORDINATES = slice(0, 6), 6, 7, slice(8, 10), 10
"""The coordinates c around a view: shift (2), scale, turn, shear (2); light; its two neighbours."""


class CoarseTile(NamedTuple):
    grey: Bytes
    """(CELL·H + 2, CELL·W + 2)"""
    seen: Flags
    """(H, W): the cells that are not missing."""


class Banks(NamedTuple):
    """For each of A angles, the K eigenimages of the V views' filters."""

    eigenimages: Floats
    """(A, K, 4, h, w)"""
    spectra: Floats
    """(A, W/2 + 1, 2·K, 8·h): the same, as `row_spectra` gives them for tiles that are W cells wide."""
    coordinates: Floats
    """(A, V, K): each view's filter in that eigenspace."""


class Slices(NamedTuple):
    """F filters, each cut like a pie into S slices of L values, and the parts that the slices make up."""

    filters: Floats
    """(S, L, F)"""
    parts: Floats
    """(P, S): 1 for the slices of each part, else 0."""
    gains: Floats
    """(P, F): one over the spread of each part's response to clutter."""


class Views(NamedTuple):
    """V training views of (h, w) pixels and C channels, each with the tangent space around it."""

    images: Floats
    """(V, C, h, w)"""
    inside: Floats
    """(V, h, w): 1 on the object, else 0."""
    coverage: Floats
    """(V, h, w): `inside`, blurred by WEIGHT_BLUR, and kept above 0."""
    edges: Floats
    """(V, 4, h, w): the edge features that the view should show."""
    energy: Floats
    """(V, h, w): the agreement with `edges` that an unhidden view reaches, blurred by AGREEMENT_BLUR."""
    filters: Floats
    """(V, 4, h, w): `edges`, whitened against clutter, and scaled to give an unhidden view 1."""
    probes: Floats
    """(V, 4, ⌈h/2⌉, w): every other row of `filters`, which is enough to tell the views apart."""
    power: Floats
    """(V, ⌈h/2⌉, w): the squared length of `probes` at each pixel."""
    neighbours: Integers
    """(V, 2): the most similar other views."""
    points: Integers
    """(V, P): the object pixels that a fit looks at, as flat indices."""
    rim: Integers
    """(V, R): likewise on the outline, where only an edge's strength is known, and not its sign."""
    normals: Floats
    """(V, 2, R): the outline's unit normals."""
    centre: Floats
    """(V, C·P + R): the view at its points, then the edge strength that it expects on its rim."""
    basis: Floats
    """(V, COORDINATES, C·P + R): U, the change in `centre` along each coordinate."""
    sigma: Floats
    """σρ, in levels, at a gain of 1."""
    leeway: Floats
    """(V, h, w): σρ for the final weights. It is wider on edges, where a slight misfit changes much."""
    kinship: Floats
    """The share of the score that plain correlation earns.

    It finds a template's fellows, which differ in detail.
    """
    softness: Floats
    """The gradient at which an edge counts half."""


class Guess(NamedTuple):
    """Where a view may lie in a patch of the image. A batch has one more axis in front."""

    pose: Floats
    """(2, 3): takes (x, y, 1) from the window's centre to (x, y) in the patch."""
    view: Integers
    light: Floats
    """(2,): gain − 1, and offset."""


class Candidates(NamedTuple):
    patches: Bytes
    """(n, C, side, side)"""
    guesses: Guess


class Match(NamedTuple):
    guess: Guess
    score: Floats
    """About the share of the view's edges that are seen, in place and in the right shade."""
    window: Floats
    """(C, h, w), 0 where missing."""
    reconstruction: Floats
    confidence: Floats
    """(h, w): b, averaged over the object pixels nearby."""
