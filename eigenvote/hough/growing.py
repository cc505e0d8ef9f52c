"""Growing the trees of a Hough forest, level by level (Hu section 3.1). The kernels judge the tests."""

from dataclasses import dataclass

import numpy as np

from eigenvote.backend import Backend
from eigenvote.model_file import StoredArrays
from eigenvote.progress import track
from eigenvote.rows import select
from eigenvote.threads import host_map
from reference.arrays import Integers
from reference.forest.records import NEVER, Patches, Trees, Trials
from reference.forest.splits import split_uncertainties

NODES_PER_CALL = 32
FEW_NEGATIVES = 0.05


@dataclass(frozen=True)
class Growth:
    trees: int
    depth: int
    patches: int
    """How many each tree draws, half of them from objects."""
    tests: int
    thresholds: int
    patch: int
    """The side of a patch, in the channels' own pixels."""
    smallest: int = 20
    """A node with no more patches than this is a leaf."""


def grow_forest(pool: Patches, growth: Growth, rng: np.random.Generator, backend: Backend) -> Trees:
    grown = host_map(lambda child: _grow_tree(pool, growth, child, backend), rng.spawn(growth.trees))
    tables = np.array([next(grown) for _ in track(range(growth.trees), "Growing trees")])
    return Trees(*(np.ascontiguousarray(table) for table in tables.swapaxes(0, 1)))


def stored_trees(stored: StoredArrays, features: int) -> Trees:
    """A model's trees, checked so that no kernel can read outside a patch."""
    first = stored.take("first", np.int32, None, None)
    trees = Trees(first, *(stored.take(name, np.int32, *first.shape) for name in Trees._fields[1:]))
    stored.require(first.shape[1] > 1 and first.shape[1].bit_count() == 1, "the trees are not complete")
    inside = all(table.min() >= 0 and table.max() < features for table in trees[:2])
    stored.require(inside, "a test's index is out of range")
    return trees


def _grow_tree(pool: Patches, growth: Growth, rng: np.random.Generator, backend: Backend) -> Integers:
    """(3, 2^depth): p, q and τ."""
    classes = (np.flatnonzero(pool.is_object), np.flatnonzero(~pool.is_object))
    drawn = np.concatenate([np.resize(rng.permutation(rows), growth.patches // 2) for rows in classes])
    patches = select(pool, drawn)
    held = backend.hold(patches)
    table = np.zeros((3, 2**growth.depth), np.int32)
    table[2] = NEVER
    node = np.ones(len(drawn), np.int16)
    ended = np.zeros(2 ** (growth.depth + 1), bool)
    for level in range(growth.depth):
        order = np.argsort(node, kind="stable").astype(np.int32)
        sizes, objects = np.bincount(node), np.bincount(node, patches.is_object)
        stops = sizes.cumsum()
        open_nodes = np.flatnonzero((sizes > growth.smallest) & (objects > 0) & ~ended[: len(sizes)])
        forced = (objects > (1 - FEW_NEGATIVES) * sizes) | (level >= growth.depth - 2)
        by_offset = forced | (rng.random(len(sizes)) < 0.5)
        for start in range(0, len(open_nodes), NODES_PER_CALL):
            nodes = open_nodes[start : start + NODES_PER_CALL]
            spans = np.column_stack([stops[nodes] - sizes[nodes], stops[nodes]]).astype(np.int32)
            trials = Trials(spans, by_offset[nodes], *_random_tests(patches, order, spans, growth, rng))
            table[:, nodes] = _best_tests(held, order, trials, backend)
        p, q, tau = table[:, node]
        rows = np.arange(len(node))
        node = 2 * node + (patches.features[rows, p].astype(np.int16) - patches.features[rows, q] >= tau)
        ended[node] = tau == NEVER
    return table


def _random_tests(
    patches: Patches, order: Integers, spans: Integers, growth: Growth, rng: np.random.Generator
) -> tuple[Integers, Integers, Integers]:
    """Two pixels of one channel. Each threshold is the difference that some patch of the node shows."""
    shape, area, width = (len(spans), growth.tests), growth.patch**2, patches.features.shape[1]
    first = rng.integers(width, size=shape, dtype=np.int32)
    second = first - first % area + (first + rng.integers(1, area, shape, np.int32)) % area
    draws = rng.random((len(spans), growth.thresholds, growth.tests))
    places = spans[:, :1, None] + (draws * np.diff(spans)[:, None]).astype(np.intp)
    witnesses, flat = order[places].astype(np.intp) * width, patches.features.ravel()
    return (
        first,
        second,
        flat[witnesses + first[:, None]].astype(np.int16) - flat[witnesses + second[:, None]],
    )


def _best_tests(patches: Patches, order: Integers, trials: Trials, backend: Backend) -> Integers:
    count = len(trials.spans)
    # Nodes without patches fill the call up to its one compiled shape.
    padded = select(trials, np.arange(NODES_PER_CALL) % count)
    padded.spans[count:] = 0
    left_over = backend.run(split_uncertainties, patches, order, padded)[:count].reshape(count, -1)
    nodes = np.arange(count)
    s, k = np.divmod(left_over.argmin(axis=1), trials.first.shape[1])
    tau = np.where(np.isfinite(left_over.min(axis=1)), trials.thresholds[nodes, s, k], NEVER)
    return np.array([trials.first[nodes, k], trials.second[nodes, k], tau])
