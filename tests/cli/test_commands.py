import json
from pathlib import Path

import pytest
from PIL import Image

import eigenvote
from conformance import verify
from eigenvote.cli import display
from eigenvote.cli.train import hold_out
from eigenvote.data.reading import read_dataset
from eigenvote.objectness.api import shipped_objectness

QUICK = "--preset paper --set components=2 --set steps=2"
ANNOTATIONS = Path("photos/annotations.json")


def edit_annotations(change):
    document = json.loads(ANNOTATIONS.read_text())
    change(document)
    ANNOTATIONS.write_text(json.dumps(document))


def test_train_saves_the_settings_that_info_then_shows(call):
    status, out, _ = call(f"train crops {QUICK} --set score=dffs --set tolerance=1e-3 --seed 3")
    assert status == 0 and "eigenspace.npz" in out
    facts = json.loads(call("info eigenspace.npz --json").out)
    assert facts["settings"].items() >= {"score": "dffs", "components": 2, "tolerance": 0.001}.items()
    assert facts["training"].items() >= {"objects": 5, "seed": 3}.items()
    assert (facts["window"], facts["format_version"]) == ([14, 18], 1)
    assert facts["threshold"] == eigenvote.load("eigenspace.npz").threshold
    assert ["window", "14×18"] in [line.split() for line in call("info eigenspace.npz").out.splitlines()]


def test_train_replaces_a_model_only_when_it_is_named(call):
    Path("eigenspace.npz").write_text("earlier")
    assert call(f"train crops {QUICK}").status == 2
    assert Path("eigenspace.npz").read_text() == "earlier"


def test_holdout_trains_on_some_images_and_reports_on_the_others(call):
    status, out, _ = call(f"train photos {QUICK} --holdout 0.25 --out held.npz")
    assert status == 0 and "1 image; VOC matching at IoU 0.5" in out
    assert eigenvote.load("held.npz", "numpy").training["objects"] == 3


@pytest.mark.parametrize("fraction", [0.01, 0.5, 0.99])
def test_held_out_images_are_never_trained_on_and_both_parts_have_an_object(fraction):
    edit_annotations(lambda document: document.update(annotations=document["annotations"][:2]))
    dataset = read_dataset(ANNOTATIONS)
    parts = hold_out(dataset, "robot", fraction, seed=0)
    assert sorted(s.name for part in parts for s in part.samples) == [s.name for s in dataset.samples]
    assert [sum(len(s.boxes) for s in part.samples) for part in parts] == [1, 1]


def test_an_objectness_model_is_described_and_proposes(call):
    shipped_objectness("paper").save("own.npz")
    assert json.loads(call("info own.npz --json").out)["method"] == "objectness"
    out = call("propose photos/00.jpg --model own.npz --count 2 --backend numpy").out
    assert len(json.loads(out)["detections"]) == 2


def test_evaluate_prints_the_protocol_beside_every_ap_and_saves_its_plots(call):
    status, out, _ = call("evaluate model.npz photos --iou 0.4 --coco --plots plots")
    assert status == 0
    assert all(words in out for words in ("AP (all-point, IoU 0.4)", "AP (11-point, IoU 0.4)", "101-point"))
    assert sorted(path.name for path in Path("plots").iterdir()) == ["curves.png", "mistakes.png"]


def test_evaluate_names_a_broken_image_and_scores_the_rest(call):
    Path("photos/01.jpg").write_bytes(Path("photos/01.jpg").read_bytes()[:700])
    status, out, err = call("evaluate model.npz photos --json")
    assert (status, json.loads(out)["images"]) == (1, 3)
    assert "01.jpg" in err


def test_check_counts_a_clean_set_and_keeps_markup_as_text(call):
    edit_annotations(lambda document: document["categories"][0].update(name="[/red]:smile:$\\x$"))
    status, out, _ = call("check photos --sheet sheet.png")
    assert status == 0
    assert " ".join(out.splitlines()[2].split()) == "[/red]:smile:$\\x$ 4 0 4 14 / 14 / 14 18 / 18 / 18"
    assert Image.open("sheet.png").width > 500


def test_check_lists_every_repair_skip_and_broken_image(call):
    def damage(document):
        document["annotations"][0]["bbox"] = [40, 5, 10, 18]
        document["annotations"][1]["bbox"] = [5, 5, 0, 0]

    edit_annotations(damage)
    Path("photos/03.jpg").write_bytes(Path("photos/03.jpg").read_bytes()[:700])
    status, out, _ = call("check photos")
    problems, (*_, summary) = (part.splitlines() for part in out.split("\n\n"))
    assert (status, len(problems), summary) == (1, 3, "1 repaired, 1 skipped, 1 image unreadable.")


def test_check_refuses_the_crops_that_training_would(call):
    Image.new("RGBA", (14, 18)).save("crops/clear.png")
    status, _, err = call("check crops")
    assert status == 1 and "clear.png" in err and "transparent" in err


@pytest.mark.parametrize(("error", "status", "word"), [(0.0, 0, "ok"), (0.5, 1, "FAILED")])
def test_verify_prints_each_check_and_fails_with_it(call, monkeypatch, error, status, word):
    row = verify.Result("Dahyot eq. 8", "artur_step", error, 1e-9, error == 0, "twin")
    monkeypatch.setattr(verify, "CHECKS", [None])
    monkeypatch.setattr(verify, "verify", lambda **options: iter([row]))
    outcome = call("verify")
    device, _, printed, _ = outcome.out.splitlines()
    assert outcome.status == status and device.startswith("Device: ")
    assert printed.split()[-4:] == ["twin", f"{error:.1e}", "1.0e-09", word]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("detect missing.npz photos", 1, "missing.npz"),
        ("detect photos/00.jpg photos", 1, "00.jpg"),
        ("detect model.npz", 2, "at least one image"),
        ("detect model.npz photos --scales 2 1", 2, "scales"),
        ("detect model.npz photos --out photos", 2, "is a folder"),
        ("detect model.npz photos --out model.npz/found.csv", 2, "not a folder"),
        ("train missing", 1, "missing"),
        ("train crops --set colour", 2, "NAME=VALUE"),
        ("train crops --set nonsense=1", 2, "nonsense"),
        ("train crops --holdout 0.2", 2, "boxes in photos"),
        ("train photos --holdout 20", 2, "below 1"),
        ("train photos --method objectness --label robot", 2, "--label"),
        ("evaluate model.npz photos --iou 50", 2, "iou"),
        ("evaluate model.npz photos --label cat", 2, "robot"),
        ("evaluate missing.jsonl photos", 1, "missing.jsonl"),
        ("check photos --sheet sheet.txt", 2, ".png"),
        ("propose photos --model model.npz", 1, "objectness"),
        ("info photos/annotations.json", 1, "annotations.json"),
    ],
)
def test_a_fault_gets_one_line_and_its_status(call, words, status, cause):
    outcome = call(words)
    assert (outcome.status, outcome.out, len(outcome.err.splitlines())) == (status, "", 1)
    assert cause in outcome.err


def test_progress_goes_to_standard_error_unless_quiet(call, monkeypatch):
    monkeypatch.setattr(display, "_SECONDS_BETWEEN_LINES", -1)
    loud, quiet = call("detect model.npz photos"), call("--quiet detect model.npz photos")
    assert "Searching: 3 of 4" in loud.err
    assert quiet == (0, loud.out, "")


def test_bars_on_a_terminal_leave_the_results_on_standard_output(call, monkeypatch):
    plain = call("detect model.npz photos")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with_bars = call("detect model.npz photos")
    assert "Searching" in with_bars.err and with_bars.out == plain.out
