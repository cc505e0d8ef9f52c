"""The whole of a user's wait: each command as a process, and how time and memory grow.

python benchmarks/waits.py
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import clock, parser_for, row
from PIL import Image

import eigenvote
from eigenvote.demo.scenes import draw_scene

METHODS = ("eigenspace", "hough")


def command(folder, line, cache="cache"):
    """Seconds and peak megabytes. The peak is never below this process's own, which the child starts from."""
    environment = os.environ | {"EIGENVOTE_CACHE": str(folder / cache)}
    call = [sys.executable, "-m", "eigenvote", "--quiet", *line.split()]
    child = subprocess.Popen(
        call, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    (_, status, usage), seconds = clock(os.wait4, child.pid, 0)
    if status:
        raise RuntimeError(f"eigenvote {line} failed")
    return seconds, usage.ru_maxrss / 1024


def commands(folder):
    row("Command", "First run, s", "Later, s", "Memory, MB")
    lines = ["--help", "demo --out demo", "check demo/train", "info demo/hough.npz", "propose small.jpg"]
    lines += [
        f"detect demo/{method}.npz {name}.jpg" for name in ("small", "24-megapixels") for method in METHODS
    ]
    lines += [
        "evaluate demo/hough.npz demo/test",
        "train demo/crops --out a.npz",
        "train demo/train --method hough --out b.npz",
    ]
    for number, line in enumerate(lines):
        (first, _), (later, memory) = (command(folder, line, f"cache-{number}") for _ in range(2))
        row(f"`{line}`", f"{first:.1f}", f"{later:.1f}", f"{memory:.0f}")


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
        Image.fromarray(tile).save(folder / "small.jpg")
        Image.fromarray(np.tile(tile, (11, 12, 1))[:4000]).save(folder / "24-megapixels.jpg")
        commands(folder)
        growth(folder, tile, rng)


if __name__ == "__main__":
    main()
