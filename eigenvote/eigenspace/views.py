"""From the stored training views to what the kernels need: edge filters and tangent spaces."""

import numpy as np

from eigenvote.eigenspace.whitening import whiten
from reference.arrays import Flags, Floats, Integers
from reference.matching.edges import blur, edge_features
from reference.matching.records import AGREEMENT_BLUR, COORDINATES, LUMA, WEIGHT_BLUR, Views

MISFIT = 0.6
"""Pixels by which the nearest view may still be off."""
KINSHIP = 0.3
"""It fades out by ten views, which show for themselves how the object varies."""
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
_SAME, _QUARTER_TURN = np.array([[[1, 0], [0, 1]], [[0, 1], [-1, 0]]], float)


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


def _at(values: np.ndarray, places: Integers) -> Floats:
    """(V, C, h, w) to (V, C, P), at each view's own flat indices."""
    return np.take_along_axis(values.reshape(*values.shape[:2], -1), places[:, None], -1)


def _motions(images: Floats, places: Integers) -> Floats:
    """(6, V, C, P): how images change at `places` under each coordinate of a small affine motion."""
    height, width = images.shape[-2:]
    rows, columns = np.divmod(places[:, None], width)
    y, x = rows - (height - 1) / 2, columns - (width - 1) / 2
    # Blurred edges reach further, so a candidate that starts a pixel or two off is still drawn in.
    blurred = blur(images, sigma=MOTION_BLUR) / blur(np.ones((height, width)), sigma=MOTION_BLUR)
    gx, gy = (_at(slope, places) for slope in gradient(blurred))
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

    ridge = strength[:, None]
    levels, crest = _at(images, points), _at(ridge, rim)
    blends = [(_at(images[k], points) - levels) * _at(inside[k, None], points) for k in neighbours.T]
    inner = np.array([*_motions(images, points), levels, np.ones_like(levels), *blends])
    unlit = np.zeros_like(crest)
    outer = np.array(
        [*_motions(ridge, rim), unlit, unlit, *(_at(ridge[k], rim) - crest for k in neighbours.T)]
    )
    basis = np.concatenate([part.reshape(COORDINATES, len(images), -1) for part in (inner, outer)], axis=-1)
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
        _at(np.stack([normal.real, normal.imag], axis=1), rim),
        np.hstack([levels.reshape(len(images), -1), crest[:, 0]]),
        basis.swapaxes(0, 1),
        np.array(sigma),
        np.hypot(sigma, MISFIT * np.hypot(*gradient(grey))),
        np.array(KINSHIP * max(1 / len(images) - 0.1, 0)),
        np.array(softness),
    )
    return Views._make(np.array(a, np.float32 if a.dtype.kind == "f" else np.int32, order="C") for a in views)


def turn(angle: float | Floats) -> Floats:
    """(..., 2, 2): turns (x, y) counter-clockwise, as seen with y pointing down."""
    radians = np.radians(angle)[..., None, None]
    return np.cos(radians) * _SAME + np.sin(radians) * _QUARTER_TURN
