"""One template of a real thing, and how well it finds its fellows, beside OpenCV's matchTemplate.

    python benchmarks/fellows.py IMAGE_ROOT [COCO_FILE ...] [--draw FOLDER]

scikit-image's coins are always tried; their boxes come from a watershed. In each set, the five objects
nearest the median size serve as the template in turn.
"""

from functools import partial
from pathlib import Path

import numpy as np
from measuring import EVERY, by_overlap, parser_for, plain_truth, ranking, row
from peers import template_matcher
from scipy import ndimage
from skimage import data, filters, segmentation

import eigenvote
from eigenvote.boxes import areas
from eigenvote.plots import draw_boxes, save


def coins():
    image = data.coins()
    basins = segmentation.watershed(filters.sobel(image), (image < 30) + 2 * (image > 150))
    parts = ndimage.find_objects(ndimage.label(ndimage.binary_fill_holes(basins == 2))[0])
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in parts], float)
    return [image], [plain_truth(boxes[areas(boxes) > 500] + (-2, -2, 2, 2))]


def main():
    parser = parser_for(__doc__, "root")
    parser.add_argument("sets", type=Path, nargs="*")
    parser.add_argument("--draw", type=Path)
    options = parser.parse_args()
    sets = {"coins": coins()}
    for path in options.sets:
        samples = eigenvote.read_dataset(path, options.root).samples[:20]
        sets[path.stem] = (
            [eigenvote.read_image(s.image) for s in samples],
            [(s.boxes, s.ignored) for s in samples],
        )
    row("Set", "Objects", "AP", "matchTemplate")
    for name, (images, truths) in sets.items():
        objects = [(image, box) for image, (boxes, _) in zip(images, truths, strict=True) for box in boxes]
        objects.sort(key=lambda entry: areas(entry[1]))
        precisions = []
        for image, box in objects[max(len(objects) // 2 - 2, 0) :][:5]:
            x0, y0, x1, y1 = box.astype(int)
            template = image[y0:y1, x0:x1].copy()
            detectors = (
                partial(eigenvote.train(template).detect, **EVERY),
                template_matcher([(template, None)]),
            )
            results = [list(map(detect, images)) for detect in detectors]
            precisions.append([ranking(found, truths, by_overlap).ap for found in results])
        row(name, len(objects), *np.mean(precisions, axis=0))
        if options.draw:
            save(draw_boxes(images[0], results[0][0][: len(truths[0][0])]), options.draw / f"{name}.jpg")


if __name__ == "__main__":
    main()
