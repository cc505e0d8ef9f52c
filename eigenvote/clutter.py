"""Made-up background, for training sets that bring none.

Overlapping shapes whose sizes follow a power law ("dead leaves") have edges and flat areas much as photos do.
"""

import numpy as np
from PIL import Image, ImageDraw

from reference.arrays import Bytes


def draw_clutter(rng: np.random.Generator, width: int, height: int) -> Bytes:
    """(height, width, 3), with a grain and a contrast that differ from one call to the next."""
    smallest, contrast = rng.uniform(3, 12), rng.uniform(0.3, 1)
    count = max(int(width * height / (2 * smallest**2)), 1)
    radii = smallest * (rng.pareto(1.7, count) + 1)
    radii = np.minimum(radii, max(width, height) / 3)[:, None] * rng.uniform(0.2, 1, (count, 2))
    colours = 128 + contrast * (rng.uniform(-128, 128, (count, 1)) + rng.normal(0, 25, (count, 3)))
    # Drawn at twice the size, for edges as soft as a camera's.
    centres, radii = 2 * rng.uniform(0, (width, height), (count, 2)), 2 * radii
    corners = centres[:, None] + radii[:, None] * rng.uniform(-1.5, 1.5, (count, 4, 2))
    shapes = np.hstack([centres - radii, centres + radii, corners.reshape(count, 8)]).tolist()
    picture = Image.new("RGB", (2 * width, 2 * height), (128, 128, 128))
    pen = ImageDraw.Draw(picture)
    for index, (shape, colour) in enumerate(
        zip(shapes, colours.clip(0, 255).astype(int).tolist(), strict=True)
    ):
        draw = (pen.ellipse, pen.rectangle, pen.polygon)[index % 3]
        draw(shape[4:] if index % 3 == 2 else shape[:4], fill=tuple(colour))
    noisy = np.asarray(picture.reduce(2)) + rng.normal(0, 2, (height, width, 1))
    return noisy.clip(0, 255).astype(np.uint8)
