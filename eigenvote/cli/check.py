from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from eigenvote.cli import options
from eigenvote.cli.display import print_line, print_table, say
from eigenvote.cli.outputs import check_outputs, files_of
from eigenvote.errors import InputError, UsageError
from eigenvote.progress import track
from eigenvote.text import counted

if TYPE_CHECKING:
    from eigenvote.data.dataset import Dataset, Sample


def command(
    data: options.Data,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Save a contact sheet of the crops that a trainer will see.")
    ] = None,
    label: Annotated[str | None, Option(help="Put only this label on the sheet.")] = None,
    images: options.Images = None,
    format: options.DataFormat = None,
    split: options.Split = None,
) -> None:
    """Show what a dataset holds, and what was repaired or skipped."""
    from eigenvote.data.examples import examples_from
    from eigenvote.data.reading import read_dataset
    from eigenvote.plots import plot_crops, save
    from eigenvote.plots.canvas import format_of

    dataset = read_dataset(data, images, format, split)
    if label is not None and label not in dataset.labels:
        raise UsageError(f"{data} has no label {label!r}. Its labels are: {', '.join(dataset.labels)}.")
    if sheet:
        format_of(sheet)
        check_outputs([sheet], files_of(dataset))
        if dataset.format == "crops" and sheet.resolve().is_relative_to(data.resolve()):
            raise UsageError(f"{sheet} would be taken for a crop. Put it outside {data}.")

    faults = [_fault(sample) for sample in track(dataset.samples, "Opening images")]
    sound = [sample for sample, fault in zip(dataset.samples, faults, strict=True) if not fault]
    dataset, notes = replace(dataset, samples=sound, notes=[]), dataset.notes
    # The list may be long, so it goes first and the counts stay on the screen.
    for problem in (*notes, *filter(None, faults)):
        print_line(problem)
    if notes or any(faults):
        print_line()
    learnable = _print_counts(dataset)
    if dataset.splits:
        print_line(f"Splits, read together here: {', '.join(dataset.splits)}. Choose one with --split.")
    skipped, broken = sum(note.kind == "skipped" for note in notes), len(faults) - len(sound)
    print_line(
        f"{len(notes) - skipped:,} repaired, {skipped:,} skipped, {counted(broken, 'image')} unreadable."
    )
    if not learnable:
        raise InputError(f"{data}: there is no box to learn from. Label some objects.")
    examples = []
    # Crops always pass through the trainer's door, which refuses flat and transparent ones.
    if sheet or dataset.format == "crops":
        for name in [label] if label else learnable:
            holders = [sample for sample in sound if name in sample.labels]
            examples.append(examples_from(replace(dataset, samples=holders, splits=[]), name))
    if sheet:
        save(plot_crops(examples), sheet)
        print_line(f"Saved {sheet}.")
    else:
        say("Add `--sheet crops.png` to see the objects as a trainer will.")
    raise typer.Exit(1 if skipped or broken else 0)


def _fault(sample: Sample) -> InputError | None:
    """Reading a dataset opens only the headers; a file that is cut short shows when it is decoded."""
    from eigenvote.images import read_image

    try:
        read_image(sample.image)
    except InputError as error:
        return error
    return None


def _print_counts(dataset: Dataset) -> list[str]:
    """Returns the labels that have an object."""
    import numpy as np

    sizes, holders, ignored = defaultdict(list), defaultdict(set), Counter[str]()
    for sample in dataset.samples:
        for (x0, y0, x1, y1), label, skip in zip(
            sample.boxes.tolist(), sample.labels, sample.ignored, strict=True
        ):
            if skip:
                ignored[label] += 1
            else:
                sizes[label].append((x1 - x0, y1 - y0))
                holders[label].add(sample)

    rows = []
    for label in dataset.labels:
        spreads = ["-", "-"]
        if sizes[label]:
            quantiles = np.quantile(sizes[label], [0, 0.5, 1], axis=0).T
            spreads = [" / ".join(f"{value:.0f}" for value in side) for side in quantiles]
        rows.append([label, len(sizes[label]), ignored[label], len(holders[label]), *spreads])
    empty = sum(not len(sample.boxes) for sample in dataset.samples)
    total = counted(len(dataset.samples), "image")
    print_line(f"{dataset.source} ({dataset.format}): {total}, {empty:,} without a box")
    print_table(["label", "objects", "ignored", "images", "width: min / median / max", "height"], rows)
    return [label for label in dataset.labels if sizes[label]]
