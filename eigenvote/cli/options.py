"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Data = Annotated[Path, Argument(metavar="DATA", help="An annotation file or folder, or a folder of crops.")]
Images = Annotated[
    Path | None, Option(metavar="DIR", help="Where the annotations' file names start, if not beside them.")
]
DataFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="coco, crops, cvat, dlib, labelme, voc or yolo. By default the files tell.",
    ),
]
Split = Annotated[str | None, Option(metavar="NAME", help="A part of the dataset, such as trainval or val.")]
Backend = Annotated[Literal["jax", "numpy"], Option(help="numpy runs the slow, readable reference.")]
Preset = Annotated[Literal["default", "paper"], Option(help="paper is the method as published.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]

Limit = Annotated[int | None, Option(metavar="N", help="At most this many detections an image.")]
Scales = Annotated[
    tuple[float, float] | None,
    Option(metavar="LOW HIGH", help="Sizes to search, relative to the training crops or the median box."),
]
Angles = Annotated[
    tuple[float, float] | None,
    Option(metavar="LOW HIGH", help="Degrees, counter-clockwise. Eigenspace only."),
]

Photos = Annotated[
    list[Path] | None, Argument(metavar="PHOTOS", help="Image files, or folders to search for them.")
]
ResultFormat = Annotated[
    Literal["table", "jsonl", "csv", "coco"] | None,
    Option("--format", help="By default: by the suffix of --out; a table on a terminal; else jsonl."),
]
Out = Annotated[
    Path | None, Option("--out", "-o", metavar="FILE", help="Write here, not to standard output.")
]
Draw = Annotated[Path | None, Option(metavar="DIR", help="Also save each image here, with its boxes drawn.")]
