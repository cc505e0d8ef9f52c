"""COCO's own figures, from pycocotools."""

import io
from contextlib import redirect_stdout
from importlib.util import find_spec
from typing import Any

from eigenvote.errors import UsageError
from eigenvote.evaluation.report import Report
from reference.arrays import Floats

PROTOCOL = "COCO: 101-point, IoU 0.5 to 0.95 unless named, at most 100 detections an image"
_NAMES = ("AP", "AP50", "AP75", "AP small", "AP medium", "AP large")
_NAMES_OF_RECALL = ("AR1", "AR10", "AR100", "AR small", "AR medium", "AR large")


def require_pycocotools() -> None:
    if find_spec("pycocotools") is None:
        raise UsageError("COCO's figures need pycocotools, the extra `coco`. Run: pip install pycocotools")


def coco_figures(report: Report) -> dict[str, float | None]:
    """The twelve figures for the report's detections. None stands for a size that no object has.

    An object's size is its box's area, and every ignored box is a crowd.
    """
    require_pycocotools()
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    categories = {label: number for number, label in enumerate(report.rankings, 1)}

    def entry(image: int, label: str, box: Floats, **more: Any) -> dict[str, Any]:
        x0, y0, x1, y1 = box.tolist()
        shape = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
        return {"image_id": image, "category_id": categories[label], **shape, **more}

    def indexed(entries: list[dict[str, Any]]) -> Any:
        collection = COCO()
        collection.dataset = {
            "images": [{"id": image} for image in range(len(report.samples))],
            "categories": [{"id": number} for number in categories.values()],
            # From 1, since pycocotools takes a match with the id 0 for no match.
            "annotations": [row | {"id": number} for number, row in enumerate(entries, 1)],
        }
        collection.createIndex()
        return collection

    truth = [
        entry(image, label, box, iscrowd=int(ignored))
        for image, sample in enumerate(report.samples)
        for box, label, ignored in zip(sample.boxes, sample.labels, sample.ignored, strict=True)
        if label in categories
    ]
    results = [
        entry(image, label, box, score=score)
        for image, by_label in enumerate(report.detections)
        for label, found in by_label.items()
        if label in categories
        for box, score in zip(found.boxes[:100], found.scores[:100].tolist(), strict=True)
    ]
    with redirect_stdout(io.StringIO()):
        evaluation = COCOeval(indexed(truth), indexed(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    figures = zip(_NAMES + _NAMES_OF_RECALL, evaluation.stats.tolist(), strict=True)
    return {name: value if value >= 0 else None for name, value in figures}
