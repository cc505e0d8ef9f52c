"""The laws of `reference.objectness` and its twins."""

import numpy as np

from conformance.checks import EXACT, STEP, Call, Law, Run, call, difference, seeded
from conformance.twins.objectness import SPREAD, noise, random_boxes, random_filter
from reference.arrays import Bytes, Floats
from reference.objectness import bing, sharp
from reference.objectness.records import CELLS, GAIN_UNIT


def bitwise_score_is_the_product_with_the_approximated_filter(run: Run, g: Bytes, omega: Floats) -> float:
    binary = bing.binarise_filter(omega, 2)
    approximated = np.tensordot(binary.weights, 2 * binary.positive - 1, axes=1)
    top_four_bits = (g // 16 * 16).astype(omega.dtype)
    return difference(
        run(bing.binary_scores, g, binary), run(bing.window_scores, top_four_bits, approximated)
    )


def a_shifted_image_gives_a_shifted_objectness_map(run: Run, pixels: Bytes, omega: Floats) -> float:
    binary = bing.binarise_filter(omega, 2)
    before, after = (run(bing.score_tile, view, binary) for view in (pixels[:-2, :-3], pixels[2:, 3:]))
    return difference(after[:-2, :-3], before[2:, 3:])


def one_gradient_draws_the_filter_turned_about(run: Run, omega: Floats) -> float:
    """Eq. 1 is a correlation, not a convolution."""
    impulse = np.pad(np.ones((1, 1), omega.dtype), CELLS - 1)
    return difference(run(bing.window_scores, impulse, omega), omega[::-1, ::-1])


def a_ramp_has_the_normed_gradient_of_its_slopes(run: Run, across: int, down: int) -> float:
    """One colour rises across, another falls downwards, and the third is flat."""
    y, x = np.mgrid[:3, :3]
    ramp = np.dstack([across * x, 255 - down * y, 0 * x]).astype(np.uint8)
    return difference(run(bing.normed_gradients, ramp), [[min(2 * across + 2 * down, 255)]])


def a_box_pays_for_its_worst_overlap_with_those_before(run: Run, boxes: Floats) -> float:
    """With equal scores, on boxes of whole pixels, whose overlaps can be counted."""
    chosen, gains = run(sharp.choose_covering, boxes, np.zeros(len(boxes)), SPREAD, len(boxes))
    y, x = np.mgrid[: boxes.max(), : boxes.max()]
    masks = [(x >= x0) & (x < x1) & (y >= y0) & (y < y1) for x0, y0, x1, y1 in chosen]
    worst = [max(((a & b).sum() / (a | b).sum() for b in masks[:i]), default=0) for i, a in enumerate(masks)]
    r = np.maximum(np.array(worst) - SPREAD.free_overlap, 0)
    owed = (SPREAD.linear * r + SPREAD.quadratic * r**2) * GAIN_UNIT
    # Gains are rounded to whole units, and never rise.
    return float(max(np.abs(gains + owed).max() - 1, np.diff(gains).max(), 0))


def _slopes(rng: np.random.Generator) -> Call:
    return call(*rng.integers(128, size=2).tolist())


LAWS: list[Law] = [
    Law(
        bitwise_score_is_the_product_with_the_approximated_filter,
        "Hu 1",
        seeded(lambda rng: call(noise(rng, 11, 14), random_filter(rng))),
        STEP,
    ),
    Law(
        a_shifted_image_gives_a_shifted_objectness_map,
        "Hu 2",
        seeded(lambda rng: call(noise(rng, 15, 19, 3, contrast=120), random_filter(rng))),
        STEP,
    ),
    Law(
        one_gradient_draws_the_filter_turned_about, "Hu 1", seeded(lambda rng: call(random_filter(rng))), STEP
    ),
    Law(a_ramp_has_the_normed_gradient_of_its_slopes, "Hu 1", seeded(_slopes), EXACT),
    Law(
        a_box_pays_for_its_worst_overlap_with_those_before,
        "proposals",
        seeded(lambda rng: call(np.floor(20 * random_boxes(rng, 48)))),
        STEP,
    ),
]
