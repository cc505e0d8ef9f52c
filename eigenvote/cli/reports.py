"""An evaluation, as tables."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from eigenvote.cli.display import print_line, print_table, say
from eigenvote.text import counted

if TYPE_CHECKING:
    from eigenvote.evaluation.report import Report


def print_report(report: Report) -> None:
    print_problems(report)
    print_line(f"{counted(len(report.samples), 'image')}; {report.protocol}")
    rows: list[list[object]] = [
        [label, r.objects, *_figures(r.ap, r.ap_11_point, r.recall_at_equal_error)]
        for label, r in report.rankings.items()
    ]
    if len(rows) > 1:
        rows.append(["(mean)", "", *_figures(report.ap, report.ap_11_point, report.recall_at_equal_error)])
    iou = f"IoU {report.iou:g}"
    headers = ["label", "objects", f"AP (all-point, {iou})", f"AP (11-point, {iou})", "recall at equal error"]
    print_table(headers, rows)

    print_line()
    print_line(
        f"At the threshold {report.threshold:.4g}:" if report.threshold > -math.inf else "All detections:"
    )
    rows = []
    for label, ranking in report.rankings.items():
        point, best = ranking.at(report.threshold), ranking.best()
        rates = _figures(point.precision, point.recall, point.f1)
        ideal = f"{best.f1:.3f} at {best.threshold:.4g}" if best.hits else "-"
        rows.append([label, point.hits, point.misses, point.false_alarms, *rates, ideal])
    print_table(["label", "found", "missed", "false alarms", "precision", "recall", "F1", "best F1"], rows)


def print_problems(report: Report) -> None:
    for failure in report.failures:
        say(f"error: left out: {failure}")
    for remark in report.remarks:
        say(f"note: {remark}")


def _figures(*values: float) -> list[str]:
    return [f"{value:.3f}" for value in values]
