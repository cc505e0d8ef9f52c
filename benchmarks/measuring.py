"""What the benchmarks share: the clock, the scoring, and the look of their tables."""

import argparse
import time
from pathlib import Path

import numpy as np

from eigenvote.boxes import centres, sizes
from eigenvote.evaluation.matching import match
from eigenvote.evaluation.ranking import Ranking

EVERY = {"threshold": -np.inf, "limit": 100}


def parser_for(description, *folders):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    for name in folders:
        parser.add_argument(name, type=Path)
    return parser


def clock(function, *arguments, **options):
    """The result of a call, and its seconds."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def race(detectors, images):
    """By name: the results, the first call's seconds, and the mean seconds after it.

    The detectors take turns, a few images at a time, so that a change in the machine's speed meets them all.
    """
    first = {name: clock(detect, images[-1][::-1].copy())[1] for name, detect in detectors.items()}
    results, seconds = {name: [] for name in detectors}, dict.fromkeys(detectors, 0.0)
    for start in range(0, len(images), 7):
        for name, detect in detectors.items():
            found, spent = clock(list, map(detect, images[start : start + 7]))
            results[name] += found
            seconds[name] += spent / len(images)
    return results, first, seconds


def ranking(results, truths, hits_of):
    """`hits_of(boxes, truth)` gives whether each box is a hit, and whether it counts at all."""
    scores, hits = [], []
    for found, truth in zip(results, truths, strict=True):
        hit, counted = hits_of(found.boxes, truth)
        scores.append(found.scores[counted])
        hits.append(hit[counted])
    objects = sum(np.count_nonzero(~ignored) for _, ignored in truths)
    return Ranking(np.concatenate(scores), np.concatenate(hits), objects, len(truths))


def by_overlap(boxes, truth):
    matches = match(boxes, *truth)
    return matches.claimed >= 0, matches.counted


def first_to_reach(near):
    """From (boxes, objects) flags: the first box on each object is a hit."""
    hits = np.zeros(len(near), bool)
    if len(near):
        hits[near.argmax(axis=0)[near.any(axis=0)]] = True
    return hits, np.ones(len(near), bool)


def by_centre(boxes, truth):
    """Within an eighth of the object's width."""
    apart = np.linalg.norm(centres(boxes)[:, None] - centres(truth[0]), axis=-1)
    return first_to_reach(apart <= sizes(truth[0])[:, 0] / 8)


def plain_truth(boxes):
    return np.array(boxes, float).reshape(-1, 4), np.zeros(len(boxes), bool)


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )
