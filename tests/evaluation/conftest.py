from pathlib import Path

import numpy as np
import pytest

from eigenvote.data.dataset import Dataset, Sample


@pytest.fixture
def dataset_of():
    """A dataset from {name: rows of (x0, y0, x1, y1, label, ignored)}. Its image files do not exist."""

    def make(images, format="voc", folder=Path("/nowhere")):
        samples = [
            Sample(
                folder / name,
                name,
                (200, 200),
                np.array([row[:4] for row in rows], float).reshape(-1, 4),
                [row[4] for row in rows],
                np.array([row[5] for row in rows], bool),
                id=100 + index,
            )
            for index, (name, rows) in enumerate(images.items())
        ]
        labels = sorted({label for sample in samples for label in sample.labels})
        return Dataset(samples, labels, format, folder, category_ids={n: 7 + i for i, n in enumerate(labels)})

    return make
