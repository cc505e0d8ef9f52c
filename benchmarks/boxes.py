"""The Hough detector beside dlib's HOG trainer, on tasks of about 50 boxes.

    python benchmarks/boxes.py IMAGE_ROOT TASK ... [--seeds 3] [--searches]
    python benchmarks/boxes.py VOC_FOLDER CLASS ... --voc

A TASK is the start of the names of two COCO files, TASK.train.json and TASK.test.json. With --voc, a task is
the first trainval photos that hold 50 boxes of a class, and the test photos that show it. --searches compares
our four searches in place of dlib.
"""

from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
from measuring import EVERY, by_overlap, clock, parser_for, race, ranking, row
from peers import train_dlib

import eigenvote

SEARCHES = {
    "paper, proposals": {"preset": "paper", "search": "proposals"},
    "paper, pyramid": {"preset": "paper", "search": "pyramid"},
    "default, proposals": {"search": "proposals"},
    "default, pyramid": {},
}


def read_task(options, task):
    """For training and for testing: a list of (image, boxes, ignored)."""
    for split, part in (("trainval", "train"), ("test", "test")):
        if options.voc:
            chosen = [
                (s, np.array(s.labels) == task)
                for s in eigenvote.read_dataset(options.root, split=split).samples
            ]
            chosen = [(s, own) for s, own in chosen if (own & ~s.ignored).any()]
            before = accumulate((np.sum(own & ~s.ignored) for s, own in chosen), initial=0)
            chosen = [
                entry for entry, count in zip(chosen, before, strict=False) if part == "test" or count < 50
            ]
        else:
            chosen = [
                (s, slice(None)) for s in eigenvote.read_dataset(f"{task}.{part}.json", options.root).samples
            ]
        yield [(eigenvote.read_image(s.image), s.boxes[own], s.ignored[own]) for s, own in chosen]


def against_dlib(name, pairs, images, truths, seeds):
    peer, peer_training = clock(train_dlib, *zip(*pairs, strict=True))
    detector, training = clock(eigenvote.train, pairs, method="hough")
    results, _, seconds = race({"ours": partial(detector.detect, **EVERY), "dlib": peer}, images)
    ours, theirs = (ranking(found, truths, by_overlap) for found in results.values())
    precisions = [ours.ap]
    for seed in range(1, seeds):
        found = eigenvote.train(pairs, method="hough", seed=seed).detect_many(images, **EVERY)
        precisions.append(ranking(list(found), truths, by_overlap).ap)
    row(
        name,
        ", ".join(f"{precision:.2f}" for precision in precisions),
        f"{theirs.ap:.2f}",
        f"{ours.at(detector.threshold).f1:.2f} of {ours.best().f1:.2f}",
        f"{training:.0f} s, {peer_training / training:.1f}×",
        f"{1e3 * seconds['ours']:.0f} ms, {seconds['dlib'] / seconds['ours']:.1f}×",
    )


def main():
    parser = parser_for(__doc__, "root")
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--voc", action="store_true")
    parser.add_argument("--searches", action="store_true")
    options = parser.parse_args()
    if options.searches:
        row("Task", *SEARCHES)
    else:
        row("Task", "AP by seed", "dlib's AP", "F1 at the threshold, of the best", "Training", "Detection")
    for task in options.tasks:
        train, test = read_task(options, task)
        pairs = [(image, boxes[~ignored]) for image, boxes, ignored in train]
        images, truths = [entry[0] for entry in test], [entry[1:] for entry in test]
        if not options.searches:
            against_dlib(Path(task).name, pairs, images, truths, options.seeds)
            continue
        trained = {
            name: eigenvote.train(pairs, method="hough", **settings) for name, settings in SEARCHES.items()
        }
        results, _, seconds = race({name: partial(d.detect, **EVERY) for name, d in trained.items()}, images)
        cells = (
            f"{ranking(results[n], truths, by_overlap).ap:.2f}, {1e3 * seconds[n]:.0f} ms" for n in SEARCHES
        )
        row(Path(task).name, *cells)


if __name__ == "__main__":
    main()
