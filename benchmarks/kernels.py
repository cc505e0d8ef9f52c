"""Conformance and the kernel benchmarks on whatever device JAX finds. It draws its own inputs.

    python benchmarks/kernels.py [--skip-conformance]

It runs from the checkout without being installed. With OpenCV at hand, it also times OpenCV's HOG people
detector, by which published timings can be carried over to this machine.
"""

import resource
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

import jax
import numpy as np
from measuring import EVERY, clock, parser_for, row

import eigenvote
from conformance.verify import verify
from eigenvote.clutter import draw_clutter
from eigenvote.demo.scenes import draw_crops, draw_scene
from eigenvote.resampling import resize, to_grey
from jaxcore.products import matmul
from reference.eigenspace.solvers import continuation


def timed(name, work, repeats=5, per=1):
    """Print the first call's time and the median after it. Return the latter."""
    first, *warm = (clock(work)[1] for _ in range(1 + repeats))
    row(name, f"{first:.2f}", f"{1e3 * np.median(warm) / per:.1f}")
    return np.median(warm)


def dense_maps(rng):
    """The solver skips the pixels that every view's mask leaves out, so views without masks take longer."""
    masked = [resize(crop, 64, 64) for crop in draw_crops()]
    opaque = [np.where(crop[..., 3:], crop[..., :3], draw_clutter(rng, 64, 64)) for crop in masked]
    lines = [dense_map(name, views, rng) for name, views in (("masks", masked), ("no masks", opaque))]
    square, product = jax.numpy.ones((2048, 2048)), jax.jit(matmul)
    peak = 2 * 2048**3 / min(clock(lambda: product(square, square).block_until_ready())[1] for _ in range(5))
    return "\n".join([*lines, f"A plain matrix product runs at {peak / 1e9:.0f} GFLOP/s."])


def dense_map(name, views, rng):
    detector = eigenvote.train(views, preset="paper")
    image, large = (to_grey(draw_scene(rng, size).pixels) for size in ((320, 240), (640, 480)))
    timed(f"Dense robust map, {name}, 320×240", partial(detector.score_map, image), 3)
    timed(f"Dense robust map, {name}, 640×480", partial(detector.score_map, large), 1)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    with TemporaryDirectory() as folder:
        detector.save(Path(folder, "model.npz"))
        plain = eigenvote.load(Path(folder, "model.npz"), backend="numpy")
    # The reference takes a minute for the whole map, so it gets every 16th row. The two take turns.
    strips = [image[y : y + 64] for y in range(0, 177, 16)]
    turns = [
        (clock(list, map(plain.score_map, strips[k::4]))[1], clock(detector.score_map, image)[1])
        for k in range(4)
    ]
    reference, seconds = np.sum(turns, axis=0) / (257 * len(strips), 4 * 257 * 177)

    space, settings = detector.eigenspace, detector.settings
    windows = [(strip[:, x : x + 64] - space.mean).ravel() for strip in strips for x in range(0, 257, 32)]
    solve = partial(
        continuation, space=space, tolerance=settings.tolerance, solver="legend", steps=settings.steps
    )
    # The start is one product with U's varying rows, and each step two. The score is one with all of U.
    steps, (pixels, components) = np.mean([solve(y).steps.sum() for y in windows]), space.basis.shape
    operations = 2 * components * (len(space.varying) * (1 + 2 * steps) + pixels)
    return (
        f"With {name}, {len(space.varying) / pixels:.0%} of the pixels vary. The dense map is "
        f"{reference / seconds:.0f}× as fast as the reference, at {operations / seconds / 1e9:.0f} GFLOP/s, "
        f"in {memory:.0f} MB."
    )


def detectors(rng):
    photos = [(scene.pixels, scene.boxes) for scene in (draw_scene(rng) for _ in range(15))]
    images = [draw_scene(rng, (500, 375), 4).pixels for _ in range(16)]
    seconds = {}
    for search in ("pyramid", "proposals"):
        # Fewer tests at each node shorten the training, and leave the forest's size as it is.
        forest = eigenvote.train(
            photos, method="hough", preset="paper", search=search, tests=200, vote_scale=1
        )
        # These scales resize the image by 1 down to 0.4, which makes 2.4 times its area in all.
        scales = tuple(70 / np.median([b[2] - b[0] for _, own in photos for b in own]) * np.array([1, 2.5]))
        seconds[search] = timed(f"Paper's forest, {search}", partial(forest.detect, images[0], scales=scales))
    timed("Proposals", partial(eigenvote.propose, images[0]), 30)
    for name, detector in (
        ("eigenspace", eigenvote.train(draw_crops())),
        ("hough", eigenvote.train(photos, method="hough")),
    ):
        timed(f"Default {name}", partial(detector.detect, images[0], **EVERY), 15)
        timed(
            f"Default {name}, an image of a batch",
            lambda d=detector: list(d.detect_many(images, **EVERY)),
            2,
            16,
        )
    if not find_spec("cv2"):
        return ""
    import cv2

    cv2.setNumThreads(1)
    people = cv2.HOGDescriptor()
    people.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    hog = timed(
        "OpenCV's HOG, one thread", partial(people.detectMultiScale, images[0], winStride=(8, 8), scale=1.05)
    )
    return f"Where HOG takes 34 ms, the paper's pyramid takes {34 * seconds['pyramid'] / hog:.0f} ms."


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--skip-conformance", action="store_true")
    options = parser.parse_args()
    print(f"jax {jax.__version__} on {jax.local_devices()}")
    row("Work", "First call, s", "Warm, ms")
    print(*(suite(np.random.default_rng(0)) for suite in (dense_maps, detectors)), sep="\n")
    if not options.skip_conformance:
        results, seconds = clock(list, verify())
        failed = [result.name for result in results if not result.passed]
        print(f"{len(results) - len(failed)} of {len(results)} checks pass, in {seconds:.0f} s.", *failed)
        sys.exit(bool(failed))


if __name__ == "__main__":
    main()
