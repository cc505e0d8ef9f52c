import numpy as np
import pytest

from eigenvote import UsageError
from eigenvote.boxes import intersections, sizes
from eigenvote.data.reading import read_dataset
from eigenvote.demo.scenes import draw_scene, write_scenes
from eigenvote.demo.tour import draw_inputs


def scene(seed=0, **options):
    return draw_scene(np.random.default_rng(seed), **options)


def test_one_seed_gives_one_scene():
    assert np.array_equal(scene(1).pixels, scene(1).pixels)
    assert not np.array_equal(scene(1).pixels, scene(2).pixels)


def test_robots_lie_apart_and_inside_the_frame_at_their_scale():
    drawn = scene(size=(700, 300), objects=25, scales=(0.7, 1.1), clutter=0)
    assert np.count_nonzero(intersections(drawn.boxes, drawn.boxes)) == 25
    assert (drawn.boxes >= 0).all() and (drawn.boxes <= [700, 300] * 2).all()
    assert np.allclose(sizes(drawn.boxes), drawn.scales[:, None] * [56, 72], atol=0.5)
    with pytest.raises(UsageError, match="do not fit"):
        scene(objects=25)


@pytest.mark.parametrize("fraction", [0.2, 0.5, 0.8])
def test_a_robot_is_as_hidden_as_asked(fraction):
    for seed in range(4):
        hidden = scene(seed, objects=1, hidden=(fraction, fraction), clutter=0).hidden
        assert hidden == pytest.approx([fraction], abs=0.05)


def test_written_scenes_read_back_with_their_boxes(tmp_path):
    scenes = [scene(objects=2), scene(objects=0)]
    dataset = read_dataset(write_scenes(tmp_path, scenes))
    assert [s.boxes.tolist() for s in dataset.samples] == [s.boxes.tolist() for s in scenes]
    assert dataset.notes == []


def test_the_demo_draws_again_in_its_own_folder_and_keeps_the_users_files(tmp_path, monkeypatch):
    monkeypatch.setattr("eigenvote.demo.tour._TRAINING_SCENES", 1)
    draw_inputs(tmp_path, seed=0)
    (tmp_path / "test" / "mine.txt").write_text("mine")
    draw_inputs(tmp_path, seed=0)
    assert (tmp_path / "test" / "mine.txt").read_text() == "mine"
    assert [read_dataset(tmp_path / part).format for part in ("crops", "train")] == ["crops", "coco"]
