"""What an evaluation returns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from eigenvote.data.dataset import Sample
from eigenvote.detections import Detections
from eigenvote.evaluation.ranking import OperatingPoint, Ranking
from reference.arrays import Floats


class Mistake(NamedTuple):
    sample: Sample
    label: str
    box: Floats
    score: float
    """Of a miss: the score of the detection that found it below the threshold, or -inf."""


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Single figures are means over the labels; `rankings` has each label's own, and its curves."""

    rankings: dict[str, Ranking]
    iou: float
    crowds: bool
    threshold: float
    samples: list[Sample]
    """The images that were scored."""
    detections: list[dict[str, Detections]]
    """For each of `samples`, every candidate, by label."""
    misses: list[Mistake]
    """At the threshold, worst first: never found, then found with the lowest score."""
    false_alarms: list[Mistake]
    """At the threshold, highest score first."""
    failures: list[str] = field(default_factory=list)
    """Why each image that could not be read was left out."""
    remarks: list[str] = field(default_factory=list)

    @property
    def protocol(self) -> str:
        return f"VOC matching at IoU {self.iou:g}" + (", ignored boxes as crowds" if self.crowds else "")

    @property
    def ap(self) -> float:
        return fmean(ranking.ap for ranking in self.rankings.values())

    @property
    def ap_11_point(self) -> float:
        return fmean(ranking.ap_11_point for ranking in self.rankings.values())

    @property
    def recall_at_equal_error(self) -> float:
        return fmean(ranking.recall_at_equal_error for ranking in self.rankings.values())

    @property
    def precision(self) -> float:
        """At the threshold; likewise `recall` and `f1`."""
        return fmean(point.precision for point in self._points())

    @property
    def recall(self) -> float:
        return fmean(point.recall for point in self._points())

    @property
    def f1(self) -> float:
        return fmean(point.f1 for point in self._points())

    def as_dict(self) -> dict[str, Any]:
        """Every figure, fit for JSON. An infinite threshold is None."""
        averages = ("ap", "ap_11_point", "recall_at_equal_error")
        labels = {
            label: {"objects": ranking.objects}
            | {name: getattr(ranking, name) for name in averages}
            | {"at_threshold": _plain(ranking.at(self.threshold)), "at_best_f1": _plain(ranking.best())}
            for label, ranking in self.rankings.items()
        }
        return (
            {"protocol": f"ap is all-point; {self.protocol}", "iou": self.iou, "images": len(self.samples)}
            | {name: getattr(self, name) for name in (*averages, "precision", "recall", "f1")}
            | {"labels": labels, "failures": self.failures, "remarks": self.remarks}
        )

    def __repr__(self) -> str:
        left_out = f", {len(self.failures)} unreadable left out" if self.failures else ""
        return (
            f"<Report: AP {self.ap:.3f} (all-point, {self.protocol}), {len(self.samples)} images{left_out}>"
        )

    def _points(self) -> Iterable[OperatingPoint]:
        return (ranking.at(self.threshold) for ranking in self.rankings.values())


def _plain(point: OperatingPoint) -> dict[str, Any]:
    return point._asdict() | {"threshold": point.threshold if math.isfinite(point.threshold) else None}
