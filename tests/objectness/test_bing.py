from itertools import pairwise

import numpy as np
import pytest

from eigenvote.backend import get_backend
from eigenvote.objectness.paper import _Mosaic
from reference.objectness import bing


def test_each_binary_basis_takes_its_own_energy_out_of_the_residual():
    omega = np.random.default_rng(0).normal(size=(8, 8))
    positive, weights = bing.binarise_filter(omega, 4)
    partial_sums = np.cumsum(weights[:, None, None] * (2 * positive - 1), axis=0)
    left = [np.sum(omega**2), *np.sum((omega - partial_sums) ** 2, axis=(1, 2))]
    assert [before - after for before, after in pairwise(left)] == pytest.approx(64 * weights**2)
    assert left[-1] < 0.1 * left[0]


def test_suppression_is_greedy_and_reaches_two_cells():
    scores = np.zeros((3, 8))
    scores[0, [0, 2, 3]] = 9, 8, 7
    scores[2, 6] = 6
    assert bing.suppress_neighbours(scores, 2, 130).tolist() == [[0, 0], [3, 0], [6, 2]]
    assert bing.suppress_neighbours(scores, 2, 2).tolist() == [[0, 0], [3, 0]]


def test_calibration_scales_and_then_shifts():
    assert bing.calibrate(np.array([2.0, 2.0]), np.array([3, 0.5]), np.array([-1, 4])).tolist() == [5, 5]


def test_tiles_give_the_map_of_one_piece():
    rng = np.random.default_rng(0)
    mosaic = _Mosaic(rng.integers(256, size=(170, 300, 3), dtype=np.uint8))
    binary = bing.binarise_filter(rng.normal(size=(8, 8)), 2)
    whole, tiled = bing.score_tile(mosaic.pixels, binary), mosaic.scores(binary, get_backend("numpy"))
    np.testing.assert_array_equal(tiled[: len(whole), : whole.shape[1]], whole)
