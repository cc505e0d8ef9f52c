import json
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from eigenvote.cli import options
from eigenvote.cli.compilation_cache import use_compilation_cache
from eigenvote.cli.datasets import open_dataset
from eigenvote.cli.display import print_line, print_table
from eigenvote.cli.outputs import check_outputs, files_of
from eigenvote.cli.reports import print_problems, print_report


def command(
    source: Annotated[
        Path, Argument(metavar="MODEL_OR_DETECTIONS", help="A model, or JSON Lines, CSV or COCO results.")
    ],
    data: options.Data,
    label: Annotated[str | None, Option(help="The dataset's label to score.")] = None,
    iou: Annotated[float, Option(help="The least overlap of a hit.")] = 0.5,
    threshold: Annotated[
        float | None, Option(help="Where to give precision and recall. By default the model's own.")
    ] = None,
    crowds: Annotated[
        bool | None,
        Option(
            "--crowds/--no-crowds", help="Excuse detections inside ignored boxes. By default, for COCO data."
        ),
    ] = None,
    coco: Annotated[bool, Option("--coco", help="Add COCO's figures. Needs pycocotools.")] = False,
    plots: Annotated[
        Path | None, Option(metavar="DIR", help="Save curves.png (precision-recall, ROC) and mistakes.png.")
    ] = None,
    as_json: options.AsJson = False,
    limit: options.Limit = None,
    scales: options.Scales = None,
    angles: options.Angles = None,
    images: options.Images = None,
    format: options.DataFormat = None,
    split: options.Split = None,
    backend: options.Backend = "jax",
) -> None:
    """Score a model, or saved detections, against labelled images."""
    import zipfile

    from eigenvote.api import load
    from eigenvote.evaluation.coco import PROTOCOL, coco_figures, require_pycocotools
    from eigenvote.evaluation.scoring import evaluate
    from eigenvote.plots import plot_curves, plot_mistakes, save

    if coco:
        require_pycocotools()
    dataset = open_dataset(data, images, format, split)
    pictures = {plots / "curves.png": plot_curves, plots / "mistakes.png": plot_mistakes} if plots else {}
    check_outputs(pictures, chain([source], files_of(dataset)))
    detector = None
    if source.suffix.lower() == ".npz" or zipfile.is_zipfile(source):
        use_compilation_cache(backend)
        detector = load(source, backend)

    report = evaluate(
        detector or source,
        dataset,
        label=label,
        iou=iou,
        threshold=threshold,
        crowds=crowds,
        limit=limit,
        scales=scales,
        angles=angles,
    )
    figures = coco_figures(report) if coco else {}
    if as_json:
        print_problems(report)
        print(json.dumps(report.as_dict() | ({"coco": {"protocol": PROTOCOL, **figures}} if coco else {})))
    else:
        print_report(report)
        if coco:
            print_line()
            print_line(PROTOCOL)
            print_table(None, [[name, "-" if v is None else f"{v:.3f}"] for name, v in figures.items()])
    for path, plot in pictures.items():
        save(plot(report), path)
    raise typer.Exit(1 if report.failures else 0)
