"""The first pass's filters: each view's edges at each angle, pooled over cells and whitened."""

import math
from typing import NamedTuple

import numpy as np

from eigenvote.backend import Backend
from eigenvote.eigenspace.pca import principal_components
from eigenvote.eigenspace.views import turn
from eigenvote.eigenspace.whitening import whiten
from reference.arrays import Floats, Integers
from reference.matching.candidates import row_spectra
from reference.matching.edges import blur
from reference.matching.fitting import sample_window
from reference.matching.records import CELL, Banks, Slices

TILE = 80, 54
"""The rows and columns that one call scores, unless the object is too wide for that."""
CELL_BLUR = 0.8
"""It keeps the response up when the object lies between two cells."""
SLICES = 8
HALF_DISCOUNT = 0.85
"""Clutter has more chances at one of many halves than at the whole."""
LEAST_PART = 0.15
"""A part with less than this share of its view's evidence is taken to be as noisy as one with that share."""


class Bank(NamedTuple):
    """The same filters twice: as eigenimages for every place, and in slices for the peaks."""

    eigenspaces: Banks
    slices: Slices
    cells: Integers
    """(2, SLICES, n): the rows and columns of each slice's cells."""
    tile: tuple[int, int]
    """The rows and columns that one call scores."""

    @property
    def halo(self) -> tuple[int, int]:
        """How far a filter reaches beyond its middle cell."""
        rows, columns = self.eigenspaces.eigenimages.shape[-2:]
        return rows // 2, columns // 2


def prepare_bank(edges: Floats, whitener: Floats, angles: Floats, components: int, backend: Backend) -> Bank:
    count, _, height, width = edges.shape
    used = np.argwhere(np.abs(edges).max(axis=(0, 1)) > 0.05)[:, ::-1] + 0.5 - (width / 2, height / 2)
    reach = 2 * np.abs(turn(angles) @ used.T).max(axis=(0, 2), initial=1)
    columns, rows = (2 * math.ceil((side / CELL - 1) / 2 - 0.25) + 1 for side in reach)
    patterns = np.empty((len(angles), count, 4, rows, columns), np.float32)
    for pattern, angle in zip(patterns, angles, strict=True):
        turned = blur(_turned(edges, angle, CELL * rows, CELL * columns), sigma=CELL_BLUR)
        pattern[:] = turned.reshape(count, 4, rows, CELL, columns, CELL).mean(axis=(3, 5))
    filters = np.array([whiten(pattern, whitener) for pattern in patterns])
    # A filter's product with its pattern is the variance of its response to clutter. Make them all 1.
    variances = (filters * patterns).sum(axis=2)
    whole = np.maximum(variances.sum(axis=(2, 3), keepdims=True), 1e-9)
    filters /= np.sqrt(whole[:, :, None])

    if len(angles) > 1:
        # Neighbouring angles answer to one object too, so each can do with a rougher eigenspace.
        components = math.ceil(2 * components / 3)
    tile = TILE[0], max(TILE[1], 2 * columns)
    slices, cells = _sliced(np.concatenate(filters), np.concatenate(variances / whole))
    held = backend.hold((_eigenspaces(filters, components, tile[1] + columns - 1), slices))
    return Bank(*held, cells, tile)


def _eigenspaces(filters: Floats, components: int, span: int) -> Banks:
    """Of (A, V, 4, h, w) filters. Each keeps its length in the eigenspace."""
    angles, count, *shape = filters.shape
    eigenimages = np.zeros((angles, min(components, count), *shape), np.float32)
    coordinates = np.zeros((angles, count, eigenimages.shape[1]), np.float32)
    for index, flat in enumerate(filters.reshape(angles, count, -1)):
        basis, _ = principal_components(flat, components)
        c = flat @ basis
        c *= (np.linalg.norm(flat, axis=1) / np.maximum(np.linalg.norm(c, axis=1), 1e-9))[:, None]
        eigenimages[index, : c.shape[1]] = basis.T.reshape(-1, *shape)
        coordinates[index, :, : c.shape[1]] = c
    return Banks(eigenimages, row_spectra(eigenimages, span), coordinates)


def _sliced(filters: Floats, variances: Floats) -> tuple[Slices, Integers]:
    """(F, 4, h, w) filters in slices of equal area. The parts are the whole, and each half of the pie."""
    energy = np.square(filters).sum(axis=(0, 1))
    places = np.argwhere(energy >= 0.02 * energy.mean())
    places = places[np.argsort(np.arctan2(*(places - np.array(energy.shape) // 2).T), kind="stable")]
    # Each slice is filled up with cells that count for nothing.
    pieces = np.array_split(np.arange(len(places)), SLICES)
    counted = np.arange(len(pieces[0])) < np.array([len(piece) for piece in pieces])[:, None]
    cells = np.zeros((2, *counted.shape), int)
    cells[:, counted] = places.T
    values = (filters[..., *cells] * counted).transpose(2, 3, 1, 0).reshape(SLICES, -1, len(filters))
    halves = np.subtract.outer(range(SLICES), range(SLICES)) % SLICES < SLICES // 2
    parts = np.vstack([np.ones(SLICES), halves])
    shares = parts @ (variances[:, *cells] * counted).sum(axis=2).T
    gains = np.maximum(shares, LEAST_PART) ** -0.5
    gains[1:] *= HALF_DISCOUNT
    return Slices(*(np.ascontiguousarray(a, np.float32) for a in (values, parts, gains))), cells


def _turned(edges: Floats, angle: float, height: int, width: int) -> Floats:
    """Edge features turn as a picture does, and each vector in them turns too."""
    pose = np.column_stack([turn(-angle), (np.array(edges.shape[:1:-1]) - 1) / 2])
    moved = sample_window(edges.reshape(-1, *edges.shape[2:]) + 8, pose, height=height, width=width)
    # The offset kept the features clear of the sampler's marks for what is missing.
    moved = np.where(moved < 0, 0, moved - 8)
    signed, unsigned = moved.reshape(-1, 2, 2, height, width).swapaxes(0, 1)
    return np.concatenate(
        [np.einsum("ij,vjyx->viyx", turn(k * angle), part) for k, part in ((1, signed), (2, unsigned))],
        axis=1,
    )
