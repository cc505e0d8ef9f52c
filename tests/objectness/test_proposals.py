import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import eigenvote
from eigenvote.boxes import overlaps
from eigenvote.model_file import read_model, write_model
from eigenvote.objectness.api import shipped_objectness
from jaxcore.objectness import bing, sharp

both_presets = pytest.mark.parametrize("preset", ["default", "paper"])


def scene(seed, width=240, height=160):
    """A coloured block on faint noise, and its box."""
    rng = np.random.default_rng(seed)
    pixels = rng.integers(100, 120, (height, width, 3), dtype=np.uint8)
    size = (rng.uniform(0.2, 0.45, 2) * [width, height]).astype(int)
    x0, y0 = rng.integers([width, height] - size)
    x1, y1 = size + np.array([x0, y0])
    pixels[y0:y1, x0:x1] = rng.permutation([230, 30, 60])
    return pixels, np.array([[x0, y0, x1, y1]], float)


def write_dataset(folder, scenes, crowd=False):
    images, annotations = [], []
    for index, (pixels, boxes) in enumerate(scenes):
        Image.fromarray(pixels).save(folder / f"{index}.png", compress_level=0)
        images.append({"id": index, "file_name": f"{index}.png"})
        for x0, y0, x1, y1 in boxes:
            box = {"bbox": [x0, y0, x1 - x0, y1 - y0], "iscrowd": int(crowd)}
            annotations.append({"id": index, "image_id": index, "category_id": index % 2, **box})
    categories = [{"id": 0, "name": "brick"}, {"id": 1, "name": "tile"}]
    path = folder / "boxes.json"
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return path


def best_overlaps(count, **options):
    scenes = map(scene, range(100, 110))
    return [overlaps(box, eigenvote.propose(pixels, count, **options).boxes).max() for pixels, box in scenes]


def test_the_default_fits_a_plain_object_tightly():
    assert min(best_overlaps(20)) >= 0.5
    assert min(best_overlaps(1000)) >= 0.7


def test_bing_covers_a_plain_object():
    assert np.mean(np.array(best_overlaps(100, preset="paper")) >= 0.5) >= 0.8


@both_presets
@pytest.mark.parametrize("size", [(500, 375), (9, 700), (3, 2), (4000, 1500)])
def test_boxes_are_distinct_inside_the_frame_and_best_first(preset, size):
    noise = np.random.default_rng(0).integers(256, size=(60, 80), dtype=np.uint8)
    found = eigenvote.propose(Image.fromarray(noise).resize(size), preset=preset)
    assert len(found) == 1000 or (min(size) < 16 and len(found) < 1000)
    assert len(np.unique(found.boxes, axis=0)) == len(found)
    assert (found.boxes >= 0).all() and (found.boxes <= [*size, *size]).all()
    assert (found.boxes[:, 2:] > found.boxes[:, :2]).all()
    assert np.isfinite(found.scores).all() and (np.diff(found.scores) <= 0).all()


@both_presets
def test_a_shorter_list_is_the_start_of_a_longer_one(preset):
    pixels, _ = scene(0)
    everything = eigenvote.propose(pixels, 10**12, preset)
    for count in (0, 1, 50):
        found = eigenvote.propose(pixels, count, preset)
        np.testing.assert_array_equal(found.boxes, everything.boxes[:count])
        np.testing.assert_array_equal(found.scores, everything.scores[:count])


@both_presets
def test_a_blank_image_has_no_proposals_but_a_plain_border_does(preset):
    pixels = np.full((90, 120, 3), [10, 200, 30], np.uint8)
    assert len(eigenvote.propose(pixels, preset=preset)) == 0
    pixels[40:60] = 0
    assert len(eigenvote.propose(pixels, 5, preset)) == 5


@both_presets
def test_backends_propose_the_same_boxes(preset):
    pixels, _ = scene(1)
    first, second = (eigenvote.propose(pixels, 300, preset, backend=name) for name in ("jax", "numpy"))
    np.testing.assert_allclose(first.scores, second.scores, atol=1e-3)
    assert set(map(tuple, first.boxes)) == set(map(tuple, second.boxes))


@pytest.mark.parametrize(
    ("preset", "kernel"), [("default", sharp.propose_windows), ("paper", bing.score_tile)]
)
def test_every_size_and_count_shares_one_compilation(preset, kernel):
    kernel.clear_cache()
    for count, (width, height) in enumerate([(500, 375), (333, 500), (64, 48), (900, 200)], 1):
        pixels, _ = scene(count, width, height)
        eigenvote.propose(pixels if count % 2 else pixels[..., 0], 100 * count, preset)
    assert kernel._cache_size() == 1


def test_the_numpy_backend_never_imports_jax():
    script = (
        "import sys, numpy, eigenvote\n"
        "for preset in 'default', 'paper':\n"
        "    assert len(eigenvote.propose(numpy.eye(64), 3, preset, backend='numpy')) == 3\n"
        "assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@both_presets
def test_a_trained_model_finds_new_objects_and_survives_its_file(preset, tmp_path):
    data = write_dataset(tmp_path, map(scene, range(12)))
    model = eigenvote.train_objectness(data, preset=preset)
    assert model.training["objects"] == 12
    assert np.mean(np.array(best_overlaps(5, model=model)) >= 0.5) >= 0.8
    np.testing.assert_allclose(eigenvote.train_objectness(data, preset=preset).filter, model.filter)
    model.save(tmp_path / "own.npz")
    pixels, _ = scene(50)
    loaded, trained = (eigenvote.propose(pixels, model=m) for m in (tmp_path / "own.npz", model))
    np.testing.assert_array_equal(loaded.scores, trained.scores)


def test_training_goes_on_past_a_broken_image_and_names_it(tmp_path, caplog):
    data = write_dataset(tmp_path, map(scene, range(4)))
    broken = tmp_path / "2.png"
    broken.write_bytes(broken.read_bytes()[:2000])
    assert eigenvote.train_objectness(data).training["objects"] == 3
    assert "2.png" in caplog.text


@both_presets
@pytest.mark.parametrize(("crowd", "cause"), [(False, "no box fits"), (True, "no box to learn")])
def test_training_without_a_usable_box_says_why(preset, crowd, cause, tmp_path):
    data = write_dataset(tmp_path, [(scene(0)[0], np.array([[5.0, 5, 8, 8]]))], crowd)
    with pytest.raises(eigenvote.InputError, match=cause):
        eigenvote.train_objectness(data, preset=preset, backend="numpy")


@both_presets
def test_foreign_and_inconsistent_models_are_refused(preset, tmp_path):
    path = tmp_path / "model.npz"
    shipped_objectness(preset).save(path)
    metadata, stored = read_model(path)
    omega = stored.arrays["filter"]
    for header, weights, cause in [
        (replace(metadata, method="hough"), omega, "need an objectness model"),
        (metadata, omega[..., :7], "wrong shape"),
        (metadata, np.full_like(omega, 1e30), "too large"),
    ]:
        write_model(path, header, stored.arrays | {"filter": weights})
        with pytest.raises(eigenvote.InputError, match=cause):
            eigenvote.propose(scene(0)[0], model=path)


@pytest.mark.parametrize(
    "options", [{"count": -1}, {"count": 2.5}, {"preset": "bing"}, {"model": 3}, {"backend": "torch"}]
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(eigenvote.UsageError, match=next(iter(options))):
        eigenvote.propose(scene(0)[0], **options)


def test_a_model_is_not_taken_for_another_preset():
    with pytest.raises(eigenvote.UsageError, match="Leave preset out"):
        eigenvote.propose(scene(0)[0], preset="paper", model=shipped_objectness("default"))


@pytest.mark.parametrize(("preset", "overlap", "least"), [("paper", 0.5, 0.94), ("default", 0.7, 0.65)])
def test_shipped_models_cover_the_objects_in_real_photos(real_data, preset, overlap, least):
    recalls = [
        np.mean(
            overlaps(s.boxes[~s.ignored], eigenvote.propose(s.image, preset=preset).boxes).max(1) >= overlap
        )
        for s in eigenvote.read_dataset(real_data / "voc2007", split="test").samples
    ]
    assert np.mean(recalls) >= least
