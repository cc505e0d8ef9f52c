"""Giving the votes their weights.

In the paper every training patch of an object votes with the weight C_L/|D_L|. Here a second share of the
weight is learned: each training window gets one factor α for all its patches, positive for an object and
negative for a false alarm, so that the sums of the votes tell the two apart. That is a support vector machine
in its dual form, whose kernel counts the patches of two windows that reach one leaf at about one offset.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eigenvote.hough.cells import HALF_PATCH
from eigenvote.rows import select
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.forest.records import Windows

VOTE_BLUR = 0.8
"""In cells. This is the paper's Gaussian filter, applied to the stamps once and not to every Hough image."""
PAPER_SHARE = 0.33
OBJECT_COST, ALARM_COST = 400.0, 0.25
"""Of all the object windows together, and of each background window."""
STEPS = 32
CONVERGED = 1e-4
"""A squared gradient below this is mostly float32's rounding."""
BOX_RIDGE = 1 / 800
MOST_BOX_WINDOWS = 1500


class Weights(NamedTuple):
    """Their votes put objects near 1 and background near −1."""

    stamps: Integers
    unit: float
    cell_weights: Floats
    bias: float


def window_levels(windows: Windows, neutral: Bytes) -> Floats:
    """(n, H·W·C): the channels of each patch's middle cell, above neutral; 0 off the image."""
    middles = windows.channels[:, HALF_PATCH:-HALF_PATCH, HALF_PATCH:-HALF_PATCH]
    return ((middles.astype(np.float32) - neutral) * windows.present[..., None]).reshape(len(middles), -1)


def weigh_votes(leaves: Integers, count: int, present: Flags, levels: Floats, is_object: Flags) -> Weights:
    """For windows whose patches reach `leaves`, of `count` in all, and whose cells have `levels`."""
    shape, area = present.shape[1:], present[0].size
    hits = _hit_matrix(leaves, present, count)
    down, across = (np.exp(-0.5 * (np.subtract.outer(range(n), range(n)) / VOTE_BLUR) ** 2) for n in shape)
    down, across = (np.where(band > 1e-4, band, 0).astype(np.float32) for band in (down, across))

    def blurred(stamps: Floats) -> Floats:
        return (down @ (stamps.reshape(-1, shape[1]) @ across).reshape(-1, *shape)).ravel()

    def stamps_for(weights: Floats) -> Floats:
        return blurred(hits.T @ weights.astype(np.float32))

    # Leaves and cells get an equal say: each kernel is scaled to a variance of 1.
    sample = np.arange(0, len(leaves), max(len(leaves) // 8, 1))
    few = hits[sample]
    leaf_gain = _inverse_variance(
        np.array([few @ blurred(few[[row]].toarray()) for row in range(len(sample))])
    )
    cell_gain = _inverse_variance(levels[sample] @ levels[sample].T)

    def scores_for(alpha: Floats) -> Floats:
        # `einsum` keeps to this thread, where BLAS would leave its own spinning against the kernels.
        by_cells = np.einsum("nf,f->n", levels, np.einsum("n,nf->f", alpha.astype(np.float32), levels))
        return leaf_gain * (hits @ stamps_for(alpha)) + cell_gain * by_cells + alpha.sum()

    costs = np.where(is_object, OBJECT_COST / is_object.sum(), ALARM_COST)
    alpha = (1 - PAPER_SHARE) * _dual_weights(scores_for, np.where(is_object, 1.0, -1.0), costs)

    objects, others = (
        (hits.T @ (rows / rows.sum()).astype(np.float32)).reshape(count, area)
        for rows in (is_object, ~is_object)
    )
    paper = blurred(objects / ((objects + others).sum(axis=1, keepdims=True) + 1e-6))
    # A patch off the image casts no vote. Make that as good as background's, and not worse than any.
    paper = paper.reshape(count, area)
    paper = (paper - (others * paper).sum(axis=0) / (others.sum(axis=0) + 1e-9)).ravel()
    sums = hits @ paper
    high, low = sums[is_object].mean(), sums[~is_object].mean()
    paper_gain = 2 * PAPER_SHARE / max(high - low, 1e-3)

    # A patch at offset d votes at −d.
    stamps = (leaf_gain * stamps_for(alpha) + paper_gain * paper).reshape(count, *shape)[:, ::-1, ::-1]
    unit = 1 / max(float(np.abs(stamps).max()) / 32767, 2**-20)
    bias = float(alpha.sum() - paper_gain * (high + low) / 2)
    return Weights(
        np.rint(unit * stamps).astype(np.int16, order="C"),
        unit,
        (cell_gain * alpha).astype(np.float32) @ levels,
        bias,
    )


def weigh_box_votes(objects: Windows, corrections: Floats, neutral: Bytes) -> tuple[Floats, Floats]:
    """How each cell votes on the box's centre, width and height, and their biases, by ridge regression."""
    rows = np.s_[:: -(-len(corrections) // MOST_BOX_WINDOWS) | 1]
    levels, corrections = (
        window_levels(select(objects, rows), neutral),
        corrections[rows],
    )
    centred = levels - levels.mean(axis=0)
    gram = centred @ centred.T
    ridge = BOX_RIDGE * np.trace(gram) + 1
    weights = centred.T @ np.linalg.solve(
        gram + ridge * np.eye(len(gram)), corrections - corrections.mean(axis=0)
    )
    return weights, corrections.mean(axis=0) - levels.mean(axis=0) @ weights


def _hit_matrix(leaves: Integers, present: Flags, count: int) -> sparse.csr_array:
    """(windows, leaves × offsets): 1 where a window's patch at that offset reached that leaf."""
    area = present[0].size
    columns = leaves.reshape(len(leaves), -1, area) * np.int32(area) + np.arange(area, dtype=np.int32)
    values = np.broadcast_to(present.reshape(-1, 1, area), columns.shape).astype(np.float32, order="C")
    starts = np.arange(0, columns.size + 1, columns[0].size, dtype=np.int32)
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(len(leaves), count * area))


def _inverse_variance(gram: Floats) -> float:
    return 1 / max(float(gram.diagonal().mean() - gram.mean()), 1.0)


def _dual_weights(kernel: Callable[[Floats], Floats], signs: Floats, costs: Floats) -> Floats:
    """Minimise α·Kα/2 + Σ cost·loss(sign·Kα) by conjugate gradients.

    The loss is a hinge with a rounded corner. Its slope is bounded, so that an unlabelled object among the
    false alarms can pull no harder than any other.
    """

    def slopes(scores: Floats) -> Floats:
        return -costs * signs * np.clip(1 - signs * scores, 0, 1)

    def along(step: float) -> float:
        return move[1] @ (state[0] + step * move[0] + slopes(state[1] + step * move[1]))

    # Each of these holds a vector of weights and the scores that it gives.
    state, move, previous = np.zeros((3, 2, len(signs)))
    for _ in range(STEPS):
        gradient = state[0] + slopes(state[1])
        current = np.array([gradient, kernel(gradient)])
        if current[0] @ current[1] < CONVERGED:
            break
        before = previous[0] @ previous[1]
        memory = max((current[0] - previous[0]) @ current[1] / before, 0) if before else 0
        move, previous = memory * move - current, current
        low, high = -20.0, 10.0
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (middle, high) if along(2**middle) < 0 else (low, middle)
        state = state + 2**middle * move
    return state[0]
