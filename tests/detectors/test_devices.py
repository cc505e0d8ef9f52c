"""Compilations, tiles, several devices and several processes."""

import json
import os
import socket
import subprocess
import sys

import jax
import numpy as np
import pytest
from PIL import Image

import eigenvote
from eigenvote.demo.scenes import draw_scene
from eigenvote.hough import cells

both_methods = pytest.mark.parametrize("method", ["eigenspace", "hough"])


@both_methods
def test_200_photos_of_200_sizes_compile_nothing_after_the_first(trained, method, scene):
    detector, events = trained(method), []
    detector.detect(scene.pixels)

    def listener(event, _seconds, **_):
        if event.endswith("backend_compile_duration"):
            events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listener)
    try:
        results = list(detector.detect_many(scene.pixels[: 90 + n // 2, : 110 + n] for n in range(200)))
        assert (len(results), events) == (200, [])
        jax.jit(lambda x: x + 1)(np.zeros(3))
        assert len(events) == 1, "the listener hears a compilation"
    finally:
        jax.monitoring.unregister_event_duration_listener(listener)


def test_forest_tiles_give_the_same_detections_as_one_piece(trained, scene, monkeypatch):
    tiled = trained("hough").detect(scene.pixels, threshold=-0.9)
    monkeypatch.setattr(cells, "TILE", (200, 200))
    whole = trained("hough").detect(scene.pixels, threshold=-0.9)
    assert len(whole) >= 2
    np.testing.assert_allclose(tiled.scores, whole.scores, atol=1e-6)
    np.testing.assert_allclose(tiled.boxes, whole.boxes, atol=1e-3)


def test_eigenspace_tiles_give_the_same_detections_as_one_piece(trained, monkeypatch, tmp_path):
    image = draw_scene(np.random.default_rng(6), (700, 500), objects=12).pixels
    tiled = trained("eigenspace").detect(image)
    trained("eigenspace").save(tmp_path / "model.npz")
    monkeypatch.setattr("eigenvote.eigenspace.banks.TILE", (256, 256))
    whole = eigenvote.load(tmp_path / "model.npz").detect(image)
    assert len(whole) == 12
    np.testing.assert_allclose(tiled.boxes, whole.boxes, atol=0.01)


@pytest.fixture
def batch(trained, tmp_path):
    rng = np.random.default_rng(7)
    (tmp_path / "photos").mkdir()
    for index in range(5):
        Image.fromarray(draw_scene(rng, (240 + 20 * index, 180), hidden=(0, 0)).pixels).save(
            tmp_path / f"photos/{index}.png"
        )
    for method in ("eigenspace", "hough"):
        trained(method).save(tmp_path / f"{method}.npz")
    return sorted((tmp_path / "photos").iterdir())


@both_methods
def test_four_devices_give_what_one_gives(trained, method, batch, tmp_path):
    program = """
import json, sys, eigenvote
from eigenvote.backend import get_backend
assert get_backend("jax").batch == 4
print(json.dumps([found.boxes.tolist() for found in eigenvote.load(sys.argv[1]).detect_many(sys.argv[2:])]))
"""
    call = [sys.executable, "-c", program, tmp_path / f"{method}.npz", *batch]
    printed = subprocess.check_output(
        call, env=os.environ | {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    )
    for boxes, path in zip(json.loads(printed), batch, strict=True):
        assert len(boxes) == 2
        np.testing.assert_allclose(boxes, trained(method).detect(path).boxes, atol=0.01)


def test_two_processes_write_between_them_what_one_writes(batch, tmp_path):
    def detect(out, *options):
        call = [sys.executable, "-m", "eigenvote", "detect", "hough.npz", "photos", "--out", out, *options]
        return subprocess.Popen(
            call, cwd=tmp_path, env=os.environ | {"EIGENVOTE_CACHE": "off", "JAX_PLATFORMS": "cpu"}
        )

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    cluster = ["--coordinator", address, "--processes", "2", "--process"]
    runs = [detect("one.jsonl"), detect("two.jsonl", *cluster, "0"), detect("two.jsonl", *cluster, "1")]
    assert [run.wait(120) for run in runs] == [0, 0, 0]
    parts = [(tmp_path / f"two.{index}.jsonl").read_text().splitlines() for index in range(2)]
    assert [len(part) for part in parts] == [3, 2]
    assert sorted(parts[0] + parts[1]) == (tmp_path / "one.jsonl").read_text().splitlines()
