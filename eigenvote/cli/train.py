from __future__ import annotations

import ast
import random
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from eigenvote.cli import options
from eigenvote.cli.compilation_cache import use_compilation_cache
from eigenvote.cli.datasets import open_dataset
from eigenvote.cli.display import print_line
from eigenvote.cli.outputs import check_outputs, files_of
from eigenvote.cli.reports import print_report
from eigenvote.errors import UsageError
from eigenvote.text import counted

if TYPE_CHECKING:
    from eigenvote.data.dataset import Dataset


def command(
    data: options.Data,
    method: Annotated[
        Literal["eigenspace", "hough", "objectness"],
        Option(help="eigenspace: one known object. hough: a class of objects. objectness: for `propose`."),
    ] = "eigenspace",
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="The model file. By default METHOD.npz.")
    ] = None,
    label: Annotated[str | None, Option(help="The class to learn, if the data has several.")] = None,
    negatives: Annotated[Path | None, Option(metavar="DIR", help="Images without the object.")] = None,
    holdout: Annotated[
        float | None,
        Option(metavar="FRACTION", help="Keep this share of the images out, and evaluate on them."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A setting of the method. May be repeated."),
    ] = None,
    preset: options.Preset = "default",
    seed: Annotated[int, Option(min=0, help="One seed gives one model.")] = 0,
    images: options.Images = None,
    format: options.DataFormat = None,
    split: options.Split = None,
    backend: options.Backend = "jax",
) -> None:
    """Learn a model from crops or labelled photos."""
    use_compilation_cache(backend)
    import eigenvote
    from eigenvote.api import detector_type
    from eigenvote.data.examples import examples_from

    keywords = dict(map(_parsed, settings or ()))
    if method == "objectness":
        unsuited = {
            "--label": label,
            "--negatives": negatives,
            "--holdout": holdout,
            "--set": settings or None,
        }
        if given := [name for name, value in unsuited.items() if value is not None]:
            raise UsageError(f"{given[0]} is not for objectness, which learns from every box.")
    else:
        detector_type(method, preset).settings_type.from_keywords(keywords)
    out = _model_path(out, method)
    dataset = open_dataset(data, images, format, split)
    check_outputs([out], chain([data], files_of(dataset)))

    if method == "objectness":
        model = eigenvote.train_objectness(dataset, preset=preset, seed=seed, backend=backend)
        model.save(out)
        print_line(f"Saved {out}: objectness, {_learned_from(model.training)}.")
        return

    held = None
    if holdout is not None:
        if label is None and len(dataset.labels) == 1:
            label = dataset.labels[0]
        elif label is None or label not in dataset.labels:
            # The trainer's own rule finds the label, or says which there are.
            label = examples_from(dataset, label).label
        dataset, held = hold_out(dataset, label, holdout, seed)
    examples = examples_from(dataset, label, negatives)
    detector = eigenvote.train(examples, method, preset=preset, seed=seed, backend=backend, **keywords)
    detector.save(out)
    print_line(
        f"Saved {out}: {method} model of {detector.label!r}, {_learned_from(detector.training)}; "
        f"window {detector.window[0]}×{detector.window[1]}, threshold {detector.threshold:.4g}."
    )
    if held:
        report = eigenvote.evaluate(detector, held, label=label)
        print_line("On the images held out:")
        print_report(report)
        raise typer.Exit(1 if report.failures else 0)


def hold_out(dataset: Dataset, label: str, fraction: float, seed: int) -> tuple[Dataset, Dataset]:
    """The images to train on and those to test on. Each part gets its share of those with an object."""
    if not 0 < fraction < 1:
        raise UsageError(f"--holdout must be above 0 and below 1, such as 0.2, not {fraction:g}.")
    if dataset.format == "crops":
        raise UsageError("--holdout needs boxes in photos: a crop leaves nothing to search.")
    full = dict.fromkeys(s.image for s in dataset.samples if label in compress(s.labels, ~s.ignored))
    empty = dict.fromkeys(s.image for s in dataset.samples if s.image not in full)
    if len(full) < 2:
        raise UsageError(f"--holdout needs {label!r} in at least two images.")
    rng = random.Random(seed)
    held = set(rng.sample([*full], min(max(round(fraction * len(full)), 1), len(full) - 1)))
    held |= set(rng.sample([*empty], round(fraction * len(empty))))
    kept = replace(dataset, samples=[s for s in dataset.samples if s.image not in held])
    return kept, replace(dataset, samples=[s for s in dataset.samples if s.image in held])


def _parsed(setting: str) -> tuple[str, Any]:
    name, equals, text = setting.partition("=")
    if not equals:
        raise UsageError(f"--set takes NAME=VALUE, not {setting!r}.")
    try:
        value = ast.literal_eval(text.capitalize())
    except (ValueError, SyntaxError):
        value = text
    return name.replace("-", "_"), value


def _model_path(out: Path | None, method: str) -> Path:
    if out is None:
        out = Path(f"{method}.npz")
        if out.exists():
            raise UsageError(f"{out} exists. Give `--out {out}` to replace it, or another name.")
    elif out.suffix.lower() != ".npz" and out.is_file() and out.stat().st_size:
        raise UsageError(
            f"{out} exists and is not named as a model (.npz), so it is kept. Choose another path."
        )
    return out


def _learned_from(training: dict[str, Any]) -> str:
    return f"from {counted(training['objects'], 'object')} in {counted(training['images'], 'image')}"
