import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eigenvote
from eigenvote.evaluation.writers import Writer

BEST = "--threshold -inf --limit 1"
PHOTOS = [str(Path("photos") / f"{index:02}.jpg") for index in range(4)]


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_pipe_gets_a_line_for_each_image_with_the_librarys_detections(call):
    status, out, err = call(f"detect model.npz photos {BEST}")
    assert (status, err) == (0, "")
    assert [line["image"] for line in lines(out)] == PHOTOS
    found = eigenvote.load("model.npz").detect(PHOTOS[2], threshold=-np.inf, limit=1)
    (printed,) = lines(out)[2]["detections"]
    assert printed["box"] == pytest.approx(found.boxes[0], abs=1e-3)
    assert (printed["score"], printed["label"]) == (found.scores[0], "robot")


def test_a_terminal_gets_a_table_in_which_text_stays_text(call, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = call(f"detect model.npz {PHOTOS[0]} {BEST} --label", "[bold]x\x1b[2J").out
    assert out.splitlines()[1].split()[:5] == ["x0", "y0", "x1", "y1", "score"]
    assert out.endswith("[bold]x\\x1b[2J\n")


@pytest.mark.parametrize("name", ["found.jsonl", "found.csv", "found.json"])
def test_each_saved_format_evaluates_as_the_model_does(call, name):
    assert call(f"detect model.npz photos --threshold -inf --out {name}") == (0, "", "")
    saved, direct = (
        json.loads(call(f"evaluate {source} photos/annotations.json --json --threshold 20").out)
        for source in (name, "model.npz")
    )
    assert saved == direct
    assert saved["ap"] > 0.5


def test_a_broken_file_is_named_the_rest_are_done_and_litter_is_ignored(call):
    Path(PHOTOS[1]).write_bytes(Path(PHOTOS[1]).read_bytes()[:700])
    for litter in (".DS_Store", "Thumbs.db", "._00.jpg"):
        Path("photos", litter).write_text("litter")
    status, out, err = call("detect model.npz photos missing.jpg")
    assert status == 1
    assert [line["image"] for line in lines(out)] == [PHOTOS[0], *PHOTOS[2:]]
    missing, broken, summary = err.splitlines()
    assert "missing.jpg" in missing and PHOTOS[1] in broken and summary == "3 images done, 2 failed."


def test_coco_results_carry_the_datasets_own_ids(call):
    path = Path("photos/annotations.json")
    document = json.loads(path.read_text())
    for image, annotation in zip(document["images"], document["annotations"], strict=True):
        image["id"] = annotation["image_id"] = 50 - image["id"]
        annotation["category_id"] = document["categories"][0]["id"] = 9
    path.write_text(json.dumps(document))
    results = json.loads(call(f"detect model.npz --dataset {path} --format coco {BEST}").out)
    assert [(r["image_id"], r["category_id"]) for r in results] == [(49, 9), (48, 9), (47, 9), (46, 9)]
    assert call(f"detect model.npz crops --dataset {path} --format coco")[:2] == (2, "")


def test_two_inputs_of_one_name_get_a_drawing_each_even_in_separate_runs(call):
    shutil.copytree("photos", "more")
    Image.open(PHOTOS[0]).save("photos/00.png")
    assert call(f"detect model.npz photos/00.jpg photos/00.png {BEST} --draw drawn").status == 0
    assert call(f"detect model.npz more/00.jpg {BEST} --draw drawn").status == 0
    assert len(list(Path("drawn").glob("00-*.jpg"))) == 3


@pytest.mark.parametrize(
    "words",
    [
        "detect model.npz photos --out model.npz",
        "detect model.npz --out photos/00.jpg photos/01.jpg",
        "detect model.npz photos --out link.txt",
        "detect model.npz --dataset photos --out photos/annotations.json",
        "train photos/annotations.json --out photos/annotations.json",
        "train crops --negatives photos --out photos/00.jpg",
        "check photos --sheet photos/00.jpg",
        "check crops --sheet crops/sheet.png",
        "demo --out photos",
    ],
)
def test_no_output_takes_the_place_of_an_input(call, folder, words):
    os.link(PHOTOS[0], "link.txt")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    status, out, err = call(words)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


@pytest.fixture
def interrupt(monkeypatch):
    def before(name):
        write = Writer.write

        def interrupted(self, image, found):
            if image == name:
                raise KeyboardInterrupt
            write(self, image, found)

        monkeypatch.setattr(Writer, "write", interrupted)

    return before


def test_an_interrupted_run_is_quiet_and_keeps_what_it_finished_as_a_valid_file(call, interrupt):
    interrupt(PHOTOS[2])
    assert call(f"detect model.npz photos {BEST} --out found.json") == (130, "", "")
    assert [result["file_name"] for result in json.loads(Path("found.json").read_text())] == PHOTOS[:2]


def test_a_run_that_finishes_nothing_leaves_the_earlier_file(call, interrupt):
    Path("found.csv").write_text("earlier")
    assert call("detect model.npz missing.jpg --out found.csv").status == 1
    interrupt(PHOTOS[0])
    assert call("detect model.npz photos --out found.csv").status == 130
    assert Path("found.csv").read_text() == "earlier"
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("light", [1, 255])
def test_the_search_options_reach_the_detector(call, monkeypatch, light):
    mask, given = np.zeros((40, 48), np.uint8), {}
    mask[:, 20:] = light
    Image.fromarray(mask).save("mask.png")

    def spy(self, images, **options):
        given.update(options)
        return iter([eigenvote.Detections.none()])

    monkeypatch.setattr(eigenvote.Detector, "detect_many", spy)
    words = "--region 8 4 48 40 --ignore mask.png --angles -30 30 --scales 0.5 2"
    assert call(f"detect model.npz {PHOTOS[0]} {words}").status == 0
    assert [given[name] for name in ("region", "angles", "scales")] == [(8, 4, 48, 40), (-30, 30), (0.5, 2)]
    assert np.array_equal(given["ignore"], mask > 0)


def test_propose_prints_the_librarys_boxes(call):
    status, out, _ = call(f"propose {PHOTOS[0]} --count 3 --preset paper --backend numpy")
    boxes = eigenvote.propose(PHOTOS[0], 3, "paper", backend="numpy").boxes
    assert status == 0
    assert np.allclose([found["box"] for found in lines(out)[0]["detections"]], boxes, atol=1e-3)
