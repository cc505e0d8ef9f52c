"""The steps of `eigenvote demo`: draw, train, and picture what was found."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from eigenvote import plots
from eigenvote.api import train
from eigenvote.boxes import overlaps
from eigenvote.demo.scenes import LABEL, Scene, draw_crops, draw_scene, write_crops, write_scenes
from eigenvote.detector import Detector
from eigenvote.errors import UsageError
from eigenvote.evaluation.report import Report
from eigenvote.explanations import Fit

MARKER = ".eigenvote-demo"
_TRAINING_SCENES = 20
_TEST_OBJECTS = (3, 2, 3, 1, 2, 0)


def draw_inputs(folder: Path, seed: int) -> list[Scene]:
    """Write crops/, train/ and test/, and return the test scenes. Nothing is ever deleted."""
    if folder.exists() and not (folder / MARKER).exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} holds files that the demo did not write. Choose a new folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text("`eigenvote demo` may write its files in this folder again.\n", "utf-8")

    rng = np.random.default_rng(seed)
    write_crops(folder / "crops", draw_crops(turns=9, waves=5))
    write_scenes(
        folder / "train",
        (draw_scene(rng, hidden=(0, 0.15), scales=(0.9, 1.1)) for _ in range(_TRAINING_SCENES)),
    )
    scenes = [draw_scene(rng, objects=count, hidden=(0.1, 0.4)) for count in _TEST_OBJECTS]
    write_scenes(folder / "test", scenes)
    return scenes


def train_on(folder: Path, method: str, seed: int, backend: str) -> Detector[Any]:
    """With default settings: the eigenspace learns from the crops, and the forest from the boxes."""
    data = folder / "crops" if method == "eigenspace" else folder / "train" / "annotations.json"
    detector = train(data, method, label=LABEL, seed=seed, backend=backend)
    detector.save(folder / f"{method}.npz")
    return detector


def picture_results(folder: Path, detector: Detector[Any], report: Report, scenes: list[Scene]) -> None:
    """The boxes on every test scene, and the score map and the evidence for the first."""

    def save(picture: Any, name: str) -> None:
        plots.save(picture, folder / "pictures" / f"{detector.method}-{name}.png")

    candidates = [by_label[LABEL] for by_label in report.detections]
    found = [every[every.scores >= detector.threshold] for every in candidates]
    drawn = [
        np.pad(
            np.asarray(plots.draw_boxes(s.image, own, s.boxes)), [(3, 3), (3, 3), (0, 0)], constant_values=255
        )
        for s, own in zip(report.samples, found, strict=True)
    ]
    save(Image.fromarray(np.vstack([np.hstack(drawn[row : row + 3]) for row in (0, 3)])), "boxes")

    image = report.samples[0].image
    save(plots.plot_score_map(image, detector.score_map(image), found[0]), "map")
    if len(shown := found[0] or candidates[0]):
        # The most hidden robot has the most to show.
        robot = scenes[0].boxes[[scenes[0].hidden.argmax()]]
        evidence = detector.explain(image, shown[overlaps(robot, shown.boxes)[0].argmax()])
        if isinstance(evidence, Fit):
            save(plots.plot_fit(evidence), "confidence")
        else:
            save(plots.plot_support(image, evidence), "votes")
