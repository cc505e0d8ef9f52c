"""What every detector promises."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import eigenvote
from eigenvote.boxes import overlaps
from eigenvote.demo.scenes import draw_scene
from eigenvote.explanations import Fit

KINDS = [(method, preset) for method in ("eigenspace", "hough") for preset in ("default", "paper")]


@pytest.fixture(params=KINDS, ids="-".join)
def detector(request, trained):
    return trained(*request.param)


def assert_same(found, expected, tolerance=0.0):
    assert len(found) == len(expected) > 0
    np.testing.assert_allclose(found.boxes, expected.boxes, atol=100 * tolerance)
    np.testing.assert_allclose(found.scores, expected.scores, rtol=tolerance)


def test_the_best_candidates_are_the_objects(detector, scene):
    found = detector.detect(scene.pixels, threshold=-np.inf)
    assert overlaps(scene.boxes, found.boxes[:2]).max(axis=1).min() > 0.6
    assert np.isfinite(found.scores).all() and (np.diff(found.scores) <= 0).all()
    assert found.label == "robot"


def test_limit_and_threshold_only_shorten_the_list(detector, scene):
    every = detector.detect(scene.pixels, threshold=-np.inf)
    assert_same(detector.detect(scene.pixels, threshold=-np.inf, limit=1), every[0])
    assert_same(detector.detect(scene.pixels, threshold=every.scores[1]), every[:2])
    assert len(detector.detect(scene.pixels, limit=0)) == 0


def test_a_saved_model_gives_the_same_boxes_on_the_other_backend(detector, scene, tmp_path):
    detector.save(tmp_path / "model.npz")
    loaded = eigenvote.load(tmp_path / "model.npz", backend="numpy")
    options = {
        "threshold": -np.inf,
        "limit": 1,
        "scales": (1, 1),
        "region": scene.boxes[0] + (-12, -12, 12, 12),
    }
    assert_same(loaded.detect(scene.pixels, **options), detector.detect(scene.pixels, **options), 1e-3)
    assert (loaded.threshold, loaded.label, loaded.settings) == (
        detector.threshold,
        "robot",
        detector.settings,
    )


@pytest.mark.parametrize("method", ["eigenspace", "hough"])
def test_every_kind_of_array_gives_the_same_detections(trained, method, scene):
    detector, pixels = trained(method), scene.pixels
    strided = np.repeat(pixels, 2, axis=1)[:, ::2]
    strided.flags.writeable = False
    for image in (pixels.astype(np.uint16) * 257, pixels / 255, strided, Image.fromarray(pixels)):
        assert_same(detector.detect(image), detector.detect(pixels))


@pytest.mark.parametrize("shape", [(1, 1), (5, 300, 3), (20, 20), (120, 160, 3)])
def test_a_tiny_or_blank_image_has_no_detections(detector, shape):
    tiny = min(shape[:2]) <= 20
    image = (
        np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
        if tiny
        else np.full(shape, 90, np.uint8)
    )
    assert detector.detect(image, threshold=-np.inf).boxes.shape == (0, 4)
    dense = detector.score_map(image)
    assert dense.shape == shape[:2] and np.isfinite(dense).all()


@pytest.mark.parametrize("method", ["eigenspace", "hough"])
def test_nothing_is_returned_when_nothing_is_there(trained, method):
    rng = np.random.default_rng(8)
    empty = [draw_scene(rng, objects=0).pixels for _ in range(5)]
    assert [len(found) for found in trained(method).detect_many(empty)] == [0] * 5


@pytest.mark.parametrize("method", ["eigenspace", "hough"])
def test_an_object_cut_by_the_frame_is_found(trained, method, scene):
    x0, y0, x1, y1 = scene.boxes[0]
    cut = int(x0 + 0.3 * (x1 - x0))
    found = trained(method).detect(scene.pixels[:, cut:])
    assert overlaps(np.array([[0, y0, x1 - cut, y1]]), found.boxes).max() > 0.6


@pytest.mark.parametrize("method", ["eigenspace", "hough"])
def test_a_tray_of_500_parts_gives_500_detections(trained, method, scene):
    x0, y0, x1, y1 = scene.boxes[0].astype(int)
    tray = np.tile(scene.pixels[y0:y1, x0:x1], (20, 25, 1))
    found = trained(method).detect(tray, scales=(1, 1))
    cells = (found.boxes[:, :2] + found.boxes[:, 2:]) // 2 // (x1 - x0, y1 - y0)
    assert len(found) == len(np.unique(cells, axis=0)) == 500


@pytest.mark.parametrize("method", ["eigenspace", "hough"])
def test_a_colour_model_searches_a_grey_image(trained, method, scene):
    found = trained(method).detect(Image.fromarray(scene.pixels).convert("L"), threshold=-np.inf, limit=2)
    assert overlaps(scene.boxes, found.boxes).max(axis=1).min() > 0.6


def test_the_score_map_peaks_on_an_object(detector, scene):
    dense = detector.score_map(scene.pixels)
    y, x = np.unravel_index(dense.argmax(), dense.shape)
    assert np.hypot(*((scene.boxes[:, :2] + scene.boxes[:, 2:]) / 2 - (x, y)).T).min() < 8


def test_a_detection_can_be_explained(detector, scene):
    found = detector.detect(scene.pixels, threshold=-np.inf, limit=1)
    reason = detector.explain(scene.pixels, found)
    if isinstance(reason, Fit):
        assert reason.window.shape == reason.reconstruction.shape
        assert reason.confidence.shape == reason.occlusion.shape == detector.window[::-1]
        assert reason.occlusion.mean() < 0.15 < reason.confidence.mean()
    else:
        assert (reason.weights > 0).all() and (np.diff(reason.weights) <= 0).all()
        assert overlaps(found.boxes, reason.patches[:10]).min() > 0


@pytest.mark.parametrize("method", ["eigenspace", "hough"])
def test_a_batch_keeps_its_order_past_a_broken_file_and_a_reused_buffer(trained, method, scene, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"not an image")
    frames = [scene.pixels, scene.pixels[:, ::-1], np.roll(scene.pixels, 9, axis=0)]

    def video():
        buffer = np.empty_like(scene.pixels)
        for frame in frames:
            buffer[:] = frame
            yield buffer
        yield tmp_path / "broken.jpg"

    detector = trained(method)
    *results, broken = detector.detect_many(video(), errors="yield")
    for found, frame in zip(results, frames, strict=True):
        assert_same(found, detector.detect(frame))
    assert "broken.jpg" in str(broken)
    with pytest.raises(eigenvote.InputError, match=r"broken\.jpg"):
        list(detector.detect_many(video()))


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": np.nan},
        {"limit": -1},
        {"scales": 2},
        {"scales": (2, 1)},
        {"scales": (0, 1)},
        {"angles": (0, 10)},
        {"region": (5, 5, 5, 9)},
    ],
)
def test_a_wrong_option_is_named(trained, scene, options):
    with pytest.raises(eigenvote.UsageError, match=next(iter(options))):
        trained("hough").detect(scene.pixels, **options)


@pytest.mark.parametrize("settings", [{"trees": 0}, {"trees": 2.5}, {"mirror": "no"}, {"colour": True}])
def test_a_wrong_setting_is_named(photos, settings):
    with pytest.raises(eigenvote.UsageError, match=next(iter(settings))):
        eigenvote.train(photos, method="hough", **settings)


def test_the_numpy_backend_never_imports_jax(trained, tmp_path):
    paths = [tmp_path / f"{method}-{preset}.npz" for method, preset in KINDS]
    for kind, path in zip(KINDS, paths, strict=True):
        trained(*kind).save(path)
    program = """
import sys, numpy, eigenvote
image = numpy.random.default_rng(0).random((80, 64, 3))
for path in sys.argv[1:]:
    assert len(eigenvote.load(path, backend="numpy").detect(image, threshold=-numpy.inf, scales=(1, 1)))
assert len(eigenvote.propose(image, backend="numpy")) and "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, *paths], check=True)
