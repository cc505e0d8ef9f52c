"""Detections as text, one image at a time. `saved.py` reads all but the table back."""

import csv
import io
import json
from collections.abc import Mapping
from typing import IO, Any

from eigenvote.detections import Detections
from eigenvote.text import printable

CORNERS = ("x0", "y0", "x1", "y1")
EXTRAS = {"scales": "scale", "angles": "angle", "views": "view", "visible": "visible"}
TEXT_MARK = "'"
"""Put before a CSV cell that a spreadsheet would run as a formula, or that starts with the mark itself."""


def rows(found: Detections) -> list[dict[str, Any]]:
    """One plain record for each detection. Scores keep all their digits, so their order survives."""
    columns = {"box": found.boxes.astype(float).round(3).tolist(), "score": found.scores.tolist()}
    columns["label"] = [found.label] * len(found)
    for plural, column in found.columns().items():
        if plural in EXTRAS:
            columns[EXTRAS[plural]] = [round(value, 4) for value in column.tolist()]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


class Writer:
    """Each image is one write and a flush, so that a run cut short leaves whole records."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._emit(self._opening())

    def write(self, image: str, found: Detections) -> None:
        self._emit(self._entry(image, rows(found)))

    def close(self) -> None:
        self._emit(self._ending())

    def _emit(self, text: str) -> None:
        self._file.write(text)
        self._file.flush()

    def _opening(self) -> str:
        return ""

    def _entry(self, image: str, records: list[dict[str, Any]]) -> str:
        raise NotImplementedError

    def _ending(self) -> str:
        return ""


class JsonLines(Writer):
    def _entry(self, image: str, records: list[dict[str, Any]]) -> str:
        return json.dumps({"image": image, "detections": records}) + "\n"


class Table(Writer):
    def _entry(self, image: str, records: list[dict[str, Any]]) -> str:
        if not records:
            return f"{printable(image)}: nothing found\n"
        extras = [name for name in EXTRAS.values() if name in records[0]]
        lines = [printable(image), "".join(f"{name:>9}" for name in (*CORNERS, "score", *extras)) + "  label"]
        for record in records:
            cells = [f"{corner:.1f}" for corner in record["box"]] + [f"{record['score']:.4g}"]
            cells += [f"{round(record[name], 2):g}" for name in extras]
            lines.append("".join(f" {cell:>8}" for cell in cells) + f"  {printable(record['label'])}")
        return "\n".join(lines) + "\n"


class Csv(Writer):
    """The columns are the same for every model; those that it does not give are empty."""

    def _opening(self) -> str:
        return ",".join(("image", "label", *CORNERS, "score", *EXTRAS.values())) + "\n"

    def _entry(self, image: str, records: list[dict[str, Any]]) -> str:
        lines = io.StringIO()
        csv.writer(lines, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
            [_as_text(image), _as_text(r["label"]), *r["box"], r["score"], *map(r.get, EXTRAS.values())]
            for r in records
        )
        return lines.getvalue()


class CocoResults(Writer):
    """Without `image_ids`, images are numbered from 1. Names go along, so the file stands by itself."""

    def __init__(
        self, file: IO[str], image_ids: Mapping[str, object] | None = None, category_id: int | str = 1
    ) -> None:
        super().__init__(file)
        self._image_ids, self._category_id = image_ids, category_id
        self._images, self._separator = 0, "\n"

    def _opening(self) -> str:
        return "["

    def _entry(self, image: str, records: list[dict[str, Any]]) -> str:
        self._images += 1
        image_id = self._images if self._image_ids is None else self._image_ids[image]
        lines = []
        for record in records:
            x0, y0, x1, y1 = record.pop("box")
            bbox = [x0, y0, round(x1 - x0, 3), round(y1 - y0, 3)]
            result = {"image_id": image_id, "category_id": self._category_id, "bbox": bbox}
            lines.append(self._separator + json.dumps(result | record | {"file_name": image}))
            self._separator = ",\n"
        return "".join(lines)

    def _ending(self) -> str:
        return "\n]\n"


WRITERS: dict[str, type[Writer]] = {"table": Table, "jsonl": JsonLines, "csv": Csv, "coco": CocoResults}


def _as_text(cell: str) -> str:
    risky = cell.startswith((TEXT_MARK, "\t", "\r", "\n")) or cell.lstrip().startswith(tuple("=+-@"))
    return TEXT_MARK + cell if risky else cell
