"""The filters of the default eigenspace's first pass."""

import numpy as np
import pytest

from eigenvote.backend import get_backend
from eigenvote.eigenspace.banks import HALF_DISCOUNT, prepare_bank
from eigenvote.eigenspace.whitening import RADIUS
from reference.matching.candidates import best_parts


@pytest.fixture(scope="module")
def bank():
    """Of five random views, against clutter that is white already."""
    whitener = np.zeros((4, 4, 2 * RADIUS + 1, 2 * RADIUS + 1))
    whitener[..., RADIUS, RADIUS] = np.eye(4)
    edges = np.random.default_rng(0).normal(0, 0.5, (5, 4, 45, 39))
    return prepare_bank(edges, whitener, np.zeros(1), 24, get_backend("numpy"))


def judged(bank, features):
    windows = np.moveaxis(features[:, *bank.cells], 0, -1).reshape(1, len(bank.cells[0]), -1)
    strengths, views = best_parts(windows, bank.slices)
    return strengths[0], views[0]


def filter_of(bank, view):
    return np.tensordot(bank.eigenspaces.coordinates[0, view], bank.eigenspaces.eigenimages[0], 1)


def test_the_slices_add_up_to_the_filter_in_the_eigenspace(bank):
    assert judged(bank, filter_of(bank, 3)) == (pytest.approx(1, abs=1e-4), 3)


@pytest.mark.parametrize("hidden", [np.s_[:, :7], np.s_[:, 8:], np.s_[:, :, :6], np.s_[:, :, 7:]])
def test_a_view_is_found_by_one_side_when_the_other_speaks_against_it(bank, hidden):
    features = filter_of(bank, 2)
    features[hidden] *= -1
    assert judged(bank, features) == (pytest.approx(HALF_DISCOUNT * 0.5**0.5, abs=0.1), 2)
