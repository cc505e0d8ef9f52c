import io
import json
import os
import zipfile
from dataclasses import asdict, replace

import numpy as np
import pytest

from eigenvote import InputError
from eigenvote.data.levels import Levels
from eigenvote.model_file import Metadata, StoredArrays, read_model, write_model
from eigenvote.writing import whole_file

METADATA = Metadata("hough", "default", "=猫", 0.5, {"trees": 3}, {"objects": 7}, Levels(0, 4096))


def saved(path, changes=(), **arrays):
    header = json.dumps({"format": "eigenvote", "version": 1, **asdict(METADATA), **dict(changes)})
    np.savez_compressed(path, metadata=np.frombuffer(header.encode(), np.uint8), **arrays)
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def test_a_model_comes_back_as_it_was_written(path):
    write_model(path, replace(METADATA, threshold=np.float32(0.5)), {"a": np.eye(3, 2, dtype=">f4").T})
    metadata, stored = read_model(path)
    assert metadata == METADATA
    np.testing.assert_array_equal(stored.take("a", np.float32, 2, None), np.eye(2, 3))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "Upgrade"),
        ({"version": "1"}, "no format version"),
        ({"format": "other"}, "not an Eigenvote model"),
        ({"settings": []}, "'settings'"),
        ({"threshold": float("nan")}, "'threshold'"),
        ({"levels": [5, 5]}, "'levels'"),
        ({"label": "x" * (1 << 20)}, "over the limit"),
    ],
)
def test_wrong_metadata_is_refused_with_the_cause(path, changes, cause):
    with pytest.raises(InputError, match=cause):
        read_model(saved(path, changes))


def test_truncated_foreign_pickled_and_missing_files_are_refused(write, path):
    folder = write({"cut.npz": saved(path).read_bytes()[:-30], "a.png": None})
    np.savez(folder / "other.npz", a=np.eye(2))
    saved(path, a=np.array([{}]))
    causes = {"cut.npz": "truncated", "a.png": "not an", "other.npz": "not an", "gone": "cannot be read"}
    for name, cause in (causes | {path.name: "plain numbers"}).items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_model(folder / name)


def test_a_header_that_asks_for_terabytes_is_refused(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(saved(path), "a") as archive:
        archive.writestr("a.npy", header.getvalue())
    with pytest.raises(InputError, match="not as long as its header says"):
        read_model(path)


def test_the_limit_counts_unpacked_bytes_in_reading_and_writing(path, monkeypatch):
    monkeypatch.setattr("eigenvote.model_file.MAX_MODEL_BYTES", 50_000)
    assert saved(path, a=np.zeros(10_000)).stat().st_size < 5000
    with pytest.raises(InputError, match="over the limit"):
        read_model(path)
    with pytest.raises(InputError, match="over the limit"):
        write_model(path, METADATA, {"a": np.zeros(10_000)})


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({}, "missing"),
        ({"a": np.ones(3)}, "shape"),
        ({"a": np.ones(2, int)}, "type"),
        ({"a": np.full(2, np.inf)}, "finite"),
    ],
)
def test_an_array_is_handed_out_only_if_it_fits(arrays, cause):
    with pytest.raises(InputError, match=cause):
        StoredArrays("model.npz", arrays).take("a", np.float64, 2)


def test_an_interrupted_write_leaves_the_old_file_and_no_other(path):
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_a_new_file_has_normal_permissions_and_an_old_one_keeps_its_own(path):
    plain = path.with_name("plain")
    plain.touch()
    write_model(path, METADATA, {})
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    write_model(path, METADATA, {})
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write_model(tmp_path, METADATA, {})
