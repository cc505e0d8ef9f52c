"""Reading saved detections: JSON Lines, CSV, COCO results, or a COCO file whose boxes have scores."""

import csv
import io
import json
import math
from collections import defaultdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from eigenvote.data.dataset import Dataset
from eigenvote.data.parsing import read_bytes
from eigenvote.detections import Detections
from eigenvote.errors import InputError
from eigenvote.evaluation.locating import locate
from eigenvote.evaluation.writers import CORNERS, TEXT_MARK
from eigenvote.text import counted

_WAY_OUT = "Save detections with `eigenvote detect --format jsonl`, `csv` or `coco`."


class _Rows:
    """Rows of (x0, y0, x1, y1, score) by image name and label, and the place that is being read."""

    def __init__(self) -> None:
        self.images: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
        self.place = ""

    def add(self, image: Any, label: Any, box: Any, score: Any) -> None:
        x0, y0, x1, y1, score = row = [float(value) for value in (*box, score)]
        if not all(map(math.isfinite, row)) or x1 < x0 or y1 < y0:
            raise ValueError("a box needs finite corners in order, and a finite score")
        self.images[str(image)][str(label)].append(row)


def read_detections(
    path: str | PathLike[str], dataset: Dataset
) -> tuple[list[dict[str, Detections]], list[str]]:
    """For each sample of `dataset`, its detections by label; and remarks on what did not pair up."""
    rows, lists_every_image = _Rows(), False
    content = read_bytes(Path(path))
    try:
        # This knows the UTF-16 that PowerShell makes of redirected output.
        text = content.decode(json.detect_encoding(content)).strip()
        if not text.startswith(("[", "{")):
            _read_csv(text, rows)
        elif text.startswith("{") and "detections" in json.JSONDecoder().raw_decode(text)[0]:
            _read_lines(text, rows)
            lists_every_image = True
        else:
            _read_coco(json.loads(text), dataset, rows)
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError, csv.Error) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}{rows.place}: not usable as detections: {cause}. {_WAY_OUT}") from None

    places = locate(rows.images, dataset)
    detections: list[dict[str, Detections]] = [{} for _ in dataset.samples]
    for name, index in places.items():
        for label, values in rows.images[name].items():
            table = np.array(values)
            found = Detections(table[:, :4], table[:, 4], label)
            detections[index][label] = found[np.argsort(-found.scores, kind="stable")]

    remarks = []
    if strangers := [name for name in rows.images if name not in places]:
        if not places:
            raise InputError(f"{path}: none of its images, such as {strangers[0]}, is in {dataset.source}.")
        remarks.append(f"Left out: {counted(len(strangers), 'image')} not in the dataset ({strangers[0]}).")
    if lists_every_image and (absent := len(dataset.samples) - len(places)):
        remarks.append(f"Not in {path}, so scored as finding nothing: {counted(absent, 'image')}.")
    return detections, remarks


def _read_lines(text: str, rows: _Rows) -> None:
    seen = set()
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            rows.place = f", line {number}"
            entry = json.loads(line)
            image = str(entry["image"])
            if image in seen:
                raise ValueError(f"{image} is listed twice")
            seen.add(image)
            rows.images[image] = defaultdict(list)
            for found in entry["detections"]:
                rows.add(image, found["label"], found["box"], found["score"])


def _read_csv(text: str, rows: _Rows) -> None:
    reader = csv.DictReader(io.StringIO(text, newline=""), restval="")
    columns = ("image", "label", *CORNERS, "score")
    if not set(columns) <= set(reader.fieldnames or ()):
        raise ValueError(f"it is neither JSON nor CSV with the columns {', '.join(columns)}")
    for row in reader:
        rows.place = f", line {reader.line_num}"
        image, label = (row[name].removeprefix(TEXT_MARK) for name in ("image", "label"))
        rows.add(image, label, [row[name] for name in CORNERS], row["score"])


def _read_coco(document: Any, dataset: Dataset, rows: _Rows) -> None:
    """A whole COCO file has ids of its own; a list of results has names beside its ids, or the dataset's."""
    if isinstance(document, dict):
        images = {str(image["id"]): image["file_name"] for image in document["images"]}
        labels = {str(category["id"]): category["name"] for category in document["categories"]}
        document = document["annotations"]
    else:
        images = {str(s.id): str(s.image) for s in dataset.samples if s.id is not None}
        labels = {str(number): label for label, number in dataset.category_ids.items()}
    for number, result in enumerate(document, 1):
        rows.place = f", result {number}"
        x, y, width, height = map(float, result["bbox"])
        image = result.get("file_name") or images.get(str(result["image_id"]), f"id {result['image_id']}")
        label = result.get("label") or labels.get(str(result["category_id"]))
        if label is None:
            raise ValueError(f"{dataset.source} has no category with the id {result['category_id']}")
        rows.add(image, label, (x, y, x + width, y + height), result["score"])
