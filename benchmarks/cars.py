"""The default Hough detector on the UIUC cars (Agarwal, Awan and Roth), by their rule for a hit.

python benchmarks/cars.py UIUC_FOLDER
"""

import re
from functools import partial

import numpy as np
from measuring import EVERY, clock, first_to_reach, parser_for, plain_truth, race, ranking, row

import eigenvote
from eigenvote.boxes import centres, sizes


def within_ellipsoid(boxes, truth):
    found, cars = (np.column_stack([centres(b), sizes(b)[:, 0]]) for b in (boxes, truth[0]))
    errors = (found[:, None] - cars) / (cars[:, 2:] * (0.25, 0.1, 0.25))
    return first_to_reach(np.linalg.norm(errors, axis=-1) <= 1)


def read_scenes(root, suffix):
    for number, places in re.findall(r"(\d+):(.*)", (root / f"trueLocations{suffix}.txt").read_text()):
        cars = re.findall(r"\(\s*(-?\d+),\s*(-?\d+)(?:,\s*(\d+))?", places)
        cars = [(int(x), int(y), int(width or 100)) for y, x, width in cars]
        image = eigenvote.read_image(root / f"TestImages{suffix}" / f"test-{number}.pgm")
        yield image, plain_truth([(x, y, x + width, y + 0.4 * width) for x, y, width in cars])


def main():
    root = parser_for(__doc__, "uiuc").parse_args().uiuc
    cars, others = (sorted(root.glob(f"TrainImages/{kind}-*")) for kind in ("pos", "neg"))
    detector, training = clock(eigenvote.train, cars, negatives=others, method="hough")
    row("Set", "Recall at equal error", "Detection, ms", "Training, s")
    for name, suffix, scales in (("One scale", "", (1, 1)), ("Many scales", "_Scale", (0.85, 2.2))):
        images, truths = zip(*read_scenes(root, suffix), strict=True)
        results, _, seconds = race({name: partial(detector.detect, scales=scales, **EVERY)}, images)
        recall = ranking(results[name], truths, within_ellipsoid).recall_at_equal_error
        row(name, recall, f"{1e3 * seconds[name]:.0f}", f"{training:.0f}")


if __name__ == "__main__":
    main()
