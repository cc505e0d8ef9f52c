import json

import numpy as np
import pytest
from PIL import Image

from eigenvote import InputError, read_dataset, read_image

FORMATS = ["coco", "cvat", "dlib", "labelme", "voc", "yolo"]
BOXES = [[4, 3, 20, 15], [20, 6, 36, 27]]
ROW = "0 0.3 0.3 0.4 0.4\n"


@pytest.fixture
def edited(write, clean):
    """Read a format's clean files after some (old, new) replacements."""

    def read(format, *replacements):
        (name, text), *others = clean[format].items()
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new, 1)
        return read_dataset(write({"a.png": None, name: text, **dict(others)}))

    return read


def causes(dataset):
    return [note.cause for note in dataset.notes]


def assert_clean(dataset):
    (sample,) = dataset.samples
    np.testing.assert_allclose(sample.boxes, BOXES)
    assert (sample.labels, sample.size, sample.image.name) == (["cat", "dög"], (40, 30), "a.png")
    assert dataset.notes == []


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("windows", [False, True])
def test_each_format_is_recognised_also_with_a_bom_crlf_and_blank_lines(write, clean, format, windows):
    files = {
        n: "\ufeff\r\n" + t.replace("\n", "\r\n\r\n") if windows else t for n, t in clean[format].items()
    }
    folder = write({"a.png": None, "._a.xml": "\0", "._a.txt": "\0", **files})
    for path in (folder, folder / next(iter(files))):
        dataset = read_dataset(path)
        assert dataset.format == format
        assert_clean(dataset)


def test_odd_boxes_are_repaired_or_skipped_and_counted(write):
    corners = [[20, 15, 4, 3], [-2, 0, 10, 31], [5, 5, 5, 9], [50, 0, 60, 9], [30, 20, 41, 25]]
    shapes = [{"label": "x", "shape_type": "rectangle", "points": [c[:2], c[2:]]} for c in corners]
    folder = write({"a.png": None, "a.json": {"shapes": shapes}, "lost.json": {"shapes": shapes}})
    dataset = read_dataset(folder)
    assert dataset.samples[0].boxes.tolist() == [[4, 3, 20, 15], [0, 0, 10, 30], [30, 20, 40, 25]]
    for words in (
        "repaired 2: a box partly off",
        "repaired 1: corners",
        "no area",
        "shape 3",
        "outside",
        "lost.json",
    ):
        assert words in dataset.summary()
    assert "\n" not in dataset.summary()


@pytest.mark.parametrize(
    "replacement",
    [
        ("<xmin>5<", "<xmin>5.0<"),
        ("<width>40</width><height>30", "<width>0</width><height>0"),
        ("<filename>a.png</filename><size><width>40</width><height>30</height></size>", ""),
        ("a.png", "a.JPG"),
        ("a.png", "old name.png"),
        (
            "<name>cat</name>",
            "<part><name>ear</name><bndbox><xmin>1</xmin></bndbox></part><name> cat </name>",
        ),
    ],
)
def test_voc_quirks_change_nothing(edited, replacement):
    assert_clean(edited("voc", replacement))


def test_voc_image_sets_choose_the_images(write, clean):
    files = {f"JPEGImages/{name}.jpg": None for name in "abc"}
    files |= {f"Annotations/{name}.xml": clean["voc"]["a.xml"] for name in "ab"}
    folder = write(files | {"ImageSets/Main/train.txt": "a\n", "ImageSets/Main/cat_val.txt": "b -1\n"})
    assert [s.image.name for s in read_dataset(folder, split="train").samples] == ["a.jpg"]
    assert [s.image.name for s in read_dataset(folder / "ImageSets/Main/cat_val.txt").samples] == ["b.jpg"]
    whole = read_dataset(folder)
    assert (len(whole.samples), causes(whole)) == (2, ["an image that was never labelled"])
    with pytest.raises(InputError, match="one of: cat_val, train"):
        read_dataset(folder, split="test")


def test_coco_takes_string_ids_id_0_empty_images_and_a_dummy_category(write):
    document = {
        "images": [{"id": 0, "file_name": "a.png"}, {"id": "b", "file_name": "b.png"}],
        "categories": [{"id": 0, "name": "things"}, {"id": 1, "name": "cat"}],
        "annotations": [{"image_id": "0", "category_id": 1, "bbox": [4, 3, 16, 12]}],
    }
    files = {"train2017/a.png": None, "train2017/b.png": None, "val2017/a.png": None}
    files |= {f"annotations/instances_{name}2017.json": document for name in ("train", "val")}
    dataset = read_dataset(folder := write(files), split="train")
    assert [(s.id, s.boxes.tolist()) for s in dataset.samples] == [(0, BOXES[:1]), ("b", [])]
    assert dataset.samples[0].image == folder / "train2017/a.png"
    assert (dataset.labels, dataset.category_ids, dataset.notes) == (["cat"], {"things": 0, "cat": 1}, [])
    with pytest.raises(InputError, match="2 coco files"):
        read_dataset(folder)


def test_a_missing_image_is_not_replaced_by_its_namesake(write):
    images = [{"id": 1, "file_name": "day1/a.png"}, {"id": 2, "file_name": "day2/a.png"}]
    dataset = read_dataset(write({"day2/a.png": None, "set.json": {"images": images}}))
    assert [sample.id for sample in dataset.samples] == [2]


@pytest.mark.parametrize(
    "names",
    [
        {"classes.txt": "no\n007\n"},
        {"obj.names": "no\n007\n"},
        {"DATA.YAML": "names: {0: no, 1: 007}"},
        {"data.yaml": "names: [no, 007]"},
        {"labels/classes.txt": "no\n007"},
    ],
)
def test_yolo_takes_empty_and_missing_files_polygons_and_any_file_of_names(write, names):
    labels = {"labels/a.txt": "0 0.8 0.5 0.404 1.002\n1 0.1 0.1 0.5 0.1 0.5 0.5", "labels/b.txt": ""}
    folder = write({f"images/{name}.png": None for name in "abc"} | labels | names | {"labels/d.txt": ROW})
    for path in (folder, folder / "labels", folder / "images"):
        dataset = read_dataset(path)
        assert [sample.labels for sample in dataset.samples] == [["no", "007"], [], []]
        np.testing.assert_allclose(dataset.samples[0].boxes, [[23.92, 0, 40, 30], [4, 3, 20, 15]])
        assert [note.kind for note in dataset.notes] == ["repaired", "repaired", "skipped"]


@pytest.mark.parametrize(
    ("config", "text", "image", "label"),
    [
        ("data.yaml", "path: /gone/set\ntrain: images/train\nval: images/val", "images/{}/a", "labels/{}/a"),
        ("data.yaml", "train: ../train/images\nval: ../val/images", "{}/images/a", "{}/labels/a"),
        ("obj.data", "train = data/train.txt\nval = data/val.txt\nnames = data/obj.names", "{}/a", "{}/a"),
    ],
)
def test_yolo_splits_keep_images_of_one_name_apart(write, config, text, image, label):
    files = {config: text + "\nnames: [cat]", "obj.names": "cat"}
    for count, split in enumerate(("train", "val"), 1):
        files |= {f"{image.format(split)}.png": None, f"{label.format(split)}.txt": ROW * count}
        files[f"{split}.txt"] = f"data/{image.format(split)}.png"
    folder = write(files)
    for path in (folder, folder / config):
        (sample,) = read_dataset(path, split="val").samples
        assert (sample.image, sample.labels) == (folder / f"{image.format('val')}.png", ["cat", "cat"])
        whole = read_dataset(path)
        assert ([len(s.boxes) for s in whole.samples], whole.splits) == ([1, 2], ["train", "val"])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 0.5 0.5", "found 2"),
        ("0 12 9 16 12", "not a fraction"),
        ("0 0,5 0,5 0,1 0,1", "expected numbers"),
        ("7" + ROW[1:], "no name"),
    ],
)
def test_a_wrong_yolo_line_is_named(edited, row, cause):
    with pytest.raises(InputError, match=f"a.txt, line 1: .*{cause}"):
        edited("yolo", (ROW, row + "\n"))


@pytest.mark.parametrize("path", ["..\\photos\\a.png", "C:\\Users\\me\\photos\\a.png"])
def test_labelme_takes_windows_paths(write, clean, path):
    document = json.loads(clean["labelme"]["a.json"]) | {"imagePath": path}
    assert_clean(read_dataset(write({"photos/a.png": None, "labels/x.json": document}) / "labels"))


@pytest.mark.parametrize("format", ["coco", "cvat", "labelme"])
def test_a_polygon_gives_the_mask(edited, format):
    (sample,) = edited(format).samples
    mask = sample.mask(1)
    assert sample.mask(0) is None
    assert mask[7, 34] and not mask[25, 21]
    assert mask.sum() == mask[6:27, 20:36].sum() == pytest.approx(16 * 21 / 2, rel=0.1)


@pytest.mark.parametrize(
    ("format", "old", "new"),
    [
        ("voc", "<name>cat", "<difficult>1</difficult><name>cat"),
        ("coco", '"bbox"', '"iscrowd": 1, "bbox"'),
        ("coco", '"bbox"', '"ignore": true, "bbox"'),
        ("dlib", "<box", '<box ignore="1"'),
        ("cvat", '"15"/>', '"15"><attribute name="difficult">true</attribute></box>'),
        ("labelme", '"label"', '"flags": {"difficult": true}, "label"'),
    ],
)
def test_flagged_boxes_are_ignored(edited, format, old, new):
    assert edited(format, (old, new)).samples[0].ignored.tolist() == [True, False]


def test_an_ignored_box_without_a_label_holds_for_every_label(edited):
    box = '<box ignore="1" left="0" top="0" width="3" height="3"/>'
    (sample,) = edited("dlib", ("</image>", box + "</image>")).samples
    assert (sample.labels[2:], sample.ignored[2:].all()) == (["cat", "dög"], True)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_on_the_unrotated_image_turn_with_it(write, clean, orientation):
    stored, exif = np.zeros((30, 40), np.uint8), Image.Exif()
    stored[3:15, 4:20], exif[0x0112] = 255, orientation
    folder = write(clean["coco"])
    Image.fromarray(stored).save(folder / "a.png", exif=exif)
    dataset = read_dataset(folder)
    assert tuple(dataset.samples[0].boxes[0]) == Image.fromarray(read_image(folder / "a.png")).getbbox()
    assert causes(dataset) == ["boxes turned with the image's EXIF orientation"]


def test_boxes_follow_a_resized_image_but_not_a_different_one(write, clean, photo):
    dataset = read_dataset(write({"a.png": photo[::2, ::2], **clean["coco"]}))
    np.testing.assert_allclose(dataset.samples[0].boxes * 2, BOXES)
    assert causes(dataset) == ["boxes scaled to the image's real size"]
    with pytest.raises(InputError, match="40×30 for 40×12"):
        read_dataset(write({"a.png": photo[:12]}))


@pytest.mark.parametrize("entity", ['"cat"', 'SYSTEM "a.png"'])
def test_xml_entities_are_refused(edited, entity):
    with pytest.raises(InputError, match="entities"):
        edited("voc", ("<annotation>", f"<!DOCTYPE a [<!ENTITY x {entity}>]><annotation>"), ("cat<", "&x;<"))


def test_an_annotation_file_over_the_limit_is_refused(edited, monkeypatch):
    monkeypatch.setattr("eigenvote.data.parsing.MAX_ANNOTATION_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        edited("coco")


def test_a_folder_with_two_formats_needs_the_option(write, clean):
    folder = write({"a.png": None, **clean["voc"], **clean["coco"]})
    with pytest.raises(InputError, match="coco and voc"):
        read_dataset(folder)
    assert_clean(read_dataset(folder, format="voc"))


def test_photos_with_unknown_annotations_do_not_silently_become_crops(write):
    assert "boxes.csv" in read_dataset(write({"a.png": None, "boxes.csv": "a.png,1,2,3,4"})).summary()


@pytest.mark.parametrize("format", ["coco", "cvat", "labelme", "yolo"])
def test_voc100_gives_the_same_boxes_in_every_format(real_data, format):
    def rows(sample, shift):
        pairs = zip(sample.labels, sample.boxes, strict=True)
        return sorted((label, *np.round(box + shift, 2).tolist()) for label, box in pairs)

    folder = real_data / "formats/voc100"
    # The converters copied VOC's corners, which count from 1, without a shift.
    expected = {s.image.name: rows(s, [1, 1, 0, 0]) for s in read_dataset(folder / "voc").samples}
    found = {s.image.name: rows(s, 0) for s in read_dataset(folder / format).samples}
    assert len(found) == (8 if format == "labelme" else 100)
    assert found == {name: expected[name] for name in found}


def test_a_coco_category_without_a_name_is_noted(edited):
    dataset = edited("coco", ('"cat"', "null"))
    assert (dataset.labels, causes(dataset)) == (["1", "dög"], ["a category without a name, named by its id"])


def test_a_box_without_a_label_among_labelled_ones_is_noted(edited):
    dataset = edited("dlib", ("<label>cat</label>", ""))
    assert (dataset.labels, causes(dataset)) == (
        ["dög", "object"],
        ["a box without a label, called 'object'"],
    )
