"""Opening a dataset for a command, and telling the user what they should know about it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from eigenvote.cli.display import say

if TYPE_CHECKING:
    from eigenvote.data.dataset import Dataset


def open_dataset(data: Path, images: Path | None, format: str | None, split: str | None) -> Dataset:
    """The dataset, without the notes that have now been told."""
    from eigenvote.data.reading import read_dataset

    dataset = read_dataset(data, images, format, split)
    if dataset.notes:
        say(f"warning: {dataset.summary()}. `eigenvote check` lists them all.")
    if len(dataset.splits) > 1:
        say(f"warning: the splits {', '.join(dataset.splits)} are read together. Choose one with --split.")
    return replace(dataset, notes=[], splits=[])
