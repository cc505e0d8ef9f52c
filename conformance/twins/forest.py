"""The twins of `reference.forest`. Everything up to the votes is in integers, and must agree exactly."""

import numpy as np
from hypothesis import strategies as st

from conformance.checks import EXACT, STEP, Call, Twin, call, each, seeded, whole_run
from reference.arrays import Bytes, Flags, Integers
from reference.forest import cells, channels, descent, filters, modes, splits, sweep, votes
from reference.forest.records import (
    CELL,
    CELL_CHANNELS,
    CELL_HALO,
    CELL_PATCH,
    NEVER,
    PAPER_CHANNELS,
    PAPER_HALO,
    PATCH,
    CellImage,
    CellTile,
    PaperTile,
    Patches,
    Trees,
    Trials,
    Voters,
    Windows,
)

Rng = np.random.Generator
CONTRASTS = st.sampled_from([2000.0, 60.0, 8.0, 0.0])
"""From black and white, which overflows whatever can, to flat."""


def picture(rng: Rng, contrast: float, *shape: int) -> Bytes:
    return rng.normal(rng.uniform(0, 255), contrast, shape).clip(0, 255).astype(np.uint8)


def random_trees(rng: Rng, features: int, count: int = 3, depth: int = 4) -> Trees:
    first, second = rng.integers(features, size=(2, count, 2**depth), dtype=np.int32)
    return Trees(first, second, rng.choice(np.array([-40, -3, 0, 1, 5, NEVER], np.int32), first.shape))


def random_stamps(rng: Rng, trees: Trees, low: int = 0) -> Integers:
    return rng.integers(low, 2**14, (trees.first.size, 3, 5), dtype=np.int16)


def _labelled(rng: Rng, share: float, count: int = 150) -> tuple[Flags, Integers]:
    is_object = rng.random(count) < share
    return is_object, rng.integers(-30, 31, (count, 2), dtype=np.int32) * is_object[:, None]


def _sets(rng: Rng, share: float, fields: int) -> Call:
    member = rng.random((5, 150)) < np.array([0, 0.02, 0.3, 0.8, 1])[:, None]
    return call(member, *_labelled(rng, share)[:fields])


def _splits(rng: Rng, share: float) -> Call:
    patches = Patches(picture(rng, 60, 150, 18), *_labelled(rng, share))
    middle = rng.integers(1, 149)
    spans = np.array([[0, 150], [0, middle], [middle, 150], [0, 0]], np.int32)
    first, second = rng.integers(18, size=(2, 4, 7), dtype=np.int32)
    thresholds = rng.integers(-200, 200, (4, 3, 7), dtype=np.int16)
    by_offset = np.full(4, rng.random() < 0.5) ^ np.array([False, True, False, True])
    return call(
        patches, rng.permutation(150).astype(np.int32), Trials(spans, by_offset, first, second, thresholds)
    )


def _votes(rng: Rng) -> Call:
    trees = random_trees(rng, 1)
    leaves = rng.integers(trees.first.size, size=(12, 6, 9), dtype=np.int32)
    return call(leaves, rng.random((6, 9)) < 0.8, random_stamps(rng, trees, -(2**14)))


def _paper_leaves(rng: Rng, contrast: float) -> Call:
    pixels = picture(rng, contrast, 8 + 2 * PAPER_HALO, 12 + 2 * PAPER_HALO, 3)
    return call(pixels, random_trees(rng, PAPER_CHANNELS * PATCH**2), stride=2)


def _paper_tile(rng: Rng, contrast: float) -> Call:
    pixels, trees = _paper_leaves(rng, contrast).arguments
    return call(
        PaperTile(pixels, rng.random((2, 3)) < 0.9), trees, random_stamps(rng, trees), stride=2, sigma=0.8
    )


def _cell_image(rng: Rng, contrast: float) -> CellImage:
    grey = picture(
        rng, contrast, (2 + CELL_PATCH) * CELL + 2 * CELL_HALO, (4 + CELL_PATCH) * CELL + 2 * CELL_HALO
    )
    return CellImage(grey, picture(rng, contrast, 2 + CELL_PATCH, 4 + CELL_PATCH, 3))


def _cell_tile(rng: Rng, contrast: float) -> Call:
    trees = random_trees(rng, CELL_CHANNELS * CELL_PATCH**2)
    return call(
        CellTile(_cell_image(rng, contrast), rng.random((3, 5)) < 0.9),
        trees,
        random_stamps(rng, trees, -(2**14)),
    )


def _windows(rng: Rng) -> Call:
    trees = random_trees(rng, CELL_CHANNELS * CELL_PATCH**2)
    windows = Windows(
        picture(rng, 30, 2, 2 + CELL_PATCH, 4 + CELL_PATCH, CELL_CHANNELS), rng.random((2, 3, 5)) < 0.8
    )
    weights, neutral = rng.normal(size=(3, 5, CELL_CHANNELS, 5)), picture(rng, 60, CELL_CHANNELS)
    return call(windows, Voters(trees, random_stamps(rng, trees, -(2**14)), weights, neutral))


def _window_leaves(rng: Rng) -> Call:
    windows, voters = _windows(rng).arguments
    return call(windows.channels, voters.trees)


_SHARES = st.sampled_from([0.5, 0.0, 0.05, 1.0])
_COLOURS = seeded(lambda rng, contrast: call(picture(rng, contrast, 14, 19, 3)), contrast=CONTRASTS)

TWINS: list[Twin] = [
    Twin(
        filters.box_sum, "features", seeded(lambda rng: call(rng.integers(99, size=(2, 6, 9)), side=3)), EXACT
    ),
    Twin(
        filters.orientation_weights,
        "features",
        seeded(lambda rng: call(*rng.integers(-300, 300, (2, 9, 14)).clip(-255, 255))),
        EXACT,
        each(bins=[6, 9]),
    ),
    Twin(channels.lab, "features", _COLOURS, EXACT),
    Twin(channels.paper_channels, "features", _COLOURS, EXACT),
    Twin(splits.entropy, "Hu 5", seeded(lambda rng: call(np.append(rng.random(9), [0, 1]))), STEP),
    Twin(splits.class_uncertainty, "Hu 4", seeded(_sets, share=_SHARES, fields=st.just(1)), STEP),
    Twin(splits.offset_uncertainty, "Hu 6", seeded(_sets, share=_SHARES, fields=st.just(2)), STEP),
    Twin(splits.split_uncertainties, "Hu 4, 5, 6", seeded(_splits, share=_SHARES), STEP),
    Twin(
        descent.descend,
        "routes",
        seeded(
            lambda rng, contrast: call(picture(rng, contrast, 40, 18), random_trees(rng, 18)),
            contrast=CONTRASTS,
        ),
        EXACT,
    ),
    Twin(
        descent.descend_image,
        "routes",
        seeded(lambda rng: call(picture(rng, 20, 2, 9, 14), random_trees(rng, 18), patch=3, stride=2)),
        EXACT,
    ),
    Twin(votes.cast_votes, "votes", seeded(_votes), EXACT),
    Twin(votes.smooth, "votes", seeded(lambda rng: call(rng.random((5, 8)), sigma=1.2)), STEP),
    Twin(
        modes.mean_shift,
        "maxima",
        seeded(lambda rng: call(rng.random((4, 7, 7)) ** 4 * np.arange(4)[:, None, None], bandwidth=1.3)),
        STEP,
    ),
    Twin(sweep.paper_leaves, "routes", seeded(_paper_leaves, contrast=CONTRASTS), EXACT),
    Twin(sweep.paper_hough, "votes", seeded(_paper_tile, contrast=CONTRASTS), whole_run(1e-5)),
    Twin(
        cells.cell_channels, "features", seeded(lambda rng, c: call(_cell_image(rng, c)), c=CONTRASTS), EXACT
    ),
    Twin(cells.cell_votes, "votes", seeded(_cell_tile, contrast=CONTRASTS), EXACT),
    Twin(descent.window_leaves, "routes", seeded(_window_leaves), EXACT),
    Twin(cells.window_votes, "votes", seeded(_windows), whole_run(1e-5)),
]
