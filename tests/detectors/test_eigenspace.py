"""The default eigenspace detector."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import eigenvote
from eigenvote.boxes import centres, overlaps
from eigenvote.clutter import draw_clutter
from eigenvote.demo.scenes import draw_crops, draw_scene
from eigenvote.eigenspace.morphing import in_between


@pytest.fixture
def detector(trained):
    return trained("eigenspace")


def pasted(crop, x=70, y=40, seed=0):
    picture = Image.fromarray(draw_clutter(np.random.default_rng(seed), 200, 160))
    picture.paste(crop := Image.fromarray(crop), (x, y), crop)
    return np.array(picture)


def test_half_hidden_objects_are_found_with_their_visible_fraction(detector):
    rng, errors = np.random.default_rng(2), []
    for scene in (draw_scene(rng, hidden=(0.3, 0.55)) for _ in range(5)):
        found = detector.detect(scene.pixels)
        fit = overlaps(scene.boxes, found.boxes)
        assert len(found) == 2 and fit.max(axis=1).min() > 0.8
        errors += [*abs(found.visible[fit.argmax(axis=1)] - (1 - scene.hidden))]
    assert np.mean(errors) < 0.1


def test_the_position_is_found_to_a_fraction_of_a_pixel(detector):
    image = Image.fromarray(pasted(draw_crops()[13]))
    shifted = image.transform(
        image.size, Image.Transform.AFFINE, (1, 0, -0.4, 0, 1, 0.3), Image.Resampling.BICUBIC
    )
    found = detector.detect(shifted)
    np.testing.assert_allclose(found.boxes, [[70.4, 39.7, 126.4, 111.7]], atol=0.25)
    assert found.views.tolist() == [13]


@pytest.mark.parametrize(("angle", "scale"), [(25, 1.2), (-140, 0.85), (179, 1.0)])
def test_scale_and_counter_clockwise_angle_are_found_on_the_full_circle(detector, angle, scale):
    image = Image.fromarray(pasted(draw_crops()[13], 72, 44)).rotate(angle, Image.Resampling.BICUBIC)
    image = image.resize((round(200 * scale), round(160 * scale)))
    found = detector.detect(image, scales=(0.8, 1.25), angles=(-180, 180))
    assert len(found) == 1
    assert abs((found.angles[0] - angle + 180) % 360 - 180) < 2 and abs(found.scales[0] - scale) < 0.03
    np.testing.assert_allclose(centres(found.boxes)[0], (100 * scale, 80 * scale), atol=1)


@pytest.mark.parametrize(("gain", "offset"), [(0.4, 10), (0.7, 70), (1.2, -40)])
def test_a_change_of_light_is_not_taken_for_occlusion(detector, gain, offset):
    found = detector.detect((pasted(draw_crops()[4]) * gain + offset).clip(0, 255).astype(np.uint8))
    assert len(found) == 1 and found.visible[0] > 0.9


def test_colour_tells_two_objects_of_one_shape_apart(detector):
    crop = draw_crops()[4]
    own, other = (
        detector.detect(pasted(c), threshold=-np.inf).scores[0] for c in (crop, crop[..., [2, 0, 1, 3]])
    )
    assert other < own / 2


def test_the_occlusion_mask_marks_the_hidden_half(detector):
    image = pasted(draw_crops()[13])
    image[76:] = draw_clutter(np.random.default_rng(3), 200, 84)
    hidden = detector.explain(image, detector.detect(image)).occlusion
    middle = len(hidden) // 2
    assert hidden[: middle - 4].sum() < 0.05 * hidden[middle:].sum()


def test_region_and_ignore_leave_objects_out(detector, scene):
    x0, y0, x1, y1 = scene.boxes[0].astype(int)
    ignore = np.zeros(scene.pixels.shape[:2], bool)
    ignore[y0:y1, x0:x1] = True
    for options, box in (({"region": (x0 - 5, y0 - 5, x1 + 5, y1 + 5)}, 0), ({"ignore": ignore}, 1)):
        np.testing.assert_allclose(detector.detect(scene.pixels, **options).boxes, scene.boxes[[box]], atol=2)


@pytest.mark.parametrize("size", [(400, 6), (6, 300)])
def test_a_very_long_template_keeps_the_thickness_to_be_found(size):
    image = draw_clutter(np.random.default_rng(4), 460, 360)
    found = eigenvote.train(image[31 : 31 + size[1], 23 : 23 + size[0]]).detect(image)
    np.testing.assert_allclose(found.boxes[0], [23, 31, 23 + size[0], 31 + size[1]], atol=1)


@pytest.mark.parametrize("size", [(2, 100), (2000, 6)])
def test_a_template_too_thin_to_be_found_is_refused(size):
    with pytest.raises(eigenvote.InputError, match="too thin"):
        eigenvote.train(np.random.default_rng(0).integers(256, size=size, dtype=np.uint8))


@pytest.mark.parametrize("size", [(40, 30), (14, 12), (150, 9), (180, 140)])
def test_one_template_of_any_shape_finds_itself(size):
    image = draw_clutter(np.random.default_rng(4), 240, 200)
    detector = eigenvote.train(image[31 : 31 + size[1], 23 : 23 + size[0]])
    found = detector.detect(image)
    np.testing.assert_allclose(found.boxes[0], [23, 31, 23 + size[0], 31 + size[1]], atol=0.6)


def test_a_part_without_texture_is_found_by_its_outline():
    part = Image.new("RGBA", (200, 200))
    ImageDraw.Draw(part).polygon(
        [(20, 20), (180, 30), (110, 90), (170, 180), (30, 150)], (230, 230, 230, 255)
    )
    crop = np.array(part.reduce(4))
    crop[20:24, 14:18, :3] = 215  # A wholly flat crop is refused.
    found = eigenvote.train([crop]).detect(pasted(crop))
    np.testing.assert_allclose(found.boxes[0], [70, 40, 120, 90], atol=1)


def test_boxes_in_photos_train_it(photos, scene):
    found = eigenvote.train(photos).detect(scene.pixels)
    assert len(found) == 2 and overlaps(scene.boxes, found.boxes).max(axis=1).min() > 0.8


def test_negatives_raise_the_threshold_above_a_look_alike(detector):
    crops = draw_crops()
    decoy = crops[13].copy()
    decoy[30:] = decoy[30:][::-1]
    assert len(detector.detect(pasted(decoy))) == 1
    wary = eigenvote.train(crops, negatives=[pasted(decoy, seed=seed) for seed in range(1, 5)])
    assert (len(wary.detect(pasted(decoy))), len(wary.detect(pasted(crops[13])))) == (0, 1)


def test_the_view_between_two_shifted_views_lies_halfway():
    y, x = np.indices((30, 36))
    blobs = [200 * np.exp(-((x - middle) ** 2 + (y - 15) ** 2) / 18) for middle in (15, 17, 19)]
    images, _, pairs = in_between(np.array(blobs[::2])[:, None], np.ones((2, 30, 36)))
    assert pairs.tolist() == [[0, 1]]
    assert abs(images[0, 0] - blobs[1]).max() < abs((blobs[0] + blobs[2]) / 2 - blobs[1]).max() / 4
