"""From the stored training views to what the kernels need: edge filters, tangent spaces and eigenimages."""

import math

import numpy as np

from eigenvote.eigenspace.pca import principal_components
from eigenvote.eigenspace.whitening import whiten
from reference.arrays import Flags, Floats, Integers
from reference.matching.edges import blur, edge_features
from reference.matching.fitting import sample_window
from reference.matching.records import AGREEMENT_BLUR, CELL, COORDINATES, LUMA, WEIGHT_BLUR, Banks, Views

MISFIT = 0.6
"""Pixels by which the nearest view may still be off."""
KINSHIP = 0.3
"""It fades out by ten views, which show for themselves how the object varies."""
TILE = 96, 128
"""The rows and columns of the first pass's transforms, unless the object is too long for that."""
POINTS = 256
RIM_POINTS = 96
INSIDE = 0.9
"""The share of a pixel that the object must cover for its level to count."""
MOTION_BLUR = 0.8
OUTLINE_BLUR = 0.6
OUTLINE_SLOPE = 0.4
"""The gradient of a blurred mask across a straight outline."""
UNSIGNED_WEIGHT = 0.5
OUTLINE_STRENGTH = 0.6
"""What an outline's edge features come to, on average, against an unknown background."""


def luma(images: Floats) -> Floats:
    """(V, C, h, w) to (V, h, w)."""
    return images[:, 0] if images.shape[1] == 1 else np.tensordot(images, LUMA, (1, 0))


def gradient(images: Floats) -> Floats:
    """(2, ...): across and down."""
    return np.array(np.gradient(images, axis=(-1, -2)))


def _outline(masks: Floats) -> tuple[Floats, Floats]:
    """(V, h, w): how much each pixel lies on the outline; and its normal there, as a complex number."""
    gx, gy = gradient(blur(masks, sigma=OUTLINE_BLUR))
    slope = np.hypot(gx, gy) + 1e-6
    return slope / OUTLINE_SLOPE, (gx + 1j * gy) / slope


def _expected_edges(grey: Floats, masks: Floats, outlines: Floats, softness: float) -> tuple[Floats, Floats]:
    """The views' own edge features, (V, 4, h, w), and the unsigned ones of their outlines, (V, 2, h, w)."""
    known = np.pad(np.where(masks > INSIDE, grey, -1), ((0, 0), (1, 1), (1, 1)), constant_values=-1)
    strength, normal = _outline(masks)
    unsigned = strength * outlines * normal**2
    return np.array([edge_features(view, softness) for view in known]), np.stack(
        [unsigned.real, unsigned.imag], 1
    )


def _motions(images: Floats) -> Floats:
    """(6, ...): how images change under each coordinate of a small affine motion."""
    height, width = images.shape[-2:]
    y, x = np.arange(height)[:, None] - (height - 1) / 2, np.arange(width) - (width - 1) / 2
    # Blurred edges reach further, so a candidate that starts a pixel or two off is still drawn in.
    gx, gy = gradient(blur(images, sigma=MOTION_BLUR) / blur(np.ones((height, width)), sigma=MOTION_BLUR))
    return np.array([gx, gy, gx * x + gy * y, gy * x - gx * y, gx * x - gy * y, gx * y + gy * x])


def _spread_points(importance: Floats, count: int) -> Integers:
    """`count` flat indices, spaced so that each pixel's chance is in proportion to its importance."""
    total = importance.ravel().cumsum()
    return np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1]).astype(np.int32)


def nearest_others(images: Floats, inside: Flags) -> Integers:
    flat = (images * inside[:, None]).reshape(len(images), -1)
    distances = (flat**2).sum(axis=1) - 2 * flat @ flat.T
    # A view's first neighbour is itself, which also stands in when there are too few others.
    np.fill_diagonal(distances, -np.inf)
    return np.argsort(distances, axis=1, kind="stable")[:, np.arange(1, 3) % len(images)].astype(np.int32)


def prepare_views(
    images: Floats, masks: Floats, outlines: Floats, whitener: Floats, sigma: float, softness: float
) -> Views:
    """`outlines` is 1 where the edge of a mask is the object's own, and 0 where it is only a crop's frame."""
    inside, grey = masks > INSIDE, luma(images)
    edges, unsigned = _expected_edges(grey, masks, outlines, softness)
    ideal = edges.copy()
    ideal[:, 2:] += OUTLINE_STRENGTH * unsigned
    edges[:, 2:] = UNSIGNED_WEIGHT * (edges[:, 2:] + unsigned)
    filters = whiten(edges, whitener)
    filters /= np.maximum((filters * ideal).sum(axis=(1, 2, 3), keepdims=True), 1e-3)

    strength, normal = _outline(masks)
    strength *= outlines
    neighbours = nearest_others(images, inside)
    # Edges say most about the pose, so more of the points go there.
    points = np.array(
        [_spread_points(p, POINTS) for p in inside * (0.5 + np.hypot(edges[:, 0], edges[:, 1]))]
    )
    rim = np.array([_spread_points(p + 1e-9, RIM_POINTS) for p in (strength > 0.15) * 1.0])

    def at(values: Floats, places: Integers) -> Floats:
        """(..., V, C, h, w) to (..., V, C·P)."""
        flat = values.reshape(*values.shape[:-2], -1)
        return np.take_along_axis(flat, np.expand_dims(places, (*range(flat.ndim - 3), -2)), -1).reshape(
            *flat.shape[:-2], -1
        )

    ridge = strength[:, None]
    blends = (images[neighbours.T] - images) * inside[neighbours.T, None]
    inner = np.concatenate([_motions(images), [images, np.ones_like(images)], blends])
    outer = np.concatenate([_motions(ridge), np.zeros((2, *ridge.shape)), ridge[neighbours.T] - ridge])
    assert len(inner) == COORDINATES
    views = Views(
        images,
        inside * 1.0,
        blur(inside * 1.0, sigma=WEIGHT_BLUR) + 1e-3,
        edges,
        blur(np.maximum((edges * ideal).sum(axis=1), 0), sigma=AGREEMENT_BLUR),
        filters,
        filters[:, :, ::2],
        (filters[:, :, ::2] ** 2).sum(axis=1),
        neighbours,
        points,
        rim,
        at(np.stack([normal.real, normal.imag], axis=1), rim).reshape(len(rim), 2, -1),
        np.hstack([at(images, points), at(ridge, rim)]),
        np.concatenate([at(inner, points), at(outer, rim)], axis=-1).swapaxes(0, 1),
        np.array(sigma),
        np.hypot(sigma, MISFIT * np.hypot(*gradient(grey))),
        np.array(KINSHIP * max(1 / len(images) - 0.1, 0)),
        np.array(softness),
    )
    return Views._make(np.array(a, np.float32 if a.dtype.kind == "f" else np.int32, order="C") for a in views)


def turn(angle: float | Floats) -> Floats:
    """(..., 2, 2): turns (x, y) counter-clockwise, as seen with y pointing down."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return np.stack([np.stack([cos, sin], axis=-1), np.stack([-sin, cos], axis=-1)], axis=-2)


def prepare_banks(edges: Floats, whitener: Floats, angles: Floats, components: int) -> Banks:
    """The eigenspace of the views' coarse filters at each angle."""
    count, _, height, width = edges.shape
    used = np.argwhere(np.abs(edges).max(axis=(0, 1)) > 0.05)[:, ::-1] + 0.5 - (width / 2, height / 2)
    reach = 2 * np.abs(turn(angles) @ used.T).max(axis=(0, 2), initial=1)
    columns, rows = (2 * math.ceil((side / CELL - 1) / 2 - 0.25) + 1 for side in reach)
    eigenimages = np.zeros((len(angles), min(components, count), 4, rows, columns), np.float32)
    coordinates = np.zeros((len(angles), count, eigenimages.shape[1]), np.float32)
    for index, angle in enumerate(angles):
        # The blur keeps the response up when the object lies between two cells.
        turned = blur(_turned(edges, angle, CELL * rows, CELL * columns), sigma=MOTION_BLUR)
        cells = turned.reshape(count, 4, rows, CELL, columns, CELL).mean(axis=(3, 5))
        filters = whiten(cells, whitener).reshape(count, -1)
        # Each filter's response to clutter then has the same spread.
        filters /= np.sqrt(np.maximum((filters * cells.reshape(count, -1)).sum(axis=1, keepdims=True), 1e-9))
        basis, _ = principal_components(filters, components)
        c = filters @ basis
        c *= np.linalg.norm(filters, axis=1, keepdims=True) / np.maximum(
            np.linalg.norm(c, axis=1, keepdims=True), 1e-9
        )
        eigenimages[index, : c.shape[1]] = basis.T.reshape(-1, 4, rows, columns)
        coordinates[index, :, : c.shape[1]] = c
    tile = [
        max(least, 32 * math.ceil(2.5 * side / 32)) for least, side in zip(TILE, (rows, columns), strict=True)
    ]
    return Banks(eigenimages, np.fft.rfft2(eigenimages, tile).conj().astype(np.complex64), coordinates)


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
