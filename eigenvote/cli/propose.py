from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from eigenvote.cli import options
from eigenvote.cli.batch import Batch, chosen_format
from eigenvote.cli.compilation_cache import use_compilation_cache

if TYPE_CHECKING:
    from collections.abc import Sequence

    from eigenvote.detections import Detections
    from reference.arrays import Bytes


def command(
    photos: options.Photos = None,
    count: Annotated[int, Option(metavar="N", min=0, help="Boxes for each image.")] = 1000,
    preset: options.Preset = "default",
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Your own, from `eigenvote train --method objectness`.")
    ] = None,
    format: options.ResultFormat = None,
    out: options.Out = None,
    draw: options.Draw = None,
    backend: options.Backend = "jax",
) -> None:
    """List boxes that are likely to hold an object of any class."""
    use_compilation_cache(backend)
    from eigenvote.evaluation.writers import WRITERS
    from eigenvote.images import as_pixels
    from eigenvote.objectness.api import load_objectness, propose
    from eigenvote.streaming import stream

    batch = Batch(photos)
    own = None if model is None else load_objectness(model)

    def propose_for(group: Sequence[Bytes]) -> list[Detections]:
        return [propose(pixels, count, preset, own, backend) for pixels in group]

    results = stream(as_pixels, propose_for, batch.paths, 1, keep_going=True)
    batch.write(results, WRITERS[chosen_format(format, out)], out, draw, [model])
