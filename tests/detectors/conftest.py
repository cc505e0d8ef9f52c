import functools

import numpy as np
import pytest

import eigenvote
from eigenvote.demo.scenes import draw_crops, draw_scene


@pytest.fixture(scope="session")
def photos():
    rng = np.random.default_rng(1)
    scenes = [draw_scene(rng, hidden=(0, 0.1), scales=(0.9, 1.15)) for _ in range(12)]
    return [(scene.pixels, scene.boxes) for scene in scenes]


@pytest.fixture(scope="session")
def trained(photos):
    """`trained(method, preset)`: one small model of each kind, shared by the tests."""

    @functools.cache
    def train(method, preset="default"):
        if method == "eigenspace":
            small = {"side": 24} if preset == "paper" else {}
            return eigenvote.train(draw_crops(), preset=preset, label="robot", **small)
        small = {"tests": 40, "trees": 4, "width": 48, "search": "pyramid"} if preset == "paper" else {}
        return eigenvote.train(photos, method="hough", preset=preset, label="robot", **small)

    return train


@pytest.fixture(scope="session")
def scene():
    return draw_scene(np.random.default_rng(5), hidden=(0, 0))
