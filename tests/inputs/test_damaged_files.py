"""Whatever is done to a file, reading it gives a valid result or an error of our own."""

import json
import os
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eigenvote import EigenvoteError, read_dataset
from eigenvote.images import as_pixels
from eigenvote.model_file import Metadata, read_model, write_model

seeded = settings(
    max_examples=int(os.environ.get("EIGENVOTE_DAMAGE_EXAMPLES", 60)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
WORDS = ["", "nan", "inf", "-1", "0", "1e308", "9" * 400, "\0", "..", ".", "\\", "é", "[", "{}", "&a", "a b"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*WORDS, 10**400, "\ud800"]),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from(["id", "a"]), inner),
    max_leaves=6,
)


def with_bytes_damaged(draw, data):
    start = draw(st.integers(0, len(data) - 1))
    patch = draw(st.binary(max_size=4))
    return data[:start] + patch + data[start + draw(st.sampled_from([len(patch), 0, len(data)])) :]


def with_a_word_replaced(draw, text):
    word = draw(st.sampled_from(list(re.finditer(r"[\w./]+", text))))
    return text[: word.start()] + draw(st.sampled_from(WORDS)) + text[word.end() :]


def with_a_value_replaced(draw, document):
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []:
            yield node, key
            yield from places(node[key])

    node, key = draw(st.sampled_from(list(places(document))))
    node[key] = draw(VALUES)
    return document


def assert_valid_or_refused(path):
    with suppress(EigenvoteError):
        for sample in read_dataset(path).samples:
            low, high = sample.boxes[:, :2], sample.boxes[:, 2:]
            assert ((low >= 0) & (low < high) & (high <= sample.size)).all()
            assert len(sample.boxes) == len(sample.labels) == len(sample.ignored)
            assert all(sample.mask(index).shape == (30, 40) for index in sample.outlines)


@pytest.mark.parametrize("format", ["coco", "cvat", "dlib", "labelme", "voc", "yolo"])
@seeded
@given(data=st.data())
def test_damaged_annotations(write, clean, format, data):
    name, text = data.draw(st.sampled_from(list(clean[format].items())))
    damaged = [with_bytes_damaged(data.draw, text.encode()), with_a_word_replaced(data.draw, text)]
    if name.endswith(".json"):
        damaged.append(with_a_value_replaced(data.draw, json.loads(text)))
    for content in damaged:
        assert_valid_or_refused(write({"a.png": None, **clean[format], name: content}))


@seeded
@given(data=st.data())
def test_damaged_yolo_projects(write, data):
    files = {
        "data.yaml": "path: .\ntrain: images\nval: [val.txt]\nnames: [cat]",
        "obj.data": "train = val.txt\nnames = obj.names",
        "val.txt": "images/a.png\nimages/b.png",
    }
    name = data.draw(st.sampled_from(list(files)))
    files[name] = with_a_word_replaced(data.draw, files[name])
    folder = write(
        {"set/" + n: c for n, c in {"images/a.png": None, "labels/a.txt": "0 .5 .5 .2 .2", **files}.items()}
    )
    assert_valid_or_refused(folder / "set" / name)


@pytest.mark.filterwarnings("ignore")
@seeded
@given(data=st.data(), name=st.sampled_from(["a.png", "a.jpg", "a.tif", "a.bmp", "a.webp", "a.ppm"]))
def test_damaged_images(write, photo, data, name):
    path = write({name: photo[:4, :4]}) / name
    write({name: with_bytes_damaged(data.draw, path.read_bytes())})
    with suppress(EigenvoteError):
        assert as_pixels(path).dtype == np.uint8


@seeded
@given(data=st.data())
def test_damaged_models(tmp_path, data):
    path, metadata = tmp_path / "model.npz", Metadata("hough", "paper", "cat", 0.5, {}, {})
    write_model(path, metadata, {"a": np.arange(9)})
    with np.load(path) as archive:
        header = with_a_value_replaced(data.draw, json.loads(archive["metadata"].tobytes()))
    path.write_bytes(with_bytes_damaged(data.draw, path.read_bytes()))
    with suppress(EigenvoteError):
        found, stored = read_model(path)
        assert found == metadata
        np.testing.assert_array_equal(stored.take("a", int, None), np.arange(9))
    np.savez(path, metadata=np.frombuffer(json.dumps(header).encode(), np.uint8))
    with suppress(EigenvoteError):
        found, _ = read_model(path)
        assert isinstance(found.label, str) and not np.isnan(found.threshold)
