"""Recall and speed of the proposals on Pascal VOC 2007's test images, beside two baselines.

    python benchmarks/proposals.py VOC_FOLDER OPENCV_MODEL_FOLDER [--recall-only]

Needs opencv-contrib-python-headless. The model folder is samples/ObjectnessTrainedModel in the saliency
module of opencv_contrib.
"""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import eigenvote
from eigenvote.boxes import overlaps
from eigenvote.objectness.lattice import window_boxes

COUNT = 1000
COLUMNS = ((100, 0.5), (400, 0.5), (COUNT, 0.5), (COUNT, 0.7))
PEER = "OpenCV's BING"


def objects(sample):
    return sample.boxes[~sample.ignored]


def fixed_boxes(samples):
    """The windows that greedily cover most training objects, whatever the image shows."""
    truth = np.concatenate([objects(s) / np.tile(s.size, 2) for s in samples]).astype(np.float32)
    windows = window_boxes()
    # An object counts once at each of these overlaps, and half as much each time that it is covered again.
    covers = np.array(
        [fit >= t for fit in (overlaps(b[None], windows)[0] for b in truth) for t in (0.5, 0.7)]
    )
    worth, gains, chosen = np.ones(len(covers)), covers.sum(axis=0, dtype=float), []
    for _ in range(COUNT):
        chosen.append(np.argmax(gains))
        hit = covers[:, chosen[-1]]
        worth[hit] /= 2
        gains -= worth[hit] @ covers[hit]
        gains[chosen[-1]] = -np.inf
    return windows[chosen]


def proposer(name, model, scratch):
    if name != PEER:
        return lambda image: eigenvote.propose(image, COUNT, name).boxes
    import cv2

    # OpenCV prints from C++ on every call. This process has nothing else to say.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    bing = cv2.saliency.ObjectnessBING_create()
    bing.setTrainingPath(str(model))
    bing.setBBResDir(scratch)

    def propose(image):
        _, corners = bing.computeSaliency(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        return corners.reshape(-1, 4)[:COUNT] - [1.0, 1, 0, 0]

    return propose


def sweep(name, model, paths):
    """The boxes for each image, and the seconds that each call took. The first includes loading."""
    boxes, seconds, propose = [], [], None
    with TemporaryDirectory() as scratch:
        for image in map(eigenvote.read_image, paths):
            start = time.perf_counter()
            propose = propose or proposer(name, model, scratch)
            boxes.append(propose(image))
            seconds.append(time.perf_counter() - start)
    return boxes, seconds


def print_recall(name, proposals, samples):
    cells = []
    for count, overlap in COLUMNS:
        hits = [
            (overlaps(objects(sample), boxes[:count]) >= overlap).any(axis=1)
            for boxes, sample in zip(proposals, samples, strict=True)
        ]
        cells.append(f"{np.concatenate(hits).mean():.3f} ({np.mean([h.mean() for h in hits]):.3f})")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("voc", type=Path)
    parser.add_argument("opencv_model", type=Path)
    parser.add_argument("--recall-only", action="store_true")
    options = parser.parse_args()
    train, test = (
        [s for s in eigenvote.read_dataset(options.voc, split=split).samples if len(objects(s))]
        for split in ("trainval", "test")
    )
    print(f"Recall per object (per image): {sum(len(objects(s)) for s in test)} objects, {len(test)} images")
    print(f"| | {' | '.join(f'{count} at IoU {overlap}' for count, overlap in COLUMNS)} |")
    seconds = {}
    for name in ("default", "paper", PEER):
        # A fresh process for each, so that its first call is a user's first call.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            job = pool.submit(sweep, name, options.opencv_model, [sample.image for sample in test])
            boxes, seconds[name] = job.result()
        print_recall(name, boxes, test)
    fixed = fixed_boxes(train)
    print_recall("fixed boxes", [fixed * np.tile(sample.size, 2) for sample in test], test)
    if options.recall_only:
        return
    peer_first, peer_warm = seconds[PEER][0], np.median(seconds[PEER][1:])
    for name, (first, *rest) in seconds.items():
        print(
            f"{name}: warm {1e3 * np.median(rest):.1f} ms, {peer_warm / np.median(rest):.2f}× as fast; "
            f"first call {first:.2f} s, {peer_first / first:.2f}×"
        )


if __name__ == "__main__":
    main()
