"""The whole of a user's wait: each command as a process, each function, and how time and memory grow.

python benchmarks/waits.py
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from measuring import clock, parser_for, row
from PIL import Image

import eigenvote
from eigenvote.demo.scenes import draw_scene

METHODS = ("eigenspace", "hough")
PHOTOS = ("500x375.jpg", "24-megapixels.jpg")
COMMANDS = [
    "--help",
    "demo --out demo",
    "check demo/train",
    "info demo/hough.npz",
    "evaluate demo/hough.npz demo/test",
    "train demo/crops --out a.npz",
    "train demo/train --method hough --out b.npz",
]


def searches(photo):
    return [f"propose {photo}", *(f"detect demo/{method}.npz {photo}" for method in METHODS)]


def command(folder, line, cache):
    """Seconds and peak megabytes."""
    environment = os.environ | {"EIGENVOTE_CACHE": cache}
    call = [sys.executable, "-m", "eigenvote", "--quiet", *line.split()]
    child = subprocess.Popen(
        call, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    (_, status, usage), seconds = clock(os.wait4, child.pid, 0)
    if status:
        raise RuntimeError(f"eigenvote {line} failed")
    return seconds, usage.ru_maxrss / 1024


def commands(folder, lines):
    for line in lines:
        cache = mkdtemp(dir=folder)
        first = command(folder, line, cache)[0]
        later, memory = np.median([command(folder, line, cache) for _ in range(3)], axis=0)
        row(f"`{line}`", f"{first:.2f}", f"{later:.2f}", f"{memory:.0f}")


def functions(folder):
    row("Function, warm", *(f"{name}, ms" for name in PHOTOS))

    def measure(name, work, inputs):
        # The second call of each is the warm one.
        row(name, *(f"{1e3 * [clock(work, one)[1] for _ in range(2)][1]:.0f}" for one in inputs))

    paths = [folder / name for name in PHOTOS]
    images = list(map(eigenvote.read_image, paths))
    measure("read_image", eigenvote.read_image, paths)
    for preset in ("default", "paper"):
        measure(f"propose, {preset}", partial(eigenvote.propose, preset=preset), images)
    for method in METHODS:
        detector = eigenvote.load(folder / f"demo/{method}.npz")
        explain = partial(detector.explain, detection=detector.detect(images[0], -np.inf)[0])
        for name, work in (
            ("detect", detector.detect),
            ("score_map", detector.score_map),
            ("explain", explain),
        ):
            measure(f"{name}, {method}", work, images)
        measure(f"load, {method}", eigenvote.load, [folder / f"demo/{method}.npz"])
        measure(f"save, {method}", detector.save, [folder / "copy.npz"])
        measure(f"evaluate 6 photos, {method}", partial(eigenvote.evaluate, detector), [folder / "demo/test"])
    measure("read_dataset, 20 photos", eigenvote.read_dataset, [folder / "demo/train"])
    measure("train_objectness, 20 photos", eigenvote.train_objectness, [folder / "demo/train"])


def growth(folder, tile, rng):
    row("Ten times the", "Small, s", "Large, s", "Ratio")

    def compare(name, work, small, large):
        work(small)
        quick, slow = clock(work, small)[1], clock(work, large)[1]
        row(name, f"{quick:.2f}", f"{slow:.2f}", f"{slow / quick:.1f}")

    for method in METHODS:
        detect = eigenvote.load(folder / f"demo/{method}.npz").detect
        compare(f"Pixels, {method}", detect, np.tile(tile, (3, 2, 1)), np.tile(tile, (6, 10, 1)))
    photos = [(scene.pixels, scene.boxes) for scene in (draw_scene(rng) for _ in range(250))]
    for method in METHODS:
        compare(
            f"Training boxes, {method}", lambda data, m=method: eigenvote.train(data, m), photos[:25], photos
        )


def main():
    parser_for(__doc__).parse_args()
    rng = np.random.default_rng(0)
    tile = draw_scene(rng, (500, 375)).pixels
    with TemporaryDirectory() as name:
        folder = Path(name)
        row("Command", "First run, s", "Later, s", "Memory, MB")
        Image.fromarray(tile).save(folder / PHOTOS[0])
        commands(folder, COMMANDS + searches(PHOTOS[0]))
        # Only now, since a child's peak memory starts from this process's.
        Image.fromarray(np.tile(tile, (11, 12, 1))[:4000]).save(folder / PHOTOS[1])
        commands(folder, searches(PHOTOS[1]))
        functions(folder)
        growth(folder, tile, rng)


if __name__ == "__main__":
    main()
