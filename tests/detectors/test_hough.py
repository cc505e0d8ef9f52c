"""The two Hough detectors."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import eigenvote
from eigenvote.boxes import overlaps, sizes
from eigenvote.clutter import draw_clutter
from eigenvote.demo.scenes import draw_crops, draw_scene

QUICK = {"method": "hough", "trees": 4, "rounds": 1}


def finds_exactly(detector, scene):
    found = detector.detect(scene.pixels)
    return len(found) == len(scene.boxes) and overlaps(scene.boxes, found.boxes).max(axis=1).min() > 0.6


def test_partly_hidden_neighbours_of_several_sizes_are_each_found_once(trained):
    rng = np.random.default_rng(3)
    for _ in range(4):
        assert finds_exactly(
            trained("hough"), draw_scene(rng, objects=4, hidden=(0, 0.25), scales=(0.85, 1.3))
        )


def test_one_seed_gives_one_model(photos, scene):
    first, again, other = (
        eigenvote.train(photos[:3], seed=seed, **QUICK).score_map(scene.pixels) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_training_survives_unlabelled_objects(photos, scene):
    careless = [
        (pixels, boxes[: 1 if index % 3 == 0 else None]) for index, (pixels, boxes) in enumerate(photos)
    ]
    assert finds_exactly(eigenvote.train(careless, **QUICK), scene)


def test_masked_crops_alone_train_a_forest(scene):
    assert finds_exactly(eigenvote.train(draw_crops(), **QUICK), scene)


def test_the_default_can_read_its_votes_under_proposals(photos, scene):
    assert finds_exactly(eigenvote.train(photos, search="proposals", **QUICK), scene)


def letter(rng, aspect):
    """A grey photo of an F, which differs from its mirror image."""
    picture = Image.fromarray(draw_clutter(rng, 130, 110)).convert("L")
    (x, y), width, height = rng.integers(10, 40, 2), 44 * aspect**0.5, 44 / aspect**0.5
    pen = ImageDraw.Draw(picture)
    pen.rectangle([x, y, x + width, y + height], 255)
    for left, top, right, bottom in ((0.15, 0.1, 0.35, 0.9), (0.15, 0.1, 0.85, 0.3), (0.15, 0.45, 0.65, 0.6)):
        pen.rectangle([x + left * width, y + top * height, x + right * width, y + bottom * height], 0)
    return np.asarray(picture), np.array([[x, y, x + width, y + height]])


@pytest.fixture(scope="module")
def letters():
    rng = np.random.default_rng(0)
    return eigenvote.train(
        [letter(rng, aspect) for aspect in np.geomspace(0.6, 1.6, 20)], mirror=False, **QUICK
    )


def test_without_mirroring_a_mirror_image_scores_lower(letters):
    image, _ = letter(np.random.default_rng(1), 1)
    own, mirrored = (letters.detect(view, threshold=-np.inf).scores[0] for view in (image, image[:, ::-1]))
    assert mirrored < own - 0.5


@pytest.mark.parametrize("aspect", [0.65, 1.5])
def test_boxes_take_the_shape_of_their_objects(letters, aspect):
    image, _ = letter(np.random.default_rng(2), aspect)
    width, height = sizes(letters.detect(np.dstack([image] * 3)).boxes[0])
    assert width / height == pytest.approx(aspect, rel=0.15)


def test_in_the_papers_pipeline_the_proposal_gives_the_box(photos, scene):
    detector = eigenvote.train(photos, method="hough", preset="paper", tests=30, trees=3, width=40)
    found = detector.detect(scene.pixels, threshold=-np.inf, limit=2)
    proposals = eigenvote.propose(scene.pixels, preset="paper").boxes
    assert detector.threshold == 80
    assert overlaps(found.boxes, proposals).max(axis=1) == pytest.approx([1, 1])
    assert overlaps(scene.boxes, found.boxes).max(axis=1).min() > 0.25
