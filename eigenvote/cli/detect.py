from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

from typer import Argument, Option

from eigenvote.cli import options
from eigenvote.cli.batch import Batch, chosen_format
from eigenvote.cli.compilation_cache import use_compilation_cache
from eigenvote.cli.datasets import open_dataset
from eigenvote.cli.outputs import files_of
from eigenvote.errors import UsageError

if TYPE_CHECKING:
    from eigenvote.data.dataset import Dataset
    from eigenvote.evaluation.writers import Writer


def command(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `eigenvote train`.")],
    photos: options.Photos = None,
    format: options.ResultFormat = None,
    out: options.Out = None,
    draw: options.Draw = None,
    threshold: Annotated[
        float | None, Option(help="The lowest score to report; -inf for all. By default the model's own.")
    ] = None,
    limit: options.Limit = None,
    scales: options.Scales = None,
    angles: options.Angles = None,
    region: Annotated[
        tuple[float, float, float, float] | None,
        Option(metavar="X0 Y0 X1 Y1", help="Search only this part of each image."),
    ] = None,
    ignore: Annotated[
        Path | None,
        Option(metavar="MASK", help="An image whose light pixels count as missing. Eigenspace only."),
    ] = None,
    dataset: Annotated[
        Path | None,
        Option(metavar="DATA", help="Take COCO's ids from this dataset, and its images if none are named."),
    ] = None,
    images: options.Images = None,
    split: options.Split = None,
    label: Annotated[str | None, Option(help="Report this label in place of the model's.")] = None,
    backend: options.Backend = "jax",
    coordinator: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Share the images among processes, which meet here.")
    ] = None,
    processes: Annotated[int | None, Option(help="How many processes meet at the coordinator.")] = None,
    process: Annotated[
        int | None, Option(help="This one's number, from 0. It is added to --out's name.")
    ] = None,
) -> None:
    """Find a model's object in images."""
    use_compilation_cache(backend)
    from eigenvote.api import load
    from eigenvote.cluster import join_cluster, own_share
    from eigenvote.evaluation.writers import WRITERS, CocoResults
    from eigenvote.images import as_pixels
    from eigenvote.resampling import to_grey

    if dataset is None and (images or split):
        raise UsageError("--images and --split go with --dataset. Name photos after the model.")
    known = None if dataset is None else open_dataset(dataset, images, None, split)
    batch = Batch(photos, [sample.image for sample in known.samples] if known and not photos else ())
    if coordinator is not None and processes is not None and process is not None and backend == "jax":
        join_cluster(coordinator, processes, process)
    elif (coordinator, processes, process) != (None, None, None):
        raise UsageError("--coordinator, --processes and --process go together, with the jax backend.")
    detector = load(model, backend)
    detector.label = label or detector.label

    chosen = chosen_format(format, out)
    open_writer: Callable[[IO[str]], Writer] = WRITERS[chosen]
    if chosen == "coco" and known and known.format == "coco":
        open_writer = _with_ids_of(known, batch.paths, detector.label)
    elif chosen == "coco" and coordinator:
        open_writer = partial(CocoResults, image_ids={str(path): n for n, path in enumerate(batch.paths, 1)})
    if coordinator:
        batch.paths, out = list(own_share(batch.paths)), out and out.with_stem(f"{out.stem}.{process}")
    mask = None if ignore is None else to_grey(as_pixels(ignore))
    results = detector.detect_many(
        batch.paths,
        errors="yield",
        threshold=threshold,
        limit=limit,
        scales=scales,
        angles=angles,
        region=region,
        # Half of the lightest level, so that masks of 0 and 1 work too.
        ignore=None if mask is None else mask > mask.max() // 2,
    )
    batch.write(results, open_writer, out, draw, chain([model, ignore], files_of(known) if known else ()))


def _with_ids_of(dataset: Dataset, paths: list[Path], label: str) -> Callable[[IO[str]], Writer]:
    from eigenvote.evaluation.locating import locate
    from eigenvote.evaluation.writers import CocoResults

    categories = dataset.category_ids
    if label not in categories and len(dataset.labels) != 1:
        raise UsageError(
            f"{dataset.source} has no category {label!r}. Choose one with --label: {', '.join(categories)}."
        )
    places = locate(map(str, paths), dataset)
    if strangers := [path for path in paths if str(path) not in places]:
        raise UsageError(f"{strangers[0]} is not in {dataset.source}, so it has no id there. Leave it out.")
    return partial(
        CocoResults,
        image_ids={name: dataset.samples[index].id for name, index in places.items()},
        category_id=categories[label if label in categories else dataset.labels[0]],
    )
