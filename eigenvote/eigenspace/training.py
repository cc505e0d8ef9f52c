"""Cutting the training views, and learning what the default eigenspace model stores."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from eigenvote.boxes import areas, around, centres, sizes
from eigenvote.clutter import draw_clutter
from eigenvote.data.examples import Examples, Photo
from eigenvote.eigenspace.morphing import in_between
from eigenvote.eigenspace.views import INSIDE, gradient, luma
from eigenvote.eigenspace.whitening import learn_whitener
from eigenvote.errors import InputError
from eigenvote.progress import track
from eigenvote.resampling import to_grey, to_rgb
from eigenvote.sizes import Sizes
from eigenvote.windows import cut, typical_size
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.matching.candidates import cell_features
from reference.matching.edges import blur, edge_features

MARGIN = 2
"""Pixels around the object, which hold the outer half of its outline."""
SMALLEST_SIDE, THINNEST, LONGEST = 32, 14, 192
"""Smaller or thinner objects are enlarged, at most twofold; longer ones are reduced."""
LEAST_THICKNESS, MOST_LENGTH = 6, 768
"""A thinner window holds no edge. A long object keeps this thickness, up to this length."""
MOST_CUT = 2000
FEWEST_PIXELS = 8
SCALE_MARGIN = 0.85, 1.15
SIGMA, LEAST_SIGMA = 0.3, 6.0
"""σρ is this share of the spread of the object's levels, and no less than this many levels."""
SOFTNESS, SOFTNESS_BOUNDS = 0.25, (2.5, 7.0)
"""An edge counts half at this share of the object's strong gradients, within these bounds."""
CLUTTER = 12, (320, 240)


def learn_views(examples: Examples, side: int, most: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The model's arrays, but for the whiteners. Views keep their shapes, and all get one area."""
    boxes = np.concatenate([photo.boxes for photo in examples.photos])
    numbers = np.sort(rng.permutation(len(boxes))[:MOST_CUT])
    boxes = boxes[numbers]
    typical = typical_size(boxes)
    scales = np.sqrt(areas(boxes) / typical.prod())
    middles = np.tile(centres(boxes), 2)
    bounds = [
        _mask_bounds(photo.boxes[index], photo.mask(index)) for photo, index in _objects(examples, numbers)
    ]
    region, window, zoom = _window_around((bounds - middles) / scales[:, None], typical, side)

    load = lru_cache(1)(lambda photo: photo.load())
    places = zip(
        _objects(examples, numbers), track(middles + scales[:, None] * region, "Cutting views"), strict=True
    )
    cuts = [
        _cut_view(load(photo), photo.mask(k), photo.boxes[k], place, window) for (photo, k), place in places
    ]
    images, masks, outlines = map(np.array, zip(*cuts, strict=True))
    if np.abs(images - images.mean(axis=1, keepdims=True)).max() < 2:
        images = images[:, :1]
    usable = np.flatnonzero((masks > INSIDE).sum(axis=(1, 2)) >= FEWEST_PIXELS)
    if not len(usable) or min(window) < LEAST_THICKNESS + 2 * MARGIN:
        raise InputError(f"{examples.photos[0].name}: the object is too small or too thin. Use larger views.")
    kept = usable[_most_different(images[usable] * masks[usable, None], most)]
    between, covers, pairs = in_between(images[kept], masks[kept])
    images, masks = np.concatenate([images[kept], between]), np.concatenate([masks[kept], covers])
    kept = np.concatenate([kept, kept[pairs[:, 0]]])

    one_size = examples.cropped and np.ptp(scales) < 0.02
    searched = (1.0, 1.0) if one_size else Sizes.of_boxes(boxes, window, SCALE_MARGIN).scales
    frames = around(np.tile(-centres(region), (len(boxes), 1)), sizes(boxes) / scales[:, None])
    return {
        **Sizes(sizes(region), window, searched).arrays(),
        **_contrasts(images, masks > INSIDE),
        "images": images.round().clip(0, 255).astype(np.uint8),
        "masks": (255 * masks).round().astype(np.uint8),
        "outlines": outlines[kept],
        "frames": zoom * frames[kept],
        "numbers": numbers[kept].astype(np.int32),
    }


def draw_backgrounds(rng: np.random.Generator) -> list[Bytes]:
    count, size = CLUTTER
    return [draw_clutter(rng, *size) for _ in track(range(count), "Drawing clutter")]


def learn_whiteners(backgrounds: Sequence[Bytes], softness: float, views: int) -> dict[str, np.ndarray]:
    """Whitening favours fine detail.

    The fewer the views, the less of that is known to recur, so the more it is damped.
    """
    greys = [to_grey(pixels)[:194, :290].astype(np.float32) for pixels in backgrounds]
    return {
        "coarse_whitener": learn_whitener(
            (cell_features(grey, softness) for grey in greys), 0.025 + 0.4 / views
        ),
        "fine_whitener": learn_whitener((edge_features(grey, softness) for grey in greys), 1 + 2 / views),
    }


def _objects(examples: Examples, numbers: Integers) -> list[tuple[Photo, int]]:
    """The photo of each object with one of these numbers, and its place among that photo's boxes."""
    every = [(photo, index) for photo in examples.photos for index in range(len(photo.boxes))]
    return [every[number] for number in numbers]


def _mask_bounds(box: Floats, mask: Flags | None) -> Floats:
    if mask is None or not mask.any():
        return box
    columns, rows = (np.flatnonzero(mask.any(axis=axis)) for axis in (0, 1))
    return np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1], float)


def _window_around(bounds: Floats, typical: Floats, side: int) -> tuple[Floats, tuple[int, int], float]:
    """The region that holds all the views' `bounds`, from a box's centre; its window; and the zoom."""
    low = np.maximum(bounds[:, :2].min(axis=0), -0.75 * typical)
    high = np.minimum(bounds[:, 2:].max(axis=0), 0.75 * typical)
    own = math.sqrt((high - low).prod())
    wanted = max(min(side / own, 1), min(SMALLEST_SIDE, side) / own, THINNEST / (high - low).min())
    thickness, length = np.sort(high - low)
    longest = max(LONGEST, 2 * side, min(LEAST_THICKNESS * length / thickness, MOST_LENGTH))
    zoom = float(min(wanted, 2, longest / length))
    # Counted from a box's corner, whole pixels stay whole at a zoom of 1, and the views are not blurred.
    low = np.floor((low + typical / 2) * zoom + 1e-6) - MARGIN
    high = np.ceil((high + typical / 2) * zoom - 1e-6) + MARGIN
    width, height = (high - low).astype(int).tolist()
    return np.concatenate([low, high]) / zoom - np.tile(typical / 2, 2), (width, height), zoom


def _contrasts(images: Floats, inside: Flags) -> dict[str, np.ndarray]:
    spread = np.median([view[:, within].std() for view, within in zip(images, inside, strict=True)])
    strong = np.quantile(np.hypot(*gradient(luma(images)))[inside], 0.9)
    return {
        "sigma": np.array(max(SIGMA * float(spread), LEAST_SIGMA)),
        "softness": np.array(float(np.clip(SOFTNESS * strong, *SOFTNESS_BOUNDS))),
    }


def _cut_view(
    pixels: Bytes, mask: Flags | None, box: Floats, region: Floats, window: tuple[int, int]
) -> tuple[Floats, Floats, bool]:
    """One view as (3, h, w), the share of each pixel that the object covers, and whether it had a mask."""
    low, high = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
    part = np.s_[low[1] : high[1], low[0] : high[0]]
    colours = to_rgb(np.ascontiguousarray(pixels[part]))
    on_object = np.ones(colours.shape[:2], bool) if mask is None else mask[part]
    layers = np.dstack([colours * on_object[..., None], 255 * on_object]).astype(np.uint8)
    layers, region = np.pad(layers, ((1, 1), (1, 1), (0, 0))), region - np.tile(low - 1, 2)
    *levels, covered = (cut(layer, region, *window).astype(float) for layer in np.moveaxis(layers, -1, 0))
    covered /= 255
    # Beyond the object its own levels go on, so that the outline adds no false gradient.
    spread = blur(np.array(levels), sigma=1.5) / (blur(covered, sigma=1.5) + 1e-4)
    image = np.where(covered > 0.5, levels / np.maximum(covered, 0.5), spread)
    return image, covered, mask is not None


def _most_different(views: Floats, most: int) -> Integers:
    """At most `most` indices, in order: each next view is the farthest from those already taken."""
    if len(views) <= most:
        return np.arange(len(views))
    flat = views.reshape(len(views), -1).astype(np.float32)
    products = flat @ flat.T
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    taken = [int(distances.sum(axis=1).argmin())]
    for _ in range(most - 1):
        taken.append(int(distances[taken].min(axis=0).argmax()))
    return np.unique(taken)
