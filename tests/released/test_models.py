"""Models saved by a release open in every later one. Never regenerate these files: add a folder."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenvote
from eigenvote.boxes import overlaps
from eigenvote.model_file import read_model, write_model

MODELS = sorted(Path(__file__).parent.glob("format-*/*.npz"))
DETECTORS = [path for path in MODELS if "objectness" not in path.name]
FIRST = Path(__file__).parent / "format-1"


def name(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("path", DETECTORS, ids=name)
def test_a_released_detector_opens_whole_and_finds_what_it_found(path, tmp_path):
    detector = eigenvote.load(path, backend="numpy")
    then = json.loads((path.parent / "found.json").read_text())[path.stem]
    found = detector.detect(path.parent / "scene.png", threshold=-np.inf, limit=1)
    assert (detector.label, detector.threshold) == ("robot", then["threshold"])
    assert overlaps(found.boxes, np.array([then["box"]])) > 0.9
    assert found.scores[0] == pytest.approx(then["score"], rel=0.1)
    detector.save(tmp_path / "again.npz")
    assert read_model(tmp_path / "again.npz")[1].arrays.keys() >= read_model(path)[1].arrays.keys()


@pytest.mark.parametrize("path", sorted(set(MODELS) - set(DETECTORS)), ids=name)
def test_a_released_objectness_model_proposes_what_it_proposed(path):
    then = json.loads((path.parent / "found.json").read_text())[path.stem]
    found = eigenvote.propose(path.parent / "scene.png", 1, model=path, backend="numpy")
    assert overlaps(found.boxes, np.array([then["box"]])) > 0.9


@pytest.mark.parametrize(
    ("model", "array", "value", "cause"),
    [
        ("hough-default", "first", 10**6, "index is out of range"),
        ("hough-default", "unit", 0, "out of range"),
        ("hough-paper", "second", -1, "index is out of range"),
        ("hough-paper", "offsets", 10**6, "vote is out of range"),
        ("eigenspace-default", "masks", 0, "view is empty"),
        ("eigenspace-default", "sigma", np.nan, "not finite"),
        ("eigenspace-paper", "basis", 0.5, "not orthonormal"),
    ],
)
def test_an_inconsistent_model_is_refused_with_the_cause(model, array, value, cause, tmp_path):
    metadata, stored = read_model(FIRST / f"{model}.npz")
    stored.arrays[array] = np.full_like(stored.arrays[array], value)
    write_model(tmp_path / "odd.npz", metadata, stored.arrays)
    with pytest.raises(eigenvote.InputError, match=rf"odd\.npz.*{cause}"):
        eigenvote.load(tmp_path / "odd.npz")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("path", DETECTORS, ids=name)
@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(data=st.data())
def test_an_altered_array_gives_a_result_or_our_own_error(path, tmp_path_factory, data):
    metadata, stored = read_model(path)
    key = data.draw(st.sampled_from(sorted(stored.arrays)))
    array = stored.arrays[key].copy()
    array.flat[data.draw(st.integers(0, array.size - 1))] = np.array(
        data.draw(st.sampled_from([0, -1, 99, 2**30]))
    ).astype(array.dtype)
    stored.arrays[key] = data.draw(st.sampled_from([array, array, np.atleast_1d(array)[:1], array.T]))
    altered = tmp_path_factory.mktemp("altered") / "model.npz"
    write_model(altered, metadata, stored.arrays)
    try:
        detector = eigenvote.load(altered, backend="numpy")
        width, height = detector.window
        found = detector.detect(
            eigenvote.read_image(FIRST / "scene.png")[: height + 4, : width + 4], -np.inf, scales=(1, 1)
        )
    except eigenvote.EigenvoteError:
        return
    assert np.isfinite(found.scores).all()
