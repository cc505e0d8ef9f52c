"""Patches for the paper's forest, and the C_L and D_L that they leave in its leaves (Hu section 3.1)."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenvote.backend import Backend
from eigenvote.data.scenes import Scene, background_boxes, cut_with_margin
from eigenvote.progress import track
from eigenvote.resampling import to_rgb
from eigenvote.rows import joined
from reference.arrays import Floats
from reference.forest.channels import paper_channels
from reference.forest.descent import descend
from reference.forest.records import PAPER_HALO, PATCH, Patches, Trees

MOST_PATCHES = 20_000
"""Of each class. A patch takes 8 kB."""
LEAST_BACKGROUND_WINDOWS = 200


def sample_patches(
    scenes: Sequence[Scene],
    window: tuple[int, int],
    per_object: int,
    rng: np.random.Generator,
    backend: Backend,
) -> Patches:
    objects = [(scene, box) for scene in scenes for box in scene.boxes]
    count = min(per_object * len(objects), MOST_PATCHES)
    background = background_boxes(scenes, max(len(objects), LEAST_BACKGROUND_WINDOWS), rng)
    kinds = [_sample(objects, True, count, window, rng, backend)]
    kinds += [_sample(background, False, count, window, rng, backend)] if background else []
    return joined(kinds)


def fill_leaves(pool: Patches, trees: Trees, backend: Backend) -> dict[str, np.ndarray]:
    """C_L for every leaf, and all the D_L as one list of (leaf, row, column)."""
    leaves = backend.run(descend, pool.features, trees)
    objects, others = (
        np.bincount(leaves[:, rows].ravel(), minlength=trees.first.size) / max(rows.sum(), 1)
        for rows in (pool.is_object, ~pool.is_object)
    )
    offsets = np.tile(pool.offsets[pool.is_object], (len(leaves), 1))
    return {
        "object_share": objects / np.maximum(objects + others, 1e-12),
        "offsets": np.column_stack([leaves[:, pool.is_object].ravel(), offsets]).astype(np.int32),
    }


def _sample(
    boxes: Sequence[tuple[Scene, Floats]],
    is_object: bool,
    count: int,
    window: tuple[int, int],
    rng: np.random.Generator,
    backend: Backend,
) -> Patches:
    crops = (to_rgb(cut_with_margin(scene.pixels, box, window, PAPER_HALO)) for scene, box in boxes)
    features, offsets, each = [], [], -(-count // len(boxes))
    for _, channels in zip(track(boxes, "Cutting patches"), backend.map(paper_channels, crops), strict=True):
        # The channels reach half a patch beyond the window, so a patch's corner there is its centre here.
        centres = rng.integers(0, window[::-1], (each, 2), endpoint=True)
        patches = sliding_window_view(channels, (len(channels), PATCH, PATCH))[0]
        features.append(patches[*centres.T].reshape(each, -1))
        offsets.append((centres - np.array(window[::-1]) // 2).astype(np.int32) * is_object)
    return Patches(np.concatenate(features), np.full(each * len(boxes), is_object), np.concatenate(offsets))
