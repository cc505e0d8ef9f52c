"""Views between the training views, so that the prior covers the whole manifold and not just its samples.

Blending two views only ghosts their edges. Moving each halfway along the optical flow gives a sharp one.
"""

import numpy as np

from eigenvote.eigenspace.views import INSIDE, gradient, luma, nearest_others
from reference.arrays import Floats, Integers
from reference.matching.edges import blur

BLURS = (3.0, 2.0, 2.0, 1.2, 1.2, 0.6, 0.6)
"""Of the images at each step of the flow, from coarse to fine."""
FLOW_WINDOW = 3.0
OUTLINE_CONTRAST = 60.0
EXPLAINED = 0.4
"""Two views are morphed if the flow leaves less than this share of their squared difference."""
LEAST_MOTION = 0.25


def in_between(images: Floats, masks: Floats) -> tuple[Floats, Floats, Integers]:
    """The images and masks halfway between neighbouring views, and the (n, 2) views that each comes from."""
    others = nearest_others(images, masks > INSIDE)
    pairs = np.unique(np.sort([(view, other) for view, row in enumerate(others) for other in row]), axis=0)
    guides = np.stack([luma(images), OUTLINE_CONTRAST * masks], axis=1).astype(np.float32)
    first, second = guides[pairs.T]
    weights = np.maximum(*masks[pairs.T])[:, None].astype(np.float32)
    flow = _half_flow(first, second, weights)
    before = ((first - second) ** 2 * weights).sum(axis=(1, 2, 3))
    after = ((_warp(first, -flow) - _warp(second, flow)) ** 2 * weights).sum(axis=(1, 2, 3))
    motion = (np.hypot(*flow) * weights).sum(axis=(1, 2, 3)) / weights.sum(axis=(1, 2, 3))
    related = (after < EXPLAINED * before) & (motion > LEAST_MOTION)
    pairs, flow = pairs[related], flow[:, related]
    first, second = np.concatenate([images, masks[:, None]], axis=1)[pairs.T]
    halfway = (_warp(first, -flow) + _warp(second, flow)) / 2
    # A very thin object can lose its inside to the blend.
    solid = (halfway[:, -1] > INSIDE).sum(axis=(1, 2)) >= (first[:, -1] > INSIDE).sum(axis=(1, 2)) / 2
    return halfway[solid, :-1], halfway[solid, -1], pairs[solid]


def _half_flow(first: Floats, second: Floats, weights: Floats) -> Floats:
    """(2, n, 1, h, w): the u for which first(x − u) ≈ second(x + u), by Lucas and Kanade's method."""
    flow = np.zeros((2, *weights.shape))
    for sigma in BLURS:
        a, b = blur(_warp(first, -flow), sigma=sigma), blur(_warp(second, flow), sigma=sigma)
        gx, gy = gradient(a + b)
        # Solving for the whole flow, and not a correction to it, keeps it as smooth as the window.
        change = a - b + gx * flow[0] + gy * flow[1]
        products = np.array([gx * gx, gx * gy, gy * gy, gx * change, gy * change])
        xx, xy, yy, xt, yt = blur(products.sum(axis=2, keepdims=True) * weights, sigma=FLOW_WINDOW)
        xx, yy = xx + 2, yy + 2
        flow = np.array([yy * xt - xy * yt, xx * yt - xy * xt]) / (xx * yy - xy**2)
    return flow


def _warp(images: Floats, flow: Floats) -> Floats:
    from scipy.ndimage import map_coordinates

    places = np.indices(images.shape, float)
    places[2:] += flow[::-1]
    return map_coordinates(images, places, order=1, mode="nearest")
