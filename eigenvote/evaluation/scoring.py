"""From a detector, or its saved detections, and a dataset to a report."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from eigenvote.data.dataset import Dataset, Sample
from eigenvote.data.reading import read_dataset
from eigenvote.detections import Detections
from eigenvote.detector import Detector
from eigenvote.errors import InputError, UsageError
from eigenvote.evaluation.matching import match
from eigenvote.evaluation.ranking import Ranking
from eigenvote.evaluation.report import Mistake, Report
from eigenvote.evaluation.saved import read_detections
from eigenvote.progress import track
from reference.arrays import Floats


def evaluate(
    source: Detector[Any] | str | PathLike[str],
    data: Dataset | str | PathLike[str],
    images: str | PathLike[str] | None = None,
    label: str | None = None,
    iou: float = 0.5,
    threshold: float | None = None,
    crowds: bool | None = None,
    format: str | None = None,
    split: str | None = None,
    **search: Any,
) -> Report:
    """Score a detector, or a file of saved detections, against labelled images.

    Args:
        source: a detector, or the path of JSON Lines, CSV or COCO results.
        data: a dataset, or a path for `read_dataset`, which also takes `images`, `format` and `split`.
        label: the dataset's label to score. By default the detector's, or every label for a file that has
            several.
        iou: the least overlap of a hit.
        threshold: where precision and recall are given. By default the detector's; for a file, all count.
        crowds: whether a detection inside an ignored box is excused. By default, for COCO datasets.
        **search: `limit`, `scales`, `angles` and the other options of `Detector.detect`.
    """
    if not isinstance(iou, Real) or not 0 < iou <= 1:
        raise UsageError(f"iou must be above 0 and at most 1, not {iou!r}.")
    if threshold is not None and (not isinstance(threshold, Real) or math.isnan(threshold)):
        raise UsageError(f"threshold must be a number, not {threshold!r}.")
    dataset = data if isinstance(data, Dataset) else read_dataset(data, images, format, split)
    dataset = one_sample_an_image(dataset)
    samples, failures, remarks = dataset.samples, [], []

    if isinstance(source, Detector):
        names = paired_labels([source.label], dataset, label)
        threshold = source.threshold if threshold is None else threshold
        samples, detections, failures = _detect(source, samples, search)
    elif isinstance(source, str | PathLike):
        if given := [name for name, value in search.items() if value is not None]:
            raise UsageError(f"{given[0]} is an option of a detector, not of saved detections.")
        detections, remarks = read_detections(source, dataset)
        names = paired_labels(sorted({name for found in detections for name in found}), dataset, label)
    else:
        raise UsageError(f"evaluate takes a detector or a file of detections, not {type(source).__name__}.")

    remarks += [f"Detections of {old!r} are scored as {new!r}." for new, old in names.items() if old != new]
    renamed = [{new: found[old] for new, old in names.items() if old in found} for found in detections]
    if crowds is None:
        crowds = dataset.format == "coco" and any(sample.ignored.any() for sample in samples)
    report = score(samples, renamed, list(names), iou, -math.inf if threshold is None else threshold, crowds)
    if not report.rankings:
        cause = failures[0] if failures else "Evaluate on images with boxes that are not marked as ignored."
        raise InputError(f"{dataset.source}: there is no object to find. {cause}")
    return replace(report, failures=failures, remarks=remarks)


def one_sample_an_image(dataset: Dataset) -> Dataset:
    """Join the entries of an image that is listed twice, lest each miss the other's objects."""
    entries = defaultdict(list)
    for sample in dataset.samples:
        entries[sample.image].append(sample)

    def joined(parts: list[Sample]) -> Sample:
        rows = [row for s in parts for row in zip(map(tuple, s.boxes), s.labels, s.ignored, strict=True)]
        if len(parts) == 1 or not rows:
            return parts[0]
        boxes, labels, ignored = zip(*dict.fromkeys(rows), strict=True)
        return replace(
            parts[0], boxes=np.array(boxes), labels=[*labels], ignored=np.array(ignored), outlines={}
        )

    return replace(dataset, samples=[joined(parts) for parts in entries.values()])


def paired_labels(detected: Sequence[str], dataset: Dataset, wanted: str | None) -> dict[str, str]:
    """The dataset's labels to score, each with the label that its detections carry."""
    known = dataset.labels
    listing = f"Its labels are: {', '.join(known)}." if known else "It has no boxes."
    if wanted is not None:
        if wanted not in known:
            raise UsageError(f"{dataset.source} has no label {wanted!r}. {listing}")
        # A lone label of another name is the same thing, unless the dataset knows it as something else.
        return {wanted: detected[0] if len(detected) == 1 and detected[0] not in known else wanted}
    if len(detected) == 1 and detected[0] in known:
        return {detected[0]: detected[0]}
    if len(detected) == len(known) == 1:
        return {known[0]: detected[0]}
    if detected and known and not set(detected) & set(known):
        raise UsageError(f"{dataset.source} has no label {detected[0]!r}; choose one as the label. {listing}")
    return {name: name for name in known}


def score(
    samples: list[Sample],
    detections: list[dict[str, Detections]],
    labels: Sequence[str],
    iou: float,
    threshold: float,
    crowds: bool,
) -> Report:
    """Match the detections of each sample. A label that has no object has no AP, and is left out."""
    scores: dict[str, list[Floats]] = {label: [np.empty(0)] for label in labels}
    hits = {label: [np.empty(0, bool)] for label in labels}
    objects = dict.fromkeys(labels, 0)
    misses, alarms = [], []
    for sample, by_label in zip(samples, detections, strict=True):
        for label in sorted(objects.keys() & {*sample.labels, *by_label}):
            found = by_label.get(label, Detections.none())
            own = np.array([name == label for name in sample.labels], bool)
            truth, ignored = sample.boxes[own], sample.ignored[own]
            claimed, counted = match(found.boxes, truth, ignored, iou, crowds)
            hit, taken = claimed >= 0, found.scores >= threshold
            scores[label].append(found.scores[counted])
            hits[label].append(hit[counted])
            objects[label] += int((~ignored).sum())

            found_with = np.full(len(truth), -math.inf)
            found_with[claimed[hit]] = found.scores[hit]
            missed = np.setdiff1d(np.flatnonzero(~ignored), claimed[hit & taken])
            misses += [Mistake(sample, label, truth[i], float(found_with[i])) for i in missed]
            wrong = np.flatnonzero(counted & taken & ~hit)
            alarms += [Mistake(sample, label, found.boxes[i], float(found.scores[i])) for i in wrong]

    rankings = {
        label: Ranking(np.concatenate(scores[label]), np.concatenate(hits[label]), count, len(samples))
        for label, count in objects.items()
        if count
    }
    misses.sort(key=lambda mistake: mistake.score)
    alarms.sort(key=lambda mistake: -mistake.score)
    return Report(rankings, float(iou), crowds, float(threshold), samples, detections, misses, alarms)


def _detect(
    detector: Detector[Any], samples: list[Sample], search: dict[str, Any]
) -> tuple[list[Sample], list[dict[str, Detections]], list[str]]:
    paths = (sample.image for sample in samples)
    results = detector.detect_many(paths, errors="yield", threshold=-math.inf, **search)
    read, detections, failures = [], [], []
    for sample, found in zip(track(samples, "Detecting"), results, strict=True):
        if isinstance(found, InputError):
            failures.append(str(found))
        else:
            read.append(sample)
            detections.append({detector.label: found})
    return read, detections, failures
