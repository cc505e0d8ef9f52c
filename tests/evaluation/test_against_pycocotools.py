"""pycocotools, set to VOC's protocol, reads the files by itself and must find our AP."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import eigenvote
from eigenvote.evaluation import coco


def coco_evaluation(truth_file, results, **parameters):
    truth = COCO(str(truth_file))
    evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
    vars(evaluation.params).update(parameters)
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation


def coco_ap(truth_file, results, category, recalls, iou=0.5):
    one_setting = {"iouThrs": np.array([iou]), "areaRng": [[0, 1e10]], "maxDets": [10_000]}
    evaluation = coco_evaluation(truth_file, results, catIds=[category], recThrs=recalls, **one_setting)
    return evaluation.eval["precision"].mean()


def assert_same_ap(report, truth_file, results):
    categories = {c["name"]: c["id"] for c in json.loads(truth_file.read_text())["categories"]}
    for label, ranking in report.rankings.items():
        # All-point AP is the mean precision at one recall inside each step.
        steps = (np.arange(ranking.objects) + 0.5) / ranking.objects
        for ours, recalls in ((ranking.ap, steps), (ranking.ap_11_point, np.arange(11) / 10)):
            theirs = coco_ap(truth_file, results, categories[label], recalls, report.iou)
            assert ours == pytest.approx(theirs, abs=1e-9), label


@pytest.fixture
def generated(tmp_path):
    """Objects on a grid, some of them crowds, with jittered, doubled and stray detections."""
    rng = np.random.default_rng(0)
    images, annotations, results = [], [], []
    for image in range(1, 7):
        Image.new("L", (400, 100)).save(tmp_path / f"{image}.png")
        images.append({"id": image, "file_name": f"{image}.png", "width": 400, "height": 100})
        for x in range(10, 400, 100):
            keys = {"image_id": image, "category_id": int(rng.integers(1, 3))}
            box = np.array([x, 20, *rng.integers(25, 60, 2)], float)
            shape = {"bbox": box.tolist(), "area": box[2] * box[3], "iscrowd": int(rng.random() < 0.2)}
            annotations.append({"id": len(annotations) + 1, **keys, **shape})
            for _ in range(rng.integers(4)):
                results.append({**keys, "bbox": (box + rng.normal(0, 5, 4)).tolist(), "score": rng.random()})
    categories = [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]
    document = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    (tmp_path / "truth.json").write_text(json.dumps(document))
    (tmp_path / "results.json").write_text(json.dumps(results))
    return tmp_path / "results.json", tmp_path / "truth.json", results


@pytest.mark.parametrize("iou", [0.5, 0.7])
def test_our_ap_is_that_of_pycocotools_on_generated_detections(generated, iou):
    results_file, truth_file, results = generated
    report = eigenvote.evaluate(results_file, truth_file, iou=iou)
    assert 0.05 < report.ap < 0.95
    assert_same_ap(report, truth_file, results)


def test_cocos_figures_are_those_that_pycocotools_gets_from_the_files(generated):
    results_file, truth_file, results = generated
    evaluation = coco_evaluation(truth_file, results)
    evaluation.summarize()
    figures = coco.coco_figures(eigenvote.evaluate(results_file, truth_file))
    assert figures["AP large"] is None
    assert [-1 if value is None else value for value in figures.values()] == pytest.approx(evaluation.stats)


def test_without_pycocotools_the_message_names_the_extra(monkeypatch):
    monkeypatch.setattr(coco, "find_spec", lambda name: None)
    with pytest.raises(eigenvote.UsageError, match="extra `coco`"):
        coco.require_pycocotools()


def test_our_ap_is_that_of_pycocotools_on_voc100(real_data):
    folder = real_data / "formats" / "voc100"
    truth_file, detections_file = folder / "coco/instances_default.json", folder / "detections/coco_dets.json"
    truth, detections = (json.loads(file.read_text()) for file in (truth_file, detections_file))

    def renumbering(key, name):
        ids = {entry[name]: entry["id"] for entry in truth[key]}
        return {entry["id"]: ids[entry[name]] for entry in detections[key]}

    images, categories = renumbering("images", "file_name"), renumbering("categories", "name")
    results = [
        {"image_id": images[d["image_id"]], "category_id": categories[d["category_id"]]}
        | {"bbox": d["bbox"], "score": d["score"]}
        for d in detections["annotations"]
    ]
    report = eigenvote.evaluate(detections_file, truth_file, images=folder / "images")
    assert len(report.rankings) == 20
    assert_same_ap(report, truth_file, results)
