"""Judging the tests that could split a node (Hu section 3.1)."""

import numpy as np

from reference.arrays import Flags, Floats, Integers
from reference.forest.records import Patches, Trials


def entropy(c: Floats) -> Floats:
    """The entropy of binary labels whose mean is c, with 0·log 0 = 0 (Hu eq. 5)."""
    return -c * np.log(np.where(c > 0, c, 1)) - (1 - c) * np.log(np.where(c < 1, 1 - c, 1))


def class_uncertainty(member: Flags, is_object: Flags) -> Floats:
    """U₁(A) = |A|·Entropy({cᵢ}) (Hu eq. 4). Each row of `member` marks one set A of the patches."""
    size = member.sum(axis=-1)
    return size * entropy((member & is_object).sum(axis=-1) / np.maximum(size, 1))


def offset_uncertainty(member: Flags, is_object: Flags, d: Integers) -> Floats:
    """U₂(A) = Σ ‖dᵢ − d_A‖² over the object patches of A, whose mean offset is d_A (Hu eq. 6)."""
    counted, d = member[:, is_object], d[is_object]
    d_A = counted @ d.astype(float) / np.maximum(counted.sum(axis=-1, keepdims=True), 1)
    return (counted * ((d - d_A[:, None]) ** 2).sum(axis=-1)).sum(axis=-1)


def split_uncertainties(patches: Patches, order: Integers, trials: Trials) -> Floats:
    """(M, S, K): the uncertainty left in both children by each test; infinite if a child is empty."""
    result = np.empty(trials.thresholds.shape)
    for node, (start, stop) in enumerate(trials.spans):
        rows = order[start:stop]
        features, c, d = patches.features[rows], patches.is_object[rows], patches.offsets[rows]
        difference = features[:, trials.first[node]].astype(int) - features[:, trials.second[node]]
        for s, tau in enumerate(trials.thresholds[node]):
            right = (difference >= tau).T
            if trials.by_offset[node]:
                left_over = offset_uncertainty(~right, c, d) + offset_uncertainty(right, c, d)
            else:
                left_over = class_uncertainty(~right, c) + class_uncertainty(right, c)
            result[node, s] = np.where(right.any(axis=1) & ~right.all(axis=1), left_over, np.inf)
    return result
