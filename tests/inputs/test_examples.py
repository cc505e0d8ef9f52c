import numpy as np
import pytest
from PIL import Image

from eigenvote import InputError, read_dataset, train
from eigenvote.data.examples import gather_examples
from eigenvote.images import as_pixels


def frames(examples):
    return [photo.boxes.tolist() for photo in examples.photos]


def test_one_template_may_be_a_file_an_array_or_a_pil_image(write, photo):
    path = write({"duck.png": None}) / "duck.png"
    for data in (path, str(path), photo, Image.fromarray(photo), [path], photo[None]):
        examples = gather_examples(data)
        assert examples.cropped and frames(examples) == [[[0, 0, 40, 30]]]
        np.testing.assert_array_equal(examples.photos[0].load(), photo)


def test_crops_may_be_unequal_long_and_thin_or_stacked(photo):
    assert frames(gather_examples([photo, photo[:2]])) == [[[0, 0, 40, 30]], [[0, 0, 40, 2]]]
    assert frames(gather_examples(np.stack([photo[..., 0]] * 5))) == [[[0, 0, 40, 30]]] * 5


def test_a_folder_names_its_crops_and_alpha_is_their_mask(write, photo):
    alpha = np.zeros((30, 40), np.uint8)
    alpha[5:20] = 255
    files = {"duck/a.png": np.dstack([photo, alpha]), "duck/b.png": np.dstack([photo, alpha | 255])}
    folder = write(files) / "duck"
    examples = gather_examples(folder)
    np.testing.assert_array_equal(examples.photos[0].mask(0), alpha > 0)
    assert examples.photos[1].mask(0) is None
    assert (examples.label, gather_examples(folder, label="toy").label) == ("duck", "toy")


def test_negatives_inside_the_crops_folder_are_not_objects(write):
    folder = write({"a.png": None, "empty/b.png": None})
    assert frames(gather_examples(folder, negatives=folder / "empty")) == [[[0, 0, 40, 30]], []]


def test_subfolders_of_crops_are_labels(write):
    folder = write({"cat/a.png": None, "dog/b.png": None})
    with pytest.raises(InputError, match="'cat', 'dog'"):
        gather_examples(folder)
    assert [len(boxes) for boxes in frames(gather_examples(folder, label="dog"))] == [1, 0]


def test_photos_with_boxes_may_be_arrays_and_are_repaired(photo, caplog):
    examples = gather_examples([(photo, [[20, 15, 4, 3]]), (photo, [])], negatives=photo[None])
    assert not examples.cropped and frames(examples) == [[[4, 3, 20, 15]], [], []]
    assert "repaired 1: corners" in caplog.text
    assert frames(gather_examples((photo, np.array([[4, 3, 20, 15]])))) == [[[4, 3, 20, 15]]]


def test_a_label_chooses_its_boxes_masks_and_ignored_regions(write, clean):
    crowd = '"iscrowd": 1, "category_id": 2'
    text = clean["coco"]["annotations.json"].replace('"category_id": 1', crowd)
    (photo,) = gather_examples(read_dataset(write({"a.png": None, "set.json": text}))).photos
    assert (photo.boxes.tolist(), photo.ignored.tolist()) == ([[20, 6, 36, 27]], [[4, 3, 20, 15]])
    assert photo.mask(0)[7, 34]


@pytest.mark.parametrize(
    ("label", "cause"), [(None, "several labels"), ("cow", "no box has the label 'cow'")]
)
def test_a_missing_label_is_refused_with_those_that_exist(write, clean, label, cause):
    with pytest.raises(InputError, match=f"{cause}.*'cat', 'dög'"):
        gather_examples(write({"a.png": None, **clean["voc"]}), label=label)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.full((9, 9, 3), (9, 99, 200), np.uint8), "flat"),
        (np.dstack([np.eye(9), np.zeros((9, 9))]), "fully transparent"),
        ([(np.zeros((9, 9)), [[1, 1, 5, 5]])], "flat"),
        ([(np.eye(9), [])], "no boxes"),
        ([(np.eye(9), [[1, 1, 1, 5]])], "no boxes.*no area"),
        ([(np.eye(9), [[1, 1, 5]])], "four numbers"),
        ([(np.eye(9), []), np.eye(9)], "mixes"),
        ([], "empty"),
        (None, "NoneType"),
    ],
)
def test_data_with_nothing_to_learn_is_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        gather_examples(data)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("labels", [{}, {"a.txt": "0 .5 .5 .5 .5", "b.txt": "0 .5 .5 .5 .5"}])
def test_a_truncated_image_is_skipped_and_named_in_one_warning(write, caplog, suffix, labels):
    folder = write({f"a.{suffix}": None, **labels})
    write({f"b.{suffix}": (folder / f"a.{suffix}").read_bytes()[:900]})
    assert [photo.name for photo in gather_examples(folder).photos] == [f"a.{suffix}"]
    (record,) = caplog.records
    assert f"b.{suffix}: the image is damaged" in record.getMessage()


def test_learning_from_every_split_is_announced(write, caplog):
    files = {"data.yaml": "train: train\nval: val\nnames: [cat]"}
    for split in ("train", "val"):
        files |= {f"{split}/a.png": None, f"{split}/a.txt": "0 .5 .5 .5 .5"}
    gather_examples(write(files))
    assert "every split (train, val)" in caplog.text


@pytest.mark.parametrize("pedestal", [0, 7000])
def test_a_dim_16_bit_crop_looks_like_its_place_in_a_brighter_photo(photo, pedestal):
    scene = pedestal + 3 * photo[..., 0].astype(np.uint16)
    scene[20:] += 3000
    examples = gather_examples(scene[:10, :10])
    crop = examples.photos[0].load()
    assert np.ptp(crop) > 150
    np.testing.assert_array_equal(as_pixels(scene, examples.levels)[:10, :10], crop)


@pytest.mark.parametrize(
    ("sizes", "window"),
    [([(12, 10)], (12, 10)), ([(10, 8), (12, 10), (14, 12)], (12, 10)), ([(40, 4)], (40, 4))],
)
def test_the_window_comes_from_the_crops(photo, sizes, window):
    crops = [photo[:height, :width] for width, height in sizes]
    assert train(crops, preset="paper", backend="numpy").window == window
