from functools import cache

import numpy as np
import pytest

import eigenvote
from eigenvote.clutter import draw_clutter
from eigenvote.demo.scenes import draw_crops, draw_scene, write_scenes
from eigenvote.resampling import resize, to_grey
from jaxcore.eigenspace.scores import tile_scores
from jaxcore.lookup import twin_of
from reference.eigenspace.scores import window_scores

WIDTH, HEIGHT = 21, 27
CROPS = [resize(crop, WIDTH, HEIGHT) for crop in draw_crops(5, 2)]
X, Y = 37, 11
BOX = [X, Y, X + WIDTH, Y + HEIGHT]


@cache
def trained(**settings):
    return eigenvote.train(CROPS, preset="paper", components=4, **settings)


def scene(covered=0):
    """The robot on dark clutter, with this many of its lowest rows under a white cover."""
    pixels = to_grey(draw_clutter(np.random.default_rng(3), 70, 45)) // 6
    crop = CROPS[6]
    np.copyto(pixels[Y : Y + HEIGHT, X : X + WIDTH], to_grey(crop[..., :3].copy()), where=crop[..., 3] > 127)
    pixels[Y + HEIGHT - covered : Y + HEIGHT, X : X + WIDTH] = 255
    return pixels


@pytest.mark.parametrize("score", ["dffs", "gaussian", "likelihood", "weights"])
def test_each_score_finds_the_object_at_its_exact_place(score):
    assert trained(score=score).detect(scene(), limit=1).boxes.tolist() == [BOX]


def test_a_cover_defeats_dffs_but_not_the_weights():
    best = {
        score: trained(score=score).detect(scene(9), -np.inf, 1).boxes[0] for score in ("dffs", "weights")
    }
    assert best["weights"].tolist() == BOX
    assert np.abs(best["dffs"] - BOX).max() > 3


def test_the_map_holds_each_windows_own_score_at_its_centre():
    detector, pixels = trained(score="weights"), scene()
    scores = detector.score_map(pixels)
    assert scores.shape == pixels.shape
    for y, x in ((0, 0), (Y, X), (7, 16), (45 - HEIGHT, 70 - WIDTH)):
        window = pixels[None, y : y + HEIGHT, x : x + WIDTH]
        expected = window_scores(window, detector.eigenspace, 0.01, score="weights", solver="legend", steps=8)
        assert scores[y + HEIGHT // 2, x + WIDTH // 2] == pytest.approx(expected[0], rel=1e-2)


def test_the_explanation_marks_the_covered_pixels():
    detector, pixels = trained(score="weights"), scene(9)
    fit = detector.explain(pixels, detector.detect(pixels, -np.inf)[0])
    solid = CROPS[6][..., 3] == 255
    assert fit.occlusion[-9:][solid[-9:]].mean() > 0.8
    assert fit.occlusion[:-9][solid[:-9]].mean() < 0.05
    assert np.abs(fit.reconstruction - to_grey(CROPS[6][..., :3].copy()))[solid].mean() < 15


def test_scales_find_a_larger_object():
    found = trained(score="weights").detect(resize(scene(), 140, 90), -np.inf, 1, scales=(1.6, 2.5))
    assert found.scales[0] == pytest.approx(2, rel=0.06)
    assert found.boxes[0] == pytest.approx(2 * np.array(BOX), abs=3)


def test_the_other_backend_gives_the_same_boxes_from_the_file(tmp_path):
    detector, pixels = trained(solver="artur", prior="gaussian", steps=2), scene(5)[5:, 28:]
    assert detector.eigenspace.prior == pytest.approx(1 / detector.eigenspace.variances)
    detector.save(tmp_path / "model.npz")
    loaded = eigenvote.load(tmp_path / "model.npz", backend="numpy")
    ours, theirs = (model.detect(pixels, -np.inf) for model in (detector, loaded))
    assert len(ours) and ours.boxes.tolist() == theirs.boxes.tolist()
    assert ours.scores == pytest.approx(theirs.scores, rel=1e-3)


def test_it_learns_from_boxes_in_photos(tmp_path):
    rng = np.random.default_rng(0)
    scenes = [draw_scene(rng, (160, 120), 1, (0, 0)) for _ in range(13)]
    detector = eigenvote.train(write_scenes(tmp_path, scenes[1:]), preset="paper", side=16, components=3)
    assert detector.window == (14, 18)
    assert detector.detect(scenes[0].pixels, limit=1).boxes[0] == pytest.approx(scenes[0].boxes[0], abs=7)


def test_one_template_is_enough():
    detector = eigenvote.train(CROPS[6:7], preset="paper", score="gaussian")
    assert detector.detect(scene(), limit=1).boxes.tolist() == [BOX]


@pytest.mark.parametrize("pixels", [np.full((40, 50), 90, np.uint8), scene()[:26]], ids=["blank", "small"])
def test_a_blank_or_small_image_gives_nothing(pixels):
    assert len(trained(score="weights").detect(pixels, -np.inf)) == 0
    assert np.isfinite(trained(score="weights").score_map(pixels)).all()


def test_clutter_alone_stays_under_the_threshold():
    assert len(trained(score="weights").detect(draw_clutter(np.random.default_rng(5), 90, 70))) == 0


def test_new_image_sizes_do_not_compile_again():
    detector = trained(score="weights")
    detector.detect(scene())
    before = tile_scores._cache_size()
    for width in (30, 41, 66):
        detector.detect(scene()[:, :width])
    assert tile_scores._cache_size() == before > 0


@pytest.mark.parametrize("option", [{"angles": (-10, 10)}, {"ignore": np.zeros((45, 70), bool)}])
def test_options_that_the_paper_lacks_are_refused(option):
    with pytest.raises(eigenvote.UsageError, match=f"no {next(iter(option))}.*preset='default'"):
        trained(score="weights").detect(scene(), **option)


@pytest.mark.parametrize(
    ("name", "factor", "cause"),
    [
        ("basis", 2, "orthonormal"),
        ("spread", 0, "variance"),
        ("variances", -1, "variance"),
        ("mean", 9, "mean"),
    ],
)
def test_an_inconsistent_model_is_refused(tmp_path, name, factor, cause):
    path = tmp_path / "model.npz"
    trained(score="weights").save(path)
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | {name: arrays[name] * np.float32(factor)})
    with pytest.raises(eigenvote.InputError, match=cause):
        eigenvote.load(path)


def test_artur_calls_no_library_that_could_deadlock_between_threads():
    windows, space = np.zeros((128, HEIGHT, WIDTH), np.uint8), trained(score="weights").eigenspace
    lowered = twin_of(window_scores).lower(windows, space, 0.01, score="weights", solver="artur", steps=2)
    assert "custom_call" not in lowered.as_text()
