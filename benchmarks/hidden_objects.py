"""The eigenspace detector on COIL-20 objects, pasted partly hidden into Pascal VOC photos.

    python benchmarks/hidden_objects.py COIL_FOLDER PHOTO_FOLDER SUITE [--objects 1 3]

plain      AP and time beside OpenCV's masked matchTemplate and LINE-2D, at one scale and angle
varied     the same with scales of 0.8 to 1.25, turns of ±30°, and changes of gain and offset
threshold  false alarms, recall and the error of the visible fraction, at the model's own threshold
paper      AP of the paper's four scores, and of the two robust ones under its Gaussian prior
curve      AP against occlusion, also for the paper's four scores; it draws docs/figures/occlusion.png

COIL's files are named obj1__0.png. Even poses train and odd poses test, at 64 × 64 pixels.
"""

from functools import cache, partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from measuring import EVERY, by_centre, parser_for, plain_truth, race, ranking, row
from peers import line_matcher, template_matcher
from scipy import ndimage

import eigenvote
from eigenvote.boxes import around, centres
from eigenvote.images import list_images

SIDE, TURNED_SIDE = 64, 96
RANGES = {"scales": (0.8, 1.25), "angles": (-30, 30)}


@cache
def view(coil, number, pose):
    """The grey view, and the mask of its largest bright part."""
    grey = eigenvote.read_image(coil / f"obj{number}__{pose}.png")
    bright = cv2.morphologyEx(
        np.uint8(grey > 20), cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    )
    _, labels, facts, _ = cv2.connectedComponentsWithStats(np.uint8(ndimage.binary_fill_holes(bright)))
    mask = labels == 1 + facts[1:, cv2.CC_STAT_AREA].argmax()
    small = partial(cv2.resize, dsize=(SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return small(grey), np.uint8(small(np.float32(mask)) == 1)


def posed(grey, mask, scale, angle):
    matrix = cv2.getRotationMatrix2D(((SIDE - 1) / 2,) * 2, angle, scale)
    matrix[:, 2] += (TURNED_SIDE - SIDE) / 2
    grey, mask = (cv2.warpAffine(layer, matrix, (TURNED_SIDE,) * 2) for layer in (grey, np.float32(mask)))
    return grey, np.uint8(mask > 0.99)


def compose(rng, options, number, covered, varied=False, grid=(3, 2)):
    """A grey photo. Every other cell has the object, behind a piece of a photo; the rest, other objects."""

    def photo():
        grey = cv2.imread(str(rng.choice(options.photo_paths)), cv2.IMREAD_GRAYSCALE)
        return cv2.resize(grey, (320, 240), interpolation=cv2.INTER_AREA).astype(float)

    image, boxes, hidden = photo()[: 120 * grid[1], : 107 * grid[0]], [], []
    for index, corner in enumerate(rng.permutation(list(product(*map(range, grid)))) * (106, 120)):
        shown = number if index % 2 == 0 else rng.choice([n for n in range(1, 11) if n != number])
        (grey, mask), scale = view(options.coil, shown, 1 + 2 * rng.integers(36)), 1
        if varied:
            scale, lit = rng.uniform(*RANGES["scales"]), grey * rng.uniform(0.7, 1.15) + rng.uniform(-15, 15)
            grey, mask = posed(lit, mask, scale, rng.uniform(*RANGES["angles"]))
        side = len(grey)
        x, y = corner + rng.integers(np.array([106, 120]) - side)
        place = image[y : y + side, x : x + side]
        np.copyto(place, grey, where=mask > 0)
        if index % 2 == 0:
            hidden.append(rng.choice(covered))
            along = np.tensordot(rng.normal(size=2), np.indices(mask.shape), 1)
            behind = along < np.quantile(along[mask > 0], hidden[-1]) if hidden[-1] else False
            np.copyto(place, photo()[60 : 60 + side, 100 : 100 + side], where=behind)
            boxes.append(around(np.array([x, y]) + side / 2, np.full(2, SIDE * scale)))
    return rng.normal(image, 2).round().clip(0, 255).astype(np.uint8), plain_truth(boxes), np.array(hidden)


def learn(views, **settings):
    return eigenvote.train([np.dstack([grey] * 3 + [255 * mask]) for grey, mask in views], **settings)


def entrants(views, varied):
    poses = list(product((0.86, 1, 1.16), range(-24, 25, 12)))
    templates = [posed(*v, *pose) for v in views for pose in poses] if varied else views
    return {
        "Eigenvote": partial(learn(views).detect, **EVERY, **RANGES if varied else {}),
        "matchTemplate": template_matcher(templates),
        "LINE-2D": line_matcher(templates, (SIDE, SIDE)),
    }


def compare(options, objects):
    varied = options.suite == "varied"
    row(
        "Object",
        "AP",
        "matchTemplate",
        "LINE-2D",
        "First call, s",
        "Warm, ms",
        "× matchTemplate",
        "× LINE-2D",
    )
    for number, views, rng in objects:
        scenes = [compose(rng, options, number, (0, 0.2, 0.4, 0.6), varied) for _ in range(options.scenes)]
        images, truths, _ = zip(*scenes, strict=True)
        results, first, seconds = race(entrants(views, varied), images)
        ours, *theirs = seconds.values()
        precisions = [ranking(found, truths, by_centre).ap for found in results.values()]
        row(
            number,
            *precisions,
            f"{first['Eigenvote']:.1f}",
            f"{1e3 * ours:.1f}",
            *(f"{t / ours:.1f}" for t in theirs),
        )


def threshold(options, objects):
    photos = [eigenvote.read_image(path) for path in options.photo_paths[:100]]
    row(
        "Object",
        "Threshold",
        "False alarms a photo",
        "Found, up to 40 % hidden",
        "Error of the visible fraction",
    )
    for number, views, rng in objects:
        detector, seen, errors = learn(views), [], []
        alarms = np.mean([len(found) for found in detector.detect_many(photos)])
        for _ in range(options.scenes):
            image, (boxes, _), hidden = compose(rng, options, number, (0, 0.2, 0.4, 0.6))
            found = detector.detect(image)
            near = np.linalg.norm(centres(found.boxes)[:, None] - centres(boxes), axis=-1) <= SIDE / 8
            seen += near.any(axis=0)[hidden <= 0.4].tolist()
            errors += np.abs(found.visible[:, None] + hidden - 1)[near].tolist()
        row(number, detector.threshold, alarms, np.mean(seen), np.mean(errors))


def paper(options, objects):
    kinds = [
        ("dffs", "uniform"),
        ("gaussian", "uniform"),
        *product(("likelihood", "weights"), ("uniform", "gaussian")),
    ]
    row("Object", *(f"{score}, {prior} prior" for score, prior in kinds))
    for number, views, rng in objects:
        scenes = [compose(rng, options, number, (0, 0.2, 0.4, 0.6)) for _ in range(options.scenes)]
        images, truths, _ = zip(*scenes, strict=True)
        detectors = (learn(views, preset="paper", score=score, prior=prior) for score, prior in kinds)
        row(number, *(ranking(list(d.detect_many(images, **EVERY)), truths, by_centre).ap for d in detectors))


def curve(options, objects):
    shares, precisions = (0, 0.2, 0.4, 0.6, 0.8), {}
    for number, views, rng in objects:
        detectors = entrants(views, False)
        for score in ("weights", "likelihood", "gaussian", "dffs"):
            detectors[f"paper: {score}"] = partial(learn(views, preset="paper", score=score).detect, **EVERY)
        for share in shares:
            scenes = [compose(rng, options, number, [share], grid=(3, 1)) for _ in range(options.scenes)]
            images, truths, _ = zip(*scenes, strict=True)
            for name, detect in detectors.items():
                precisions.setdefault(name, []).append(
                    ranking(list(map(detect, images)), truths, by_centre).ap
                )
    figure = Figure((6.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, values in precisions.items():
        means = np.reshape(values, (-1, len(shares))).mean(axis=0)
        row(name, *means)
        axes.plot(np.multiply(shares, 100), means, ".--" if "paper" in name else "o-", label=name)
    axes.set(xlabel="Hidden, %", ylabel="Average precision", ylim=(0, 1.03), xticks=np.multiply(shares, 100))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/figures/occlusion.png", dpi=110)


def main():
    suites = {"plain": compare, "varied": compare, "threshold": threshold, "paper": paper, "curve": curve}
    parser = parser_for(__doc__, "coil", "photos")
    parser.add_argument("suite", choices=suites)
    parser.add_argument("--objects", type=int, nargs="+", default=range(1, 11))
    parser.add_argument("--scenes", type=int, default=21)
    options = parser.parse_args()
    options.photo_paths = list_images(options.photos)
    objects = [
        (
            number,
            [view(options.coil, number, pose) for pose in range(0, 72, 2)],
            np.random.default_rng(number),
        )
        for number in options.objects
    ]
    suites[options.suite](options, objects)


if __name__ == "__main__":
    main()
